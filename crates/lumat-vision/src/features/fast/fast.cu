// FAST. A block keeps a tile in shared memory, each pixel beside its inverse, so that one packed
// minimum serves bright arcs and dark ones. A thread measures a pixel at a time, with no early way
// out, and those minima limit the speed.
#include "vision.cuh"

constexpr int THREADS = 256, TILE_WIDTH = 64, TILE_HEIGHT = 30, RADIUS = 3;

template <int PITCH> LUMAT_INLINE int strength_at(const u32* own) {
    constexpr int ACROSS[] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    u32 circle[16], twos[8], fours[8], best = *own;
#pragma unroll
    for (int k = 0; k < 16; ++k) circle[k] = own[ACROSS[(k + 12) % 16] * PITCH + ACROSS[k]];
#pragma unroll
    for (int k = 0; k < 8; ++k)
        twos[k] = extreme_halves<false>(circle[2 * k + 1], circle[(2 * k + 2) % 16]);
#pragma unroll
    for (int k = 0; k < 8; ++k) fours[k] = extreme_halves<false>(twos[k], twos[(k + 1) % 8]);
    // Two arcs share eight pixels.
#pragma unroll
    for (int k = 0; k < 8; ++k) {
        const u32 ends = extreme_halves<true>(circle[2 * k], circle[(2 * k + 9) % 16]);
        best = extreme_halves<true>(
            best, extreme_halves<false>(extreme_halves<false>(fours[k], fours[(k + 2) % 8]), ends));
    }
    best -= *own;
    return max(best & 0xffff, best >> 16);
}

__global__ __launch_bounds__(THREADS) void mark_corners(Image<const u8> image, Image<const u8> mask,
                                                        f32 scale, int threshold, bool suppresses,
                                                        int edge, Image<u8> strengths,
                                                        Image<u32> bits, int* counts,
                                                        int* histogram) {
    constexpr int WIDTH = TILE_WIDTH + 2, HEIGHT = TILE_HEIGHT + 2;
    constexpr int PITCH = WIDTH + 2 * RADIUS, LOADED = PITCH * (HEIGHT + 2 * RADIUS);
    __shared__ u32 pixels[LOADED];
    __shared__ u8 measured[WIDTH * HEIGHT];
    wait_for_earlier_kernels();
    const Position corner = corner_of<TILE_WIDTH, TILE_HEIGHT>(blockIdx.x, image.width);
    const auto is_within = [&](int x, int y, int margin) {
        return x >= margin && x < image.width - margin && y >= margin && y < image.height - margin;
    };
#pragma unroll
    for (int first = 0; first < LOADED; first += THREADS) {
        const int index = first + threadIdx.x;
        const u32 pixel = image.clamped(corner.x - 1 - RADIUS + index % PITCH,
                                        corner.y - 1 - RADIUS + index / PITCH);
        if (index < LOADED) pixels[index] = pixel * 0xffff0001 + 0xff0000;
    }
    __syncthreads();
    for (int index = threadIdx.x; index < WIDTH * HEIGHT; index += THREADS) {
        const int x = index % WIDTH, y = index / WIDTH;
        const int strength = strength_at<PITCH>(pixels + (y + RADIUS) * PITCH + x + RADIUS);
        const bool counts =
            strength > threshold && is_within(corner.x - 1 + x, corner.y - 1 + y, RADIUS);
        measured[index] = counts ? strength : 0;
    }
    __syncthreads();
    int found = 0;
    for (int index = threadIdx.x; index < TILE_WIDTH * TILE_HEIGHT; index += THREADS) {
        const int x = corner.x + index % TILE_WIDTH, y = corner.y + index / TILE_WIDTH;
        const u8* own = measured + (index / TILE_WIDTH + 1) * WIDTH + index % TILE_WIDTH + 1;
        bool is_corner = *own > 0 && is_within(x, y, edge);
        if (is_corner && suppresses) {
            // OpenCV compares responses, so a strength of 1 never stands out.
            int rival = 1;
#pragma unroll
            for (int k = 0; k < 9; ++k)
                rival = max(rival, k == 4 ? 0 : own[(k / 3 - 1) * WIDTH + k % 3 - 1]);
            is_corner = *own > rival;
        }
        if (is_corner && mask.data)
            is_corner = mask.clamped(f64(x) * scale + 0.5, f64(y) * scale + 0.5);
        if (is_corner) {
            strengths.at(x, y) = *own, ++found;
            if (histogram) atomicAdd(histogram + *own, 1);
        }
        const u32 word = __ballot_sync(ALL_LANES, is_corner);
        if (lane() == 0 && y < image.height) bits.at(x / WARP, y) = word;
    }
    found = block_reduce<THREADS>(found);
    if (threadIdx.x == 0) counts[blockIdx.x] = found;
}

// A block takes a row of tiles, and a warp one row of pixels.
__global__ __launch_bounds__(WARP* TILE_HEIGHT) void list_corners(Image<const u8> strengths,
                                                                  Image<const u32> bits,
                                                                  Image<const int> counts,
                                                                  Image<f64> rows, int* found) {
    wait_for_earlier_kernels();
    const int y = blockIdx.x * TILE_HEIGHT + threadIdx.x / WARP,
              words = y < bits.height ? bits.width : 0;
    int earlier = 0, own = 0, length = 0;
    for (int tile = threadIdx.x; tile < blockIdx.x * counts.width; tile += blockDim.x) {
        earlier += counts.data[tile];
    }
    for (int word = lane(); word < words; word += WARP) own += __popc(bits.at(word, y));
    place_in_list(earlier, length);
    int start = __shfl_sync(ALL_LANES, place_in_list(own, length), 0);
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *found = length;
    for (int first = 0; first < words; first += WARP) {
        u32 word = first + lane() < words ? bits.at(first + lane(), y) : 0;
        const int end = start + warp_running_sum(__popc(word));
        for (int place = end - __popc(word); word && place < rows.height; word &= word - 1) {
            const int x = (first + lane()) * WARP + __ffs(word) - 1;
            f64* row = rows.row(place++);
            row[0] = x, row[1] = y, row[2] = strengths.at(x, y) - 1;
        }
        start = __shfl_sync(ALL_LANES, end, WARP - 1);
    }
}
