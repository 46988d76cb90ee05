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

// An axis under a border that repeats it: mirrored or wrapped.
struct Cycle {
    int length, mode;

    LUMAT_INLINE u32 period() const {
        return mode == WRAP ? length : ::max(2u * (length - (mode == REFLECT_101)), 1u);
    }
    LUMAT_INLINE u32 phase(int index) const {
        const u32 remainder = u32(index < 0 ? ~index : index) % period();
        return index < 0 ? period() - 1 - remainder : remainder;
    }
    LUMAT_INLINE int place(u32 phase) const {
        return phase < length ? phase : period() - phase - (mode == REFLECT);
    }
};

// The place within `length` that stands for `index`, or -1 for a constant border's value.
LUMAT_INLINE int fold(int index, int length, int mode) {
    if (u32(index) < u32(length)) return index;
    if (mode == CONSTANT) return -1;
    if (mode == REPLICATE) return index < 0 ? 0 : length - 1;
    const Cycle cycle{length, mode};
    return cycle.place(cycle.phase(index));
}

// N places from `first` on, folded with one division between them.
template <int N> LUMAT_INLINE Run<int, N> fold_run(int first, int length, int mode) {
    if (mode == CONSTANT || mode == REPLICATE) {
        return each_pixel<N>([&](int index) {
            const int nearest = clamp_from_zero(first + index, length - 1);
            return mode == CONSTANT && nearest != first + index ? -1 : nearest;
        });
    }
    const Cycle cycle{length, mode};
    u32 phase = u32(first) < u32(length) ? first : cycle.phase(first);
    return each_pixel<N>([&](int) {
        const int place = cycle.place(phase);
        phase = phase + 1 == cycle.period() ? 0 : phase + 1;
        return place;
    });
}

// The calling warp's share of the memory that the host asked for with `Code::shared_bytes`. It
// shuffles, so all lanes call this together.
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

// What `taps.run<N>` gives, in two steps, so that several runs can be in flight.
template <class Source, int N, bool IS_WIDE = (N > 1)> struct ArrivingRun {
    static LUMAT_INLINE auto load(const Source& taps, Place at) {
        // The runs of subsampled video are whole pairs.
        if constexpr (IS_WIDE) {
            return taps.template run<N>(at);
        } else {
            return taps.template window<1>(::min(at.x, at.width - 1), at.y);
        }
    }

    decltype(load(*static_cast<const Source*>(nullptr), {})) run;

    LUMAT_INLINE void request(const Source& taps, Place at) { run = load(taps, at); }
    LUMAT_INLINE auto arrived(const Source&) { return run; }
};

template <class P, class Stages, int N>
struct ArrivingRun<Taps<const Interleaved<P>, Stages>, N, true> {
    using Source = Taps<const Interleaved<P>, Stages>;
    Arriving<N * sizeof(P)> bytes;

    LUMAT_INLINE void request(const Source& taps, Place at) {
        constexpr int SIZE = sizeof(P);
        bytes.request(taps.load.plane.row(at.y) + u32(at.x * SIZE), (at.width - at.x) * SIZE);
    }
    LUMAT_INLINE auto arrived(const Source& taps) {
        return taps.stages(run_in<P, N>(bytes.arrived()));
    }
};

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

    // The runs of ROWS rows from `at` downwards, which may be anywhere above or below the image.
    // All lanes call this together, with one y.
    template <int N, int ROWS, class Source>
    LUMAT_INLINE Run<Run<P, N>, ROWS> runs_down(const Source& taps, Place at) const {
        const int own_row = fold(at.y + lane(), height, mode);
        ArrivingRun<Source, N> runs[ROWS];
        int rows[ROWS];
#pragma unroll
        for (int index = 0; index < ROWS; ++index) {
            rows[index] = __shfl_sync(ALL_LANES, own_row, index);
            runs[index].request(taps, {at.x, ::max(rows[index], 0), 0, width, height});
        }
        return each_pixel<ROWS>([&](int index) {
            const Run<P, N> run = runs[index].arrived(taps);
            return each_pixel<N>([&](int x) {
                return each_channel<P>(
                    [&](int c) { return rows[index] < 0 ? value[c] : run[x][c]; });
            });
        });
    }

    // The pixels at places that have been folded. No branch keeps their loads from overlapping.
    template <int N, class Source>
    LUMAT_INLINE Run<P, N> run(const Source& taps, const Run<int, N>& columns, int row) const {
        return each_pixel<N>([&](int index) {
            const P inside = taps.pixel(::max(columns[index], 0), ::max(row, 0));
            const bool is_outside = (columns[index] | row) < 0;
            return each_channel<P>([&](int c) { return is_outside ? value[c] : inside[c]; });
        });
    }

    // What a schedule's warm_up calls, with the arguments that `patch` will get.
    template <class Load>
    LUMAT_INLINE void warm_up(int x, int y, const Load& load, Halo halo) const {
        constexpr int LINE = 128 / sizeof(P);
        const u32 lines = (halo.left + halo.width + halo.right + LINE - 1) / LINE + 1;
#pragma unroll 1
        for (u32 index = lane(); index < lines * halo.rows(); index += WARP) {
            const int across = int(index % lines) * LINE - halo.left;
            load.prefetch(
                clamp_from_zero(x + ::min(across, halo.width + halo.right - 1), width - 1),
                clamp_from_zero(y - halo.top + int(index / lines), height - 1));
        }
    }

    // Copies the tile at (x, y), where x is a multiple of 16, to the start of warp_memory(). The
    // tile may lie anywhere, so a schedule can take a large one in parts. All lanes call this
    // together. A constant `halo` makes for the best code, but any will do.
    template <class Source>
    LUMAT_INLINE Patch<P> patch(int x, int y, const Source& taps, Halo halo) const {
        const int left = whole_chunks(halo.left);
        const int columns = left + halo.width + whole_chunks(halo.right);
        const int pitch = columns * sizeof(P);
        const Patch<P> patch{warp_memory() + halo.top * pitch + left * sizeof(P), pitch};
        const Copy<Source> copy{*this, taps, patch, halo, x, y, left, columns};
        __syncwarp();
        if (!copy.directly(taps)) copy.through_registers();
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
        static constexpr int SIZE = sizeof(P);
        // So many chunks of a lane are in flight at once.
        static constexpr int BATCH = CHUNK * SIZE > 16 ? 2 : 4;

        const Bordered& input;
        const Source& taps;
        Patch<P> patch;
        Halo halo;
        int x, y, left, columns;

        template <class Other> LUMAT_INLINE bool directly(const Other&) const { return false; }

#if __CUDA_ARCH__ >= 800 && !defined(LUMAT_PORTABLE)
        // Aligned rows that no stage changes need no registers, so all are in flight at once.
        template <class Stages>
        LUMAT_INLINE bool directly(const Taps<const Interleaved<P>, Stages>& plain) const {
            using Loaded = LoadedRun<P, CHUNK>;
            if constexpr (is_same<decltype(plain.stages(Loaded{})), Loaded>) {
                const Plane plane = plain.load.plane;
                const int top = y - halo.top;
                const bool leaves = top < 0 || top + halo.rows() > input.height;
                if ((u32(u64(plane.data)) | plane.pitch) % 16) return false;
                if (leaves && input.mode == CONSTANT) return false;
                const u32 vectors = patch.pitch / 16;
                const u32 target = __cvta_generic_to_shared(warp_memory());
                const auto copy = [&](u32 index, int row) {
                    const u32 byte = (x - left) * SIZE + index % vectors * 16;
                    if (byte >= input.width * SIZE) return;
                    asm volatile(
                        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target + index * 16),
                        "l"(plane.row(row) + byte)
                        : "memory");
                };
                if (leaves) {
#pragma unroll 1
                    for (u32 index = lane(); index < vectors * halo.rows(); index += WARP) {
                        copy(index, fold(top + index / vectors, input.height, input.mode));
                    }
                } else {
#pragma unroll 2
                    for (u32 index = lane(); index < vectors * halo.rows(); index += WARP) {
                        copy(index, top + index / vectors);
                    }
                }
                asm volatile("cp.async.wait_all;" ::: "memory");
                return true;
            } else {
                return false;
            }
        }
#endif

        LUMAT_INLINE void through_registers() const {
            const u32 chunks = columns / CHUNK, count = chunks * halo.rows();
#pragma unroll 1
            for (u32 first = lane(); first < count; first += BATCH * WARP) {
                ArrivingRun<Source, CHUNK> runs[BATCH];
                int rows[BATCH];
#pragma unroll
                for (int step = 0; step < BATCH; ++step) {
                    const u32 index = first + step * WARP;
                    const int column = x - left + index % chunks * CHUNK;
                    rows[step] = fold(y - halo.top + index / chunks, input.height, input.mode);
                    // An empty row stands in for what is outside, so nothing is read there.
                    const bool reads = u32(column) < u32(input.width) && index < count;
                    runs[step].request(taps, {reads ? column : 0, ::max(rows[step], 0), 0,
                                              reads ? input.width : 0, input.height});
                }
#pragma unroll
                for (int step = 0; step < BATCH; ++step) {
                    const u32 index = first + step * WARP;
                    if (index >= count) break;
                    // Rows adjoin, so the chunks may be counted along the first.
                    const int across = index * CHUNK - left;
                    if (rows[step] < 0) {
                        const auto filled = each_pixel<CHUNK>([&](int) { return input.value; });
                        patch.put(across, -halo.top, words_of(filled));
                    } else {
                        patch.put(across, -halo.top, words_of(runs[step].arrived(taps)));
                    }
                }
            }
        }

        // Most borders repeat pixels that the patch has already.
        LUMAT_INLINE void columns_outside() const {
            const int end = input.width - x;
            const int first = -halo.left, last = clamp_from_zero(end, halo.width) + halo.right;
            const int before = clamp_from_zero(-x - first, last - first);
            const int after = clamp_from_zero(last - end, last - first);
            const u32 count = (before + after) * halo.rows();
#pragma unroll 1
            for (u32 index = lane(); index < count; index += WARP) {
                const int number = index / halo.rows(), down = index % halo.rows() - halo.top;
                const int across = number < before ? first + number : last - 1 + before - number;
                const int column = fold(x + across, input.width, input.mode);
                P* const row = reinterpret_cast<P*>(patch.row(down));
                if (column >= 0 && u32(column - x + left) < columns) {
                    row[across] = row[column - x];
                } else {
                    const int source = fold(y + down, input.height, input.mode);
                    row[across] =
                        (column | source) < 0 ? input.value : P(taps.pixel(column, source));
                }
            }
        }
    };
};

} // namespace lumat
