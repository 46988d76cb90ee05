// ORB, a level at a time. A warp ranks or describes one corner at a time. There are few, so latency
// limits the speed.
#include "vision.cuh"

constexpr int STRENGTHS = 256, LEVEL_BITS = 5, PATCH_RADIUS = 15;

LUMAT_INLINE f32 harris_response(const Image<const u8>& image, int x, int y) {
    constexpr int BLOCK = 7;
    constexpr f32 UNIT = 1.f / (4 * BLOCK * 255), SCALE = (UNIT * UNIT) * (UNIT * UNIT);
    int xx = 0, xy = 0, yy = 0;
    for (int index = lane(); index < BLOCK * BLOCK; index += WARP) {
        const u8* own = &image.at(x + index % BLOCK - BLOCK / 2, y + index / BLOCK - BLOCK / 2);
        const auto sobel = [&](i64 along, i64 beside) {
            const auto rise = [&](i64 at) { return own[at + along] - own[at - along]; };
            return rise(-beside) + 2 * rise(0) + rise(beside);
        };
        const int gx = sobel(1, image.pitch), gy = sobel(image.pitch, 1);
        xx += gx * gx, xy += gx * gy, yy += gy * gy;
    }
    const f32 a = warp_sum(xx), b = warp_sum(yy), c = warp_sum(xy);
    return (a * b - c * c - 0.04f * (a + b) * (a + b)) * SCALE;
}

// Appends the `ranked` strongest corners, and counts them in the histogram's first bin.
__global__ __launch_bounds__(STRENGTHS) void rank_corners(Image<const u8> image,
                                                          Image<const u8> strengths,
                                                          Image<const u32> bits, u32 level,
                                                          int ranked, bool by_harris,
                                                          int* histogram, Key* keys, u32* found) {
    wait_for_earlier_kernels();
    const int strength = STRENGTHS - 1 - threadIdx.x;
    int length = 0;
    const int stronger = place_in_list(strength > 0 ? histogram[strength] : 0, length);
    const int least = STRENGTHS - __syncthreads_count(stronger < ranked);
    const u32 words = bits.width * bits.height;
    for (u32 first = thread_in_grid() - lane(); first < words; first += threads_in_grid()) {
        const u32 index = first + lane();
        const int left = index % bits.width * WARP, y = index / bits.width;
        u32 chosen = 0;
        for (u32 word = index < words ? bits.data[index] : 0; word; word &= word - 1) {
            if (strengths.at(left + __ffs(word) - 1, y) >= least) chosen |= word & -word;
        }
        while (const u32 waiting = __ballot_sync(ALL_LANES, chosen)) {
            const int owner = __ffs(waiting) - 1;
            const int at_x = __shfl_sync(ALL_LANES, left + __ffs(chosen) - 1, owner);
            const int at_y = __shfl_sync(ALL_LANES, y, owner);
            const f32 response =
                by_harris ? harris_response(image, at_x, at_y) : strengths.at(at_x, at_y) - 1;
            if (lane() != owner) continue;
            const u32 score = ~level << (32 - LEVEL_BITS) | ordered(response) >> LEVEL_BITS;
            append(keys, found, Key::of(score, at_y * image.width + at_x));
            atomicAdd(histogram, 1);
            chosen &= chosen - 1;
        }
    }
}

// From the corner to the centroid of the disc round it.
LUMAT_INLINE float2 moments_at(const Image<const u8>& image, int x, int y) {
    constexpr int HALF_WIDTHS[] = {15, 15, 15, 15, 14, 14, 14, 13, 13, 12, 11, 10, 9, 8, 6, 3};
    const int right = lane() - PATCH_RADIUS;
    int sum = 0, down = 0;
#pragma unroll
    for (int row = -PATCH_RADIUS; row <= PATCH_RADIUS; ++row) {
        const bool is_inside = abs(right) <= HALF_WIDTHS[row < 0 ? -row : row];
        const int pixel = is_inside ? image.at(x + right, y + row) : 0;
        sum += pixel, down += pixel * row;
    }
    return {f32(warp_sum(sum * right)), f32(warp_sum(down))};
}

struct Pair {
    i8 x0, y0, x1, y1;
};

__global__ void describe_corners(Image<const u8> image, Image<const u8> blurred, f32 scale,
                                 int level, const Key* keys, Image<const int> histograms,
                                 Columns<1 << LEVEL_BITS> shares, const Pair* pairs,
                                 Image<f64> keypoints, int* count, Image<u8> descriptors,
                                 int* described) {
    wait_for_earlier_kernels();
    // A lane for each level.
    const int ranked = lane() < histograms.height ? histograms.at(0, lane()) : 0;
    const int kept = min(ranked, shares.at[lane()]), total = warp_sum(kept);
    const int first_key = warp_sum(lane() < level ? ranked : 0);
    const int first_row = warp_sum(lane() < level ? kept : 0);
    const int own = __shfl_sync(ALL_LANES, kept, level);
    if (thread_in_grid() == 0) *count = *described = total;
    for (int index = thread_in_grid() / WARP; index < own; index += threads_in_grid() / WARP) {
        const Key key = keys[first_key + index];
        const int x = key.place() % image.width, y = key.place() / image.width;
        const auto [right, down] = moments_at(image, x, y);
        const f32 length = sqrtf(right * right + down * down);
        const f32 cosine = length > 0 ? right / length : 1, sine = length > 0 ? down / length : 0;
        const auto turned = [&](f32 u, f32 v) {
            return blurred.at(x + __float2int_rn(u * cosine - v * sine),
                              y + __float2int_rn(u * sine + v * cosine));
        };
        u32 byte = 0;
#pragma unroll
        for (int bit = 0; bit < 8; ++bit) {
            const Pair pair = pairs[8 * lane() + bit];
            byte |= (turned(pair.x0, pair.y0) < turned(pair.x1, pair.y1)) << bit;
        }
        descriptors.at(lane(), first_row + index) = byte;
        if (lane() > 0) continue;
        f64* row = keypoints.row(first_row + index);
        row[0] = x * scale, row[1] = y * scale, row[2] = (2 * PATCH_RADIUS + 1) * scale;
        row[3] = degrees(right, down), row[4] = from_ordered(key.score() << LEVEL_BITS);
        row[5] = level;
    }
}
