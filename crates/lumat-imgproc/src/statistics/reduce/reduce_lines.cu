// The sum, mean, minimum or maximum of each row or each column, in one launch.
//
// A warp takes a row. A block takes the columns of 32 bytes a channel, its threads sharing out the
// rows. Memory limits both.

#include "reduction.cuh"

namespace lumat {

// In the order of the host's `ReduceMethod`.
enum LineMethod : int { LINE_SUM, LINE_MEAN, LINE_MIN, LINE_MAX };

// What is kept of a line's pixels. One that IS_BRIEF holds few, and so may add in a narrower type.
template <class P, int METHOD, bool IS_BRIEF = false> struct Line {
    using T = typename P::Sample;
    static constexpr bool ADDS = METHOD <= LINE_MEAN;
    using Sum = TypeIf<is_float<T>, f64, TypeIf<IS_BRIEF && sizeof(T) <= 2, int, i64>>;
    using Number = TypeIf<ADDS, Sum, Compared<T>>;

    Number values[P::CHANNELS];
    int count;

    static LUMAT_INLINE Line empty() {
        Line line = {};
#pragma unroll
        for (Number& value : line.values) value = ADDS ? 0 : end_of_range<T, METHOD == LINE_MIN>();
        return line;
    }

    // Of floats, min and max ignore NaN.
    LUMAT_INLINE void take(int c, Number value) {
        values[c] = ADDS                 ? values[c] + value
                    : METHOD == LINE_MIN ? ::min(values[c], value)
                                         : ::max(values[c], value);
    }

    template <bool MASKED, int N>
    LUMAT_INLINE void add(const MaskedRun<P, MASKED, N>& run, int pixel) {
        if (!run.includes(pixel)) return;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) take(c, run.sample(pixel, c));
        count += MASKED;
    }

    template <class Later> LUMAT_INLINE Line operator+(const Later& later) const {
        Line both = *this;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) both.take(c, later.values[c]);
        both.count += later.count;
        return both;
    }

    template <class Out, bool MASKED> LUMAT_INLINE Out finish(int length) const {
        const int pixels = MASKED ? count : length;
        return each_channel<Out>([&](int c) {
            const f64 value = pixels == 0           ? 0
                              : METHOD == LINE_MEAN ? f64(values[c]) / pixels
                                                    : f64(values[c]);
            return saturate<typename Out::Sample>(value);
        });
    }
};

template <class P, class Out, bool MASKED, int METHOD, int THREADS>
__global__ void __launch_bounds__(THREADS, 1)
    reduce_each_row(Image<const P> image, Mask mask, Image<Out> result) {
    using Loaded = MaskedRun<P, MASKED>;
    constexpr int N = Loaded::PIXELS, IN_FLIGHT = 4 / P::CHANNELS;
    const int y = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP;
    wait_for_earlier_kernels();
    if (y >= image.height) return;
    auto line = Line<P, METHOD>::empty();
    for (u32 x = lane() * N; x < image.width; x += IN_FLIGHT * WARP * N) {
        Loaded runs[IN_FLIGHT];
#pragma unroll
        for (int index = 0; index < IN_FLIGHT; ++index) {
            runs[index].read(image, mask, ::min(x + index * WARP * N, u32(image.width)), y);
        }
        auto brief = Line<P, METHOD, true>::empty();
#pragma unroll
        for (const Loaded& run : runs) {
#pragma unroll
            for (int pixel = 0; pixel < N; ++pixel) brief.add(run, pixel);
        }
        line = line + brief;
    }
    line = warp_reduce(line);
    if (lane() == 0) result.at(0, y) = line.template finish<Out, MASKED>(image.width);
}

// ACROSS threads lie side by side, each with 4 bytes a channel or else one pixel.
template <class P, class Out, bool MASKED, int METHOD, int THREADS, int ACROSS>
__global__ void __launch_bounds__(THREADS, 1)
    reduce_each_column(Image<const P> image, Mask mask, Image<Out> result) {
    using Whole = Line<P, METHOD>;
    constexpr int SIZE = sizeof(typename P::Sample), N = SIZE < 4 ? 4 / SIZE : 1;
    constexpr int DOWN = THREADS / ACROSS, IN_FLIGHT = 12 / P::CHANNELS;
    const int left = blockIdx.x * ACROSS * N, x = left + threadIdx.x % ACROSS * N;
    Whole lines[N];
#pragma unroll
    for (Whole& line : lines) line = Whole::empty();
    wait_for_earlier_kernels();
    for (int y = threadIdx.x / ACROSS; y < image.height; y += IN_FLIGHT * DOWN) {
        MaskedRun<P, MASKED, N> runs[IN_FLIGHT];
#pragma unroll
        for (int row = 0; row < IN_FLIGHT; ++row) runs[row].read(image, mask, x, y + row * DOWN);
#pragma unroll
        for (int pixel = 0; pixel < N; ++pixel) {
            auto brief = Line<P, METHOD, true>::empty();
#pragma unroll
            for (const auto& run : runs) brief.add(run, pixel);
            lines[pixel] = lines[pixel] + brief;
        }
    }
    __shared__ Whole of_warp[THREADS / WARP][ACROSS * N];
#pragma unroll
    for (int pixel = 0; pixel < N; ++pixel) {
#pragma unroll
        for (int distance = WARP / 2; distance >= ACROSS; distance /= 2) {
            lines[pixel] = lines[pixel] + shuffle_down(lines[pixel], distance);
        }
        if (lane() < ACROSS) of_warp[threadIdx.x / WARP][lane() * N + pixel] = lines[pixel];
    }
    __syncthreads();
    if (threadIdx.x >= ACROSS * N || left + threadIdx.x >= image.width) return;
    Whole line = Whole::empty();
    for (const auto& warp : of_warp) line = line + warp[threadIdx.x];
    result.at(left + threadIdx.x, 0) = line.template finish<Out, MASKED>(image.height);
}

} // namespace lumat
