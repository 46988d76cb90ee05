// Windows of blocks: their scores, and their descriptors.
#include "vision.cuh"

constexpr int CELL = 8, FEATURES = 36, WARPS = 8;

// A lane takes a window, and a warp one column of its blocks. Loads from the cache limit the speed.
__global__ __launch_bounds__(WARP* WARPS,
                             3) void score_windows(Image<const f32> blocks, const f32* weights,
                                                   f32 bias, int width, int height, int starts,
                                                   int left, int top, int step, u32 first_number,
                                                   u32 across, f32 threshold, Key* keys,
                                                   u32* found) {
    __shared__ f32 of_column[WARPS][WARP];
    wait_for_earlier_kernels();
    const Position first = corner_of<WARP, 1>(blockIdx.x, starts);
    const int x = first.x + lane(), warp = threadIdx.x / WARP, stride = blocks.width / FEATURES;
    const int pixel_x = left + CELL * x, pixel_y = top + CELL * first.y;
    if (pixel_y % step) return;
    f32 score = bias;
    for (int done = 0; done < width; done += WARPS) {
        f32 parts[4] = {};
        for (int down = 0; down < height && done + warp < width; ++down) {
            const f32* block = &blocks.at(min(x, starts - 1) + done + warp, first.y + down);
            const float4* own =
                (const float4*)(weights + ((done + warp) * height + down) * FEATURES);
            // All loads come first, so that they wait together.
            f32 features[FEATURES], factors[FEATURES];
#pragma unroll
            for (int at = 0; at < FEATURES; ++at) features[at] = __ldg(block + at * stride);
#pragma unroll
            for (int at = 0; at < FEATURES; at += 4) {
                const float4 four = __ldg(own + at / 4);
                memcpy(factors + at, &four, sizeof four);
            }
#pragma unroll
            for (int at = 0; at < FEATURES; ++at) parts[at % 4] += features[at] * factors[at];
        }
        __syncthreads();
        of_column[warp][lane()] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        __syncthreads();
        for (int column = 0; column < min(WARPS, width - done); ++column)
            score += of_column[column][lane()];
    }
    if (warp == 0 && x < starts && pixel_x % step == 0 && score >= threshold) {
        append(keys, found,
               Key::of(ordered(score), first_number + pixel_y / step * across + pixel_x / step));
    }
}

// A thread for each number. Windows lie `step` blocks apart, and are `height` blocks high.
__global__ void gather_descriptors(Image<const f32> blocks, int height, int across, int step,
                                   Image<f32> descriptors) {
    const auto [at, window] = thread_position();
    if (!descriptors.contains(at, window)) return;
    const int block = at / FEATURES, run = at % FEATURES * (blocks.width / FEATURES);
    descriptors.at(at, window) = blocks.at(run + window % across * step + block / height,
                                           window / across * step + block % height);
}
