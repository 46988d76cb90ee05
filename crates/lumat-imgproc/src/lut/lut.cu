// Replaces samples by entries of a table, which the first-level cache serves. The first COLORS
// channels change, so that a curve can leave alpha out.
#pragma once

namespace lumat {

template <class In, class Out, int TABLE_CHANNELS, int COLORS> struct TableLookUp {
    using Entry = Pixel<typename Out::Sample, 1>;
    const u8* table;

    LUMAT_INLINE Out operator()(In pixel) const {
        constexpr int LAST = (1 << 8 * sizeof(typename In::Sample)) - 1;
        return each_channel<Out>([&](int c) {
            const auto sample = pixel[c % In::CHANNELS];
            if (c >= COLORS) return saturate<typename Out::Sample>(sample);
            return load_pixel<Entry>(table,
                                     (sample & LAST) * TABLE_CHANNELS + c % TABLE_CHANNELS)[0];
        });
    }
};

} // namespace lumat
