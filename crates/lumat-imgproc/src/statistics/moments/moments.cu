// Image moments up to order 3, in one launch. sums.rs has the same formulas.
//
// A thread sums a few rows of one run about its own corner, where the powers are small. Those sums
// move to the corner of the block's tile, and then to the image's, each time in a wider type. Each
// row of the grid takes one channel. Memory limits it, and then the latency of the ending.

#include "reduction.cuh"

namespace lumat {

// The sums of sample * x^p * y^q, as m00 m10 m01 m20 m11 m02 m30 m21 m12 m03.
template <class Number> struct PowerSums {
    Number sums[10];

    LUMAT_INLINE Number& at(int p, int q) { return sums[(p + q) * (p + q + 1) / 2 + q]; }

    LUMAT_INLINE PowerSums operator+(PowerSums later) const {
#pragma unroll
        for (int index = 0; index < 10; ++index)
            later.sums[index] = sums[index] + later.sums[index];
        return later;
    }

    // The sums, as type Wider, for the pixels moved by (x, y). Each pass is a row of Pascal's
    // triangle.
    template <class Wider, class Offset> LUMAT_INLINE auto moved(Offset x, Offset y) const {
        PowerSums<Wider> to;
#pragma unroll
        for (int index = 0; index < 10; ++index) to.sums[index] = Wider(sums[index]);
#pragma unroll
        for (int step = 0; step < 6; ++step) {
#pragma unroll
            for (int power = 3; power > 0; --power) {
#pragma unroll
                for (int kept = 0; kept < 3; ++kept) {
                    if (power <= step % 3 || power + kept > 3) continue;
                    if (step < 3) {
                        to.at(power, kept) = to.at(power, kept) + to.at(power - 1, kept) * x;
                    } else {
                        to.at(kept, power) = to.at(kept, power) + to.at(kept, power - 1) * y;
                    }
                }
            }
        }
        return to;
    }
};

// The sums of sample * pixel^p over channel c of a run.
template <bool BINARY, class Number, class P, bool MASKED>
LUMAT_INLINE void sum_run(const MaskedRun<P, MASKED>& run, int c, Number (&sums)[4]) {
    using T = typename P::Sample;
    if constexpr (is_same<T, u8>) {
        // Cubes need two bytes.
        int high_cubes = 0;
#pragma unroll
        for (int group = 0; group < 4; ++group) {
            const auto powers = [&](int p, int shift) {
                u32 bytes = 0;
#pragma unroll
                for (int byte = 0; byte < 4; ++byte) {
                    const int x = 4 * group + byte;
                    const int power = (p > 0 ? x : 1) * (p > 1 ? x : 1) * (p > 2 ? x : 1);
                    bytes |= u32(power >> shift & 0xff) << 8 * byte;
                }
                return bytes;
            };
            const u32 ones = run.included_of_four(group), all = run.samples_of_four(group, c);
            const u32 four = BINARY ? nonzero_bytes(all) & ones : all & ones * 0xff;
#pragma unroll
            for (int p = 0; p < 4; ++p) sums[p] = dot_of_four<u8>(four, powers(p, 0), sums[p]);
            high_cubes = dot_of_four<u8>(four, powers(3, 8), high_cubes);
        }
        sums[3] += high_cubes << 8;
    } else {
#pragma unroll
        for (int x = 0; x < MaskedRun<P, MASKED>::PIXELS; ++x) {
            const auto sample = run.includes(x) ? run.sample(x, c) : 0;
            const Number value = BINARY ? Number(sample != 0) : Number(sample);
            sums[0] += value, sums[1] += value * x;
            sums[2] += value * (x * x), sums[3] += value * (x * x * x);
        }
    }
}

template <class Number>
LUMAT_INLINE void write_moments(PowerSums<Number> whole, int width, int height, Image<f64> result) {
    const int c = blockIdx.y, channels = gridDim.y;
    const f64 mass = f64(whole.sums[0]);
    const auto per_mass = [&](f64 sum) { return fabs(mass) > 0x1p-52 ? sum / mass : 0; };
    const auto nearest = [&](Number sum, int side) {
        return __double2int_rn(fmin(fmax(per_mass(f64(sum)), 0.0), f64(side)));
    };
    // Integers move exactly to the pixel nearest the centroid, which leaves little to cancel.
    const auto near = whole.template moved<Number>(-nearest(whole.sums[1], width),
                                                   -nearest(whole.sums[2], height));
    const auto central =
        near.template moved<f64>(-per_mass(f64(near.sums[1])), -per_mass(f64(near.sums[2])));
    const f64 inverse = per_mass(1), second = inverse * inverse,
              third = second * sqrt(fabs(inverse));
    // Either NaN or 0.
    const f64 poison = mass - mass;
#pragma unroll
    for (int index = 0; index < 10; ++index) {
        result.at(10 * c + index, 0) = f64(whole.sums[index]) + poison;
        if (index < 3) continue;
        const f64 moment = central.sums[index] + poison;
        result.at(10 * channels + 7 * c + index - 3, 0) = moment;
        result.at(17 * channels + 7 * c + index - 3, 0) = moment * (index < 6 ? second : third);
    }
}

// A tile is a run for each lane, and ROWS rows for each warp.
template <class P, bool MASKED, int THREADS, int ROWS, bool BINARY>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    image_moments(Image<const P> image, Image<const P> other, Mask mask, Tally* tally,
                  Image<f64> parts, Image<f64> result) {
    using T = typename P::Sample;
    using Loaded = MaskedRun<P, MASKED>;
    constexpr bool IS_EXACT = BINARY || (!is_float<T> && sizeof(T) <= 2);
    using OfThread = TypeIf<IS_EXACT, int, f64>;
    using OfImage = TypeIf<IS_EXACT, Int128, f64>;
    constexpr int WIDTH = WARP * Loaded::PIXELS, HEIGHT = THREADS / WARP * ROWS;
    constexpr int IN_FLIGHT = 4 / P::CHANNELS;
    const u32 across = (image.width - 1) / WIDTH + 1, down = (image.height - 1) / HEIGHT + 1;
    const int x = lane() * Loaded::PIXELS, y = threadIdx.x / WARP * ROWS;
    __shared__ PowerSums<OfImage> of_block;
    if (threadIdx.x == 0) of_block = {};
    wait_for_earlier_kernels();
    for (u32 tile = blockIdx.x; tile < across * down; tile += gridDim.x) {
        const int left = tile % across * WIDTH, top = tile / across * HEIGHT;
        PowerSums<OfThread> own = {};
#pragma unroll 1
        for (int first = 0; first < ROWS; first += IN_FLIGHT) {
            Loaded runs[IN_FLIGHT];
#pragma unroll
            for (int row = 0; row < IN_FLIGHT; ++row) {
                runs[row].read(image, mask, left + x, top + y + first + row);
            }
#pragma unroll
            for (int row = 0; row < IN_FLIGHT; ++row) {
                OfThread sums[4] = {};
#pragma unroll
                for (int c = 0; c < P::CHANNELS; ++c) {
                    if (P::CHANNELS == 1 || c == blockIdx.y) sum_run<BINARY>(runs[row], c, sums);
                }
#pragma unroll
                for (int p = 0; p < 4; ++p) {
#pragma unroll
                    for (int q = 0; p + q < 4; ++q) own.at(p, q) += sums[p], sums[p] *= first + row;
                }
            }
        }
        const auto of_tile =
            block_reduce<THREADS>(own.template moved<TypeIf<IS_EXACT, i64, f64>>(x, y));
        if (threadIdx.x == 0) of_block = of_block + of_tile.template moved<OfImage>(left, top);
        __syncthreads();
    }
    PowerSums<OfImage> whole = of_block;
    if (!combine_blocks<THREADS>(whole, tally, parts)) return;
    write_moments(whole, image.width, image.height, result);
}

} // namespace lumat
