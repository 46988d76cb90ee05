// Moving runs of pixels between rows and registers with wide accesses, at any alignment.
//
// Loads fetch whole aligned vectors that hold at least one wanted byte. Stores touch no byte but
// the wanted ones.
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {

// The most warps in a block that calls store_run.
constexpr int BLOCK_WARPS = 8;

// N neighbouring pixels of a row, in registers.
template <class P, int N> struct Run {
    P pixels[N];

    LUMAT_INLINE P& operator[](int index) { return pixels[index]; }
    LUMAT_INLINE const P& operator[](int index) const { return pixels[index]; }
};

// The run whose pixel i is function(i).
template <int N, class Function> LUMAT_INLINE auto each_pixel(Function function) {
    Run<decltype(function(0)), N> run;
#pragma unroll
    for (int index = 0; index < N; ++index) run[index] = function(index);
    return run;
}

struct Plane {
    u8* data;
    u32 pitch;

    LUMAT_INLINE u8* row(int y) const { return data + u64(u32(y)) * pitch; }
};

LUMAT_INLINE int lane() { return threadIdx.x % WARP; }

// The shuffle shows the compiler that all lanes agree, so it keeps what follows once for the warp.
LUMAT_INLINE int warp_in_block() { return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); }

// Our kernels may start while the one before them in the stream is ending. Each thread calls this
// before it touches global memory: it waits for that kernel, and lets the next one start.
LUMAT_INLINE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900 && !defined(LUMAT_PORTABLE)
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The widest access, in bytes, that a run of BYTES divides into.
template <int BYTES> constexpr int VECTOR_OF = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;

template <int BYTES> struct alignas(BYTES) Vector {
    u32 words[BYTES / 4];
};

template <int BYTES> LUMAT_INLINE Vector<BYTES> load_vector(const u8* address) {
    if constexpr (BYTES == 16) {
        const uint4 vector = __ldg(reinterpret_cast<const uint4*>(address));
        return {{vector.x, vector.y, vector.z, vector.w}};
    } else if constexpr (BYTES == 8) {
        const uint2 vector = __ldg(reinterpret_cast<const uint2*>(address));
        return {{vector.x, vector.y}};
    } else {
        return {{__ldg(reinterpret_cast<const u32*>(address))}};
    }
}

// Sample `index` of those that lie one after another in `words`.
template <class T> LUMAT_INLINE T sample_in(const u32* words, int index) {
    if constexpr (is_same<T, f64>) {
        return __hiloint2double(words[2 * index + 1], words[2 * index]);
    } else if constexpr (is_same<T, f32>) {
        return __uint_as_float(words[index]);
    } else if constexpr (is_same<T, u8>) {
        // A shift and a mask would be two instructions.
        const u32 byte = __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
        __builtin_assume(byte < 256);
        return byte;
    } else {
        constexpr int PER_WORD = 4 / sizeof(T);
        const u32 bits = words[index / PER_WORD] >> (32 / PER_WORD * (index % PER_WORD));
        if constexpr (is_same<T, f16>) {
            return {u16(bits)};
        } else {
            return T(bits);
        }
    }
}

// Word `index` of the bytes that a run takes in memory.
template <class P, int N> LUMAT_INLINE u32 word_of(const Run<P, N>& run, int index) {
    using T = typename P::Sample;
    const auto sample = [&](int at) { return run[at / P::CHANNELS][at % P::CHANNELS]; };
    if constexpr (is_same<T, f64>) {
        return index % 2 ? __double2hiint(sample(index / 2)) : __double2loint(sample(index / 2));
    } else if constexpr (is_same<T, f32>) {
        return __float_as_uint(sample(index));
    } else if constexpr (is_same<T, i32>) {
        return sample(index);
    } else if constexpr (is_same<T, f16>) {
        return __byte_perm(sample(2 * index).bits, sample(2 * index + 1).bits, 0x5410);
    } else if constexpr (sizeof(T) == 2) {
        return __byte_perm(sample(2 * index), sample(2 * index + 1), 0x5410);
    } else {
        return __byte_perm(__byte_perm(sample(4 * index), sample(4 * index + 1), 0x40),
                           __byte_perm(sample(4 * index + 2), sample(4 * index + 3), 0x40), 0x5410);
    }
}

template <int BYTES> struct Words {
    u32 words[(BYTES + 3) / 4];
};

template <int COUNT, int WORDS> LUMAT_INLINE void drop_words_if(bool drops, u32 (&words)[WORDS]) {
#pragma unroll
    for (int index = 0; index < WORDS - COUNT; ++index) {
        const u32 own = words[index], later = words[index + COUNT];
        words[index] = drops ? later : own;
    }
}

// BYTES on their way from memory, in aligned vectors. Nothing waits for them before `arrived`, so
// several can be in flight.
template <int BYTES, int VECTOR = VECTOR_OF<BYTES>> struct Arriving {
    static constexpr int STEP = VECTOR / 4, VECTORS = (BYTES + VECTOR - 1) / VECTOR + 1;
    static constexpr int WORDS = VECTORS * STEP;

    u32 words[WORDS];
    int shift;

    // Past the first `count` bytes, which may be negative, they are unspecified.
    LUMAT_INLINE void request(const u8* address, int count) {
        shift = int(u64(address)) & (VECTOR - 1);
        const int end = count > 0 ? shift + ::min(count, BYTES) : 0;
        const u8* const aligned = reinterpret_cast<const u8*>(u64(address) & ~u64(VECTOR - 1));
#pragma unroll
        for (int index = 0; index < VECTORS; ++index) {
            Vector<VECTOR> vector = {};
            if (index * VECTOR < end) vector = load_vector<VECTOR>(aligned + index * VECTOR);
#pragma unroll
            for (int word = 0; word < STEP; ++word) words[index * STEP + word] = vector.words[word];
        }
    }

    LUMAT_INLINE Words<BYTES> arrived() {
        if (VECTOR == 4 || shift) {
            // Registers cannot be indexed at run time, so words move by each bit of the shift.
            if constexpr (VECTOR == 16) drop_words_if<2>(shift & 8, words);
            if constexpr (VECTOR >= 8) drop_words_if<1>(shift & 4, words);
#pragma unroll
            for (int index = 0; index + 1 < WORDS; ++index) {
                words[index] = __funnelshift_r(words[index], words[index + 1], 8 * shift);
            }
        }
        Words<BYTES> result;
#pragma unroll
        for (int index = 0; index < (BYTES + 3) / 4; ++index) result.words[index] = words[index];
        return result;
    }
};

// BYTES from `address`, through accesses of VECTOR bytes. Past the first `count`, which may be
// negative, they are unspecified.
template <int BYTES, int VECTOR = VECTOR_OF<BYTES>>
LUMAT_INLINE Words<BYTES> load_words(const u8* address, int count) {
    Arriving<BYTES, VECTOR> bytes;
    bytes.request(address, count);
    return bytes.arrived();
}

// Starts bringing the cache line of `address` nearer, without waiting for it.
LUMAT_INLINE void prefetch_line(const u8* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class P> LUMAT_INLINE P load_pixel(const u8* row, int x) {
    using T = typename P::Sample;
    const T* samples = reinterpret_cast<const T*>(row + u32(x * sizeof(P)));
    return each_channel<P>([&](int c) {
        if constexpr (is_same<T, f16>) {
            return f16{__ldg(&samples[c].bits)};
        } else {
            return __ldg(samples + c);
        }
    });
}

// A run that still has its words, for arithmetic on packed samples. What is not used costs nothing.
template <class P, int N> struct LoadedRun : Run<P, N> {
    Words<N * sizeof(P)> bytes;
};

template <class P, int N> LUMAT_INLINE LoadedRun<P, N> run_in(const Words<N * sizeof(P)>& bytes) {
    const auto pixel = [&](int index) {
        return each_channel<P>([&](int c) {
            return sample_in<typename P::Sample>(bytes.words, index * P::CHANNELS + c);
        });
    };
    return {each_pixel<N>(pixel), bytes};
}

// Pixels x to x + N of a row of `width`; those past its end are unspecified. Wide vectors suit
// lanes whose runs adjoin, and VECTOR = 4 suits runs that start anywhere.
template <class P, int N, int VECTOR = VECTOR_OF<N * sizeof(P)>>
LUMAT_INLINE auto load_run(const u8* row, int x, int width) {
    constexpr int SIZE = sizeof(P);
    if constexpr (N == 1) {
        return Run<P, 1>{{x < width ? load_pixel<P>(row, x) : P{}}};
    } else {
        const u8* const first = row + u32(x * SIZE);
        return run_in<P, N>(load_words<N * SIZE, VECTOR>(first, (width - x) * SIZE));
    }
}

// Writes `count` bytes, at most WARP * BYTES, from the warp's shared memory in aligned vectors.
template <int BYTES> LUMAT_INLINE void copy_staged(u8* target, const u32* staged, int count) {
    constexpr int ROUNDS = (BYTES + 15) / 16;
    if ((u32(u64(target)) | count) % 16 == 0) {
#pragma unroll
        for (int round = 0; round < ROUNDS; ++round) {
            const u32 index = round * WARP + lane();
            if (16 * index >= count) break;
            reinterpret_cast<Vector<16>*>(target)[index] =
                reinterpret_cast<const Vector<16>*>(staged)[index];
        }
        return;
    }
    const u32 head = ::min(-int(u64(target)) & 15, count);
    const u32 vectors = (count - head) / 16;
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round) {
        const u32 index = round * WARP + lane();
        if (index >= vectors) break;
        const u32* words = staged + 4 * index + head / 4;
        Vector<16> vector;
#pragma unroll
        for (int word = 0; word < 4; ++word) {
            vector.words[word] = __funnelshift_r(words[word], words[word + 1], 8 * head);
        }
        reinterpret_cast<Vector<16>*>(target + head)[index] = vector;
    }
    // Half of the lanes take the bytes before the first vector, and half those after the last.
    const bool is_head = lane() < 16;
    const u32 byte = is_head ? lane() : head + 16 * vectors + lane() - 16;
    if (byte < (is_head ? head : count)) target[byte] = reinterpret_cast<const u8*>(staged)[byte];
}

// The calling warp's shared memory for runs of BYTES, with a spare vector for copy_staged to read.
template <int BYTES> LUMAT_INLINE u32* staging() {
    __shared__ Vector<16> memory[BLOCK_WARPS][WARP * BYTES / 16 + 1];
    return memory[threadIdx.x / WARP][0].words;
}

// Writes pixels x to x + N, as far as they lie within `width`. All lanes of a warp call this
// together, each with the run after that of the lane before.
template <class P, int N>
LUMAT_INLINE void store_run(u8* row, int x, int width, const Run<P, N>& run) {
    constexpr int SIZE = sizeof(P), BYTES = N * SIZE, VECTOR = VECTOR_OF<BYTES>;
    if constexpr (N == 1 || BYTES % 4 != 0) {
#pragma unroll
        for (int index = 0; index < N; ++index) {
            if (x + index < width) reinterpret_cast<P*>(row)[x + index] = run[index];
        }
    } else {
        const auto put = [&](void* address) {
#pragma unroll
            for (int index = 0; index < BYTES / VECTOR; ++index) {
                Vector<VECTOR> vector;
#pragma unroll
                for (int word = 0; word < VECTOR / 4; ++word) {
                    vector.words[word] = word_of(run, index * VECTOR / 4 + word);
                }
                static_cast<Vector<VECTOR>*>(address)[index] = vector;
            }
        };
        const int first = x - lane() * N;
        const int count = ::min(width - first, WARP * N);
        u8* const target = row + u32(first * SIZE);
        // Longer runs would each fill too little of the cache lines that a store touches.
        if (BYTES <= 16 && count == WARP * N && u64(target) % VECTOR == 0) {
            put(target + lane() * BYTES);
        } else if (count > 0) {
            u32* const staged = staging<BYTES>();
            put(staged + lane() * (BYTES / 4));
            __syncwarp();
            copy_staged<BYTES>(target, staged, count * SIZE);
            __syncwarp();
        }
    }
}

} // namespace lumat
