// Reading beyond the edges of an image, and the patch that filters compute from.
//
// A filter's warp first copies its tile and the margins around it to shared memory. The stages
// before the filter thus run once for each pixel, and the filter sees aligned words whatever the
// source's pitch, offset and border.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

// In the order of the host's `Border`.
enum BorderMode : int { CONSTANT, REPLICATE, REFLECT, REFLECT_101, WRAP };

// The place within `length` that stands for `index`, or -1 for a constant border's value.
LUMAT_INLINE int fold(int index, int length, int mode) {
    if (u32(index) < u32(length)) return index;
    if (mode == CONSTANT) return -1;
    if (mode == REPLICATE) return index < 0 ? 0 : length - 1;
    const u32 period = mode == WRAP ? length : ::max(2u * (length - (mode == REFLECT_101)), 1u);
    const u32 remainder = u32(index < 0 ? ~index : index) % period;
    const u32 place = index < 0 ? period - 1 - remainder : remainder;
    return place < length ? place : period - place - (mode == REFLECT);
}

// The calling warp's share of the memory that the host asked for with `Code::shared_bytes`.
LUMAT_INLINE u8* warp_memory() {
    extern __shared__ Vector<16> block_memory[];
    u32 bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    // A block has a power of two of warps.
    const u32 share = bytes >> (__ffs(blockDim.x / WARP) - 1);
    return reinterpret_cast<u8*>(block_memory) + warp_in_block() * share;
}

// A tile, whose width is a multiple of 16, and the margins that its windows reach into.
struct Halo {
    int width, height, left, right, top, bottom;

    LUMAT_INLINE int rows() const { return top + height + bottom; }
};

// The bytes of a run as they lie in memory.
template <class P, int N> LUMAT_INLINE auto words_of(const Run<P, N>& run) {
    Words<N * sizeof(P)> bytes;
#pragma unroll
    for (int index = 0; index < N * sizeof(P) / 4; ++index)
        bytes.words[index] = word_of(run, index);
    return bytes;
}

template <class P, int N> LUMAT_INLINE auto words_of(const LoadedRun<P, N>& run) {
    return run.bytes;
}

// A tile and its margins in shared memory. Places count from the tile's top left, and may be
// negative. Pixels that no window of the output needs are unspecified.
template <class P> struct Patch {
    // Rows are made of chunks: so many pixels, which fill whole vectors.
    static constexpr int CHUNK = sizeof(P) % 2 ? 16 : sizeof(P) % 4 ? 8 : 4;

    // Both are multiples of 16.
    u8* origin;
    int pitch;

    LUMAT_INLINE u8* row(int y) const { return origin + y * pitch; }

    LUMAT_INLINE P at(int x, int y) const {
        if constexpr (sizeof(P) % 4 == 0) {
            const auto bytes = words<sizeof(P)>(x * int(sizeof(P)), y);
            return each_channel<P>(
                [&](int c) { return sample_in<typename P::Sample>(bytes.words, c); });
        } else {
            return reinterpret_cast<const P*>(row(y))[x];
        }
    }

    // BYTES of row y from `byte`, which is a multiple of VECTOR. They may end 16 past the margin.
    template <int BYTES, int VECTOR = VECTOR_OF<BYTES>>
    LUMAT_INLINE Words<BYTES> words(int byte, int y) const {
        const auto* const vectors = reinterpret_cast<const Vector<VECTOR>*>(row(y) + byte);
        Words<BYTES> bytes;
#pragma unroll
        for (int index = 0; index * VECTOR < BYTES; ++index) {
            const Vector<VECTOR> vector = vectors[index];
#pragma unroll
            for (int word = 0; word < VECTOR / 4; ++word) {
                const int place = index * VECTOR / 4 + word;
                if (4 * place < BYTES) bytes.words[place] = vector.words[word];
            }
        }
        return bytes;
    }

    template <int BYTES> LUMAT_INLINE void put(int x, int y, const Words<BYTES>& bytes) const {
        auto* const vectors = reinterpret_cast<Vector<16>*>(row(y) + x * int(sizeof(P)));
#pragma unroll
        for (int index = 0; index < BYTES / 16; ++index) {
            const u32* const words = bytes.words + 4 * index;
            vectors[index] = {{words[0], words[1], words[2], words[3]}};
        }
    }
};

// A sampler's input, and what lies beyond its edges. The host's `Bordered` fills it in.
template <class P> struct alignas(8) Bordered {
    int width, height, mode;
    alignas(8) P value;

    static constexpr int CHUNK = Patch<P>::CHUNK;

    // The pixel at any place.
    template <class Source> LUMAT_INLINE P pixel(const Source& taps, int x, int y) const {
        const int column = fold(x, width, mode), row = fold(y, height, mode);
        return (column | row) < 0 ? value : P(taps.pixel(column, row));
    }

    // What a schedule's warm_up calls, with the arguments that `patch` will get.
    template <class Load>
    LUMAT_INLINE void warm_up(int x, int y, const Load& load, Halo halo) const {
        constexpr int LINE = 128 / sizeof(P);
        const int lines = (halo.left + halo.width + halo.right + LINE - 1) / LINE + 1;
        for (int index = lane(); index < lines * halo.rows(); index += WARP) {
            const int across = ::min(index % lines * LINE - halo.left, halo.width + halo.right - 1);
            load.prefetch(clamp_from_zero(x + across, width - 1),
                          clamp_from_zero(y - halo.top + index / lines, height - 1));
        }
    }

    // Copies the tile at (x, y), where x is a multiple of 16, to the start of warp_memory(). All
    // lanes call this together. A constant `halo` makes for the best code, but any will do.
    template <class Source>
    LUMAT_INLINE Patch<P> patch(int x, int y, const Source& taps, Halo halo) const {
        const int left = whole_chunks(halo.left);
        const int columns = left + halo.width + whole_chunks(halo.right);
        const int pitch = columns * sizeof(P);
        const Patch<P> patch{warp_memory() + halo.top * pitch + left * sizeof(P), pitch};
        const Copy<Source> copy{*this, taps, patch, halo, x, y, left, columns / CHUNK};
        __syncwarp();
        copy.inside();
        if (y < halo.top || y + halo.height + halo.bottom > height) copy.rows_outside();
        __syncwarp();
        if (x < halo.left || x + halo.width + halo.right > width) copy.columns_outside();
        __syncwarp();
        return patch;
    }

  private:
    static LUMAT_INLINE int whole_chunks(int pixels) {
        return (pixels + CHUNK - 1) / CHUNK * CHUNK;
    }

    template <class Source> struct Copy {
        // So many chunks of a lane are in flight at once.
        static constexpr int BATCH = 128 / (CHUNK * sizeof(P));

        const Bordered& input;
        const Source& taps;
        Patch<P> patch;
        Halo halo;
        int x, y, left, chunks;

        // An empty row stands in for what is outside, so nothing is read there.
        LUMAT_INLINE auto load(int column, int row) const {
            const bool is_inside = u32(column) < u32(input.width) && u32(row) < u32(input.height);
            const Place at{is_inside ? column : 0, is_inside ? row : 0, 0,
                           is_inside ? input.width : 0, input.height};
            return words_of(taps.template run<CHUNK>(at));
        }

        LUMAT_INLINE void inside() const {
            const u32 count = chunks * halo.rows();
            for (u32 first = 0; first < count; first += BATCH * WARP) {
                Words<CHUNK * sizeof(P)> loaded[BATCH];
                int across[BATCH], down[BATCH];
#pragma unroll
                for (int step = 0; step < BATCH; ++step) {
                    if (first + step * WARP >= count) break;
                    const u32 index = first + step * WARP + lane();
                    across[step] = index % chunks * CHUNK - left;
                    down[step] = index / chunks - halo.top;
                    loaded[step] = load(x + across[step], index < count ? y + down[step] : -1);
                }
#pragma unroll
                for (int step = 0; step < BATCH; ++step) {
                    if (first + step * WARP >= count) break;
                    if (first + step * WARP + lane() < count) {
                        patch.put(across[step], down[step], loaded[step]);
                    }
                }
            }
        }

        // Number `index` of the places that lie `before` a start or from `end` on.
        static LUMAT_INLINE int outside(int index, int before, int start, int end) {
            return index < before ? index - before - start : end + index - before;
        }

        LUMAT_INLINE void rows_outside() const {
            const int above = ::max(halo.top - y, 0), end = input.height - y;
            const int below = ::max(::min(halo.height - end, 0) + halo.bottom, 0);
            // The lanes that wrote these chunks before are others.
            __syncwarp();
#pragma unroll 1
            for (u32 index = lane(); index < chunks * (above + below); index += WARP) {
                const int across = index % chunks * CHUNK - left;
                const int down = outside(index / chunks, above, y, end);
                const int row = fold(y + down, input.height, input.mode);
                const auto filled = each_pixel<CHUNK>([&](int) { return input.value; });
                patch.put(across, down, row < 0 ? words_of(filled) : load(x + across, row));
            }
        }

        LUMAT_INLINE void columns_outside() const {
            const int before = ::max(halo.left - x, 0), end = input.width - x;
            const u32 columns = before + ::max(::min(halo.width - end, 0) + halo.right, 0);
#pragma unroll 2
            for (u32 index = lane(); index < columns * halo.rows(); index += WARP) {
                const int across = outside(index / halo.rows(), before, x, end);
                const int down = index % halo.rows() - halo.top;
                reinterpret_cast<P*>(patch.row(down))[across] =
                    input.pixel(taps, x + across, y + down);
            }
        }
    };
};

} // namespace lumat
