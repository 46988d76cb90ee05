// The sums that a cascade reads. They wrap, which their differences undo.
#include "vision.cuh"

// A warp takes a row. The first row and column are 0.
__global__ void sum_along_rows(Image<const u8> image, bool has_squares, Image<u32> sums) {
    for (int y = thread_in_grid() / WARP; y < sums.height; y += threads_in_grid() / WARP) {
        u32 sum = 0, square = 0;
#pragma unroll 4
        for (int first = 0; first <= image.width; first += WARP) {
            const int x = first + lane();
            const u32 pixel = image.contains(x - 1, y - 1) ? image.at(x - 1, y - 1) : 0;
            const u32 own = warp_running_sum(pixel), own_square = warp_running_sum(pixel * pixel);
            if (x <= image.width) sums.at(x, y) = sum + own;
            if (x <= image.width && has_squares)
                sums.at(image.width + 1 + x, y) = square + own_square;
            sum += __shfl_sync(ALL_LANES, own, WARP - 1);
            square += __shfl_sync(ALL_LANES, own_square, WARP - 1);
        }
    }
}

// A lane takes a line, and each of a block's 32 warps a part of it. With no slant, columns are
// summed in place. The tilted sums are those of the rows' sums along diagonals that lean left, less
// those that lean right. What is constant along a diagonal drops out of a rectangle, so each starts
// from 0.
__global__ __launch_bounds__(WARP* WARP) void sum_down(Image<u32> sums, int plane, int lines,
                                                       int slant) {
    __shared__ u32 of_part[WARP][WARP];
    const int line = blockIdx.x * WARP + lane(), part = threadIdx.x / WARP;
    // The rows in which some line of the block exists.
    const int least = blockIdx.x * WARP,
              enters = slant < 0 ? least - plane : sums.height - least - WARP;
    const int top = slant ? max(enters, 0) : 0,
              bottom = slant ? min(enters + plane + WARP, sums.height) : sums.height;
    const int each = (bottom - top + WARP - 1) / WARP, first = top + part * each,
              end = min(first + each, bottom);
    const auto column = [&](int y) { return line + slant * y - (slant > 0 ? sums.height : 0); };
    const auto exists = [&](int y) { return u32(column(y)) < (slant ? plane : lines); };
    const auto term = [&](int y) {
        return exists(y) ? sums.at(max(column(y) - (slant > 0), 0), y) : 0;
    };
    u32 sum = 0;
#pragma unroll 4
    for (int y = first; y < end; ++y) sum += term(y);
    of_part[part][lane()] = sum;
    __syncthreads();
    sum = 0;
    for (int earlier = 0; earlier < part; ++earlier) sum += of_part[earlier][lane()];
    for (int y = first; y < end; ++y) {
        sum += term(y);
        if (!exists(y)) continue;
        u32& target = sums.at(column(y) + (slant ? 2 * plane : 0), y);
        target = slant > 0 ? target - sum : sum;
    }
}
