// A linear conversion: each channel is a weighted sum of the first COLUMNS channels of a pixel, in
// fixed point for integers. That is a multiply-add a term, a shift and a clamp, so memory limits
// it.
#pragma once

namespace lumat {

template <class T> struct ColorMixRow {
    T weights[3], offset;
};

template <class T> struct ColorMixTypes {
    using Number = T;
};
// Unsigned, because only the finished sum is sure to fit 32 bits.
template <> struct ColorMixTypes<u8> {
    using Number = u32;
};
template <> struct ColorMixTypes<u16> {
    using Number = u32;
};

// A channel past the colours is alpha: the input's, or opaque.
template <class In, class Out, int COLUMNS, int LUMA_REPLACES_GREEN> struct ColorMix {
    using T = typename In::Sample;
    using Number = typename ColorMixTypes<T>::Number;
    static constexpr int ROWS = Out::CHANNELS < 3 ? 1 : 3;

    ColorMixRow<Number> rows[3];
    int shifts[3];

    LUMAT_INLINE T weigh(int row, In pixel) const {
        // Luma comes last, so that the two pixels of a video pair share the sum of their chroma.
        Number sum = rows[row].offset;
#pragma unroll
        for (int c = COLUMNS - 1; c >= 0; --c) sum += rows[row].weights[c] * pixel[c];
        if constexpr (is_float<T>) {
            return sum;
        } else {
            return saturate<T>(int(sum) >> shifts[row]);
        }
    }

    LUMAT_INLINE Out operator()(In pixel) const {
        Out result;
        result[0] = weigh(0, pixel);
        if constexpr (LUMA_REPLACES_GREEN) pixel[1] = result[0];
#pragma unroll
        for (int row = 1; row < ROWS; ++row) result[row] = weigh(row, pixel);
        if constexpr (Out::CHANNELS > ROWS && In::CHANNELS == 4) {
            result[ROWS] = pixel[3];
        } else if constexpr (Out::CHANNELS > ROWS) {
            static_assert(is_same<T, u8>, "other types get their alpha from ColorReorder");
            result[ROWS] = HIGHEST<T>;
        }
        return result;
    }
};

} // namespace lumat
