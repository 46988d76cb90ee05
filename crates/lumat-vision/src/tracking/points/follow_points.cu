// One level of Lucas and Kanade's method. A warp follows a point, with the window's gradients in
// shared memory and a lane for each column. Every lane takes the same steps. The latency of the
// points that never settle limits the speed.
#include "vision.cuh"

constexpr int WEIGHT_BITS = 14;
// OpenCV's scale for sums of Scharr gradients, which are 32 times too large.
constexpr f32 SUM_SCALE = 1.f / (1 << 20);
constexpr f32 PULL_SCALE = SUM_SCALE * 32 / (1 << WEIGHT_BITS);

struct Limits {
    u32 iterations;
    f32 squared_epsilon, min_eigenvalue;
};

// The corner of a window, as a whole pixel and the weights of four neighbours.
struct Spot {
    int x, y, weights[4];

    // Gives whether any of the window lies on the frame.
    LUMAT_INLINE bool set(f32 at_x, f32 at_y, int width, int height, const Image<const u8>& frame) {
        if (!(at_x >= -width && at_x < frame.width && at_y >= -height && at_y < frame.height)) {
            return false;
        }
        const f32 right = at_x - floorf(at_x), down = at_y - floorf(at_y);
        x = floorf(at_x), y = floorf(at_y);
        const auto fixed = [](f32 share) { return __float2int_rn(share * (1 << WEIGHT_BITS)); };
        weights[0] = fixed((1 - right) * (1 - down));
        weights[1] = fixed(right * (1 - down));
        weights[2] = fixed((1 - right) * down);
        weights[3] = (1 << WEIGHT_BITS) - weights[0] - weights[1] - weights[2];
        return true;
    }
};

template <class T> LUMAT_INLINE int scharr(const T* middle, int along, int beside) {
    const auto rise = [&](int at) { return middle[at + along] - middle[at - along]; };
    return 3 * (rise(-beside) + rise(beside)) + 10 * rise(0);
}

template <int WIDTH, int HEIGHT> struct Patch {
    static constexpr int PITCH = WIDTH + 3, AREA = WIDTH * HEIGHT;
    // The rows of a tall window would not fit the registers.
    static constexpr int UNROLLED = HEIGHT <= 25 ? HEIGHT + 3 : 8;
    // From one pixel before the window, less 128 so that sums stay within 31 bits.
    i8 pixels[PITCH * (HEIGHT + 3)];
    // The first frame between its pixels, in the same arrangement.
    int blended[PITCH * (HEIGHT + 2)];
    short2 gradients[AREA];

    static LUMAT_INLINE int place(int x, int y) { return (y + 1) * PITCH + x + 1; }

    LUMAT_INLINE void load(const Image<const u8>& frame, const Spot& spot) {
        const int top = spot.y - 1;
        __syncwarp();
        for (int x = lane(); x < PITCH; x += WARP) {
            const int column = reflected(spot.x - 1 + x, frame.width);
            if (top >= 0 && top + HEIGHT + 3 <= frame.height) {
#pragma unroll UNROLLED
                for (int y = 0; y < HEIGHT + 3; ++y)
                    pixels[y * PITCH + x] = __ldg(&frame.at(column, top + y)) - 128;
            } else {
#pragma unroll 8
                for (int y = 0; y < HEIGHT + 3; ++y) {
                    pixels[y * PITCH + x] =
                        __ldg(&frame.at(column, reflected(top + y, frame.height))) - 128;
                }
            }
        }
        __syncwarp();
    }

    LUMAT_INLINE int blend(int at, const Spot& spot) const {
        return pixels[at] * spot.weights[0] + pixels[at + 1] * spot.weights[1] +
               pixels[at + PITCH] * spot.weights[2] + pixels[at + PITCH + 1] * spot.weights[3];
    }

    // Gives the sums of the gradients' products. A pixel outside the frame adds none to the blend.
    LUMAT_INLINE void differentiate(const Image<const u8>& frame, const Spot& spot, f32* sums) {
        for (int x = lane(); x < PITCH - 1; x += WARP) {
#pragma unroll UNROLLED
            for (int y = 0; y < HEIGHT + 2; ++y)
                blended[y * PITCH + x] = blend(y * PITCH + x, spot);
        }
        __syncwarp();
        const bool is_whole =
            frame.contains(spot.x, spot.y) && frame.contains(spot.x + WIDTH, spot.y + HEIGHT);
        int xx = 0, xy = 0, yy = 0;
        const auto keep = [&](int x, int y, int gx, int gy) {
            gx = (gx + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS,
            gy = (gy + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS;
            gradients[y * WIDTH + x] = {i16(gx), i16(gy)};
            xx += gx * gx, xy += gx * gy, yy += gy * gy;
        };
        for (int x = lane(); x < WIDTH; x += WARP) {
            if (is_whole) {
#pragma unroll UNROLLED
                for (int y = 0; y < HEIGHT; ++y) {
                    keep(x, y, scharr(blended + place(x, y), 1, PITCH),
                         scharr(blended + place(x, y), PITCH, 1));
                }
                continue;
            }
#pragma unroll 3
            for (int y = 0; y < HEIGHT; ++y) {
                int gx = 0, gy = 0;
#pragma unroll
                for (int k = 0; k < 4; ++k) {
                    const i8* tap = pixels + place(x + k % 2, y + k / 2);
                    const int weight = frame.contains(spot.x + x + k % 2, spot.y + y + k / 2)
                                           ? spot.weights[k]
                                           : 0;
                    gx += weight * scharr(tap, 1, PITCH), gy += weight * scharr(tap, PITCH, 1);
                }
                keep(x, y, gx, gy);
            }
        }
        sums[0] = f32(warp_sum<i64>(xx)) * SUM_SCALE;
        sums[1] = f32(warp_sum<i64>(xy)) * SUM_SCALE;
        sums[2] = f32(warp_sum<i64>(yy)) * SUM_SCALE;
    }

    // The gradients summed against the pixels at each of the four whole shifts.
    LUMAT_INLINE void correlate(int (&sums)[2][4]) const {
#pragma unroll
        for (int k = 0; k < 8; ++k) sums[k / 4][k % 4] = 0;
        for (int x = lane(); x < WIDTH; x += WARP) {
#pragma unroll UNROLLED
            for (int y = 0; y < HEIGHT; ++y) {
                const short2 gradient = gradients[y * WIDTH + x];
#pragma unroll
                for (int k = 0; k < 4; ++k) {
                    const int pixel = pixels[place(x + k % 2, y + k / 2)];
                    sums[0][k] += pixel * gradient.x, sums[1][k] += pixel * gradient.y;
                }
            }
        }
#pragma unroll
        for (int k = 0; k < 8; ++k) sums[k / 4][k % 4] = warp_sum(sums[k / 4][k % 4]);
    }

    LUMAT_INLINE f32 error(const Spot& spot) const {
        int sum = 0;
        for (int x = lane(); x < WIDTH; x += WARP) {
#pragma unroll UNROLLED
            for (int y = 0; y < HEIGHT; ++y) {
                sum += abs(blend(place(x, y), spot) - blended[place(x, y)]) >> (WEIGHT_BITS - 5);
            }
        }
        return f32(warp_sum(sum)) / (32 * AREA);
    }
};

LUMAT_INLINE i64 weighted(const int* sums, const Spot& spot) {
    i64 total = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) total += i64(sums[k]) * spot.weights[k];
    return total;
}

// Moves (x, y) to where the window round (from_x, from_y) lies. Gives the error, or -1 if it is
// lost.
template <int WIDTH, int HEIGHT>
LUMAT_INLINE f32 follow(Patch<WIDTH, HEIGHT>& patch, const Image<const u8>& first,
                        const Image<const u8>& second, const Limits& limits, bool is_finest,
                        f32 from_x, f32 from_y, f32& x, f32& y) {
    constexpr f32 HALF_X = (WIDTH - 1) * 0.5f, HALF_Y = (HEIGHT - 1) * 0.5f;
    Spot spot;
    if (!spot.set(from_x - HALF_X, from_y - HALF_Y, WIDTH, HEIGHT, first)) return -1;
    f32 products[3];
    patch.load(first, spot);
    patch.differentiate(first, spot, products);
    const auto [xx, xy, yy] = products;
    const f32 determinant = xx * yy - xy * xy;
    const f32 weakest =
        (xx + yy - sqrtf((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2 * WIDTH * HEIGHT);
    if (weakest < limits.min_eigenvalue || determinant < 1.1920929e-7f) return -1;
    int sums[2][4];
    patch.correlate(sums);
    const i64 own_x = weighted(sums[0], spot), own_y = weighted(sums[1], spot);
    const f32 inverse = 1 / determinant;
    f32 last_x = 0, last_y = 0;
    Position loaded = {};
    for (u32 step = 0; step < limits.iterations; ++step) {
        if (!spot.set(x - HALF_X, y - HALF_Y, WIDTH, HEIGHT, second)) return -1;
        if (step == 0 || spot.x != loaded.x || spot.y != loaded.y) {
            loaded = {spot.x, spot.y};
            patch.load(second, spot);
            patch.correlate(sums);
        }
        const f32 pull_x = f32(weighted(sums[0], spot) - own_x) * PULL_SCALE;
        const f32 pull_y = f32(weighted(sums[1], spot) - own_y) * PULL_SCALE;
        const f32 dx = (xy * pull_y - yy * pull_x) * inverse,
                  dy = (xy * pull_x - xx * pull_y) * inverse;
        x += dx, y += dy;
        if (dx * dx + dy * dy <= limits.squared_epsilon) break;
        // A point that swings to and fro ends halfway.
        if (step > 0 && fabsf(dx + last_x) < 0.01f && fabsf(dy + last_y) < 0.01f) {
            x -= dx * 0.5f, y -= dy * 0.5f;
            break;
        }
        last_x = dx, last_y = dy;
    }
    if (!is_finest || !spot.set(x - HALF_X, y - HALF_Y, WIDTH, HEIGHT, second)) return -1;
    if (spot.x != loaded.x || spot.y != loaded.y) patch.load(second, spot);
    return patch.error(spot);
}

// Only the coarsest level has `guesses`. The others go on from the results.
template <int WIDTH, int HEIGHT>
__global__ __launch_bounds__(WARP,
                             16) void follow_points(Image<const u8> first, Image<const u8> second,
                                                    Image<const f64> points, const int* found,
                                                    Columns<2> columns, Image<const f64> guesses,
                                                    Columns<2> guess_columns, int level,
                                                    Limits limits, Image<f64> results, int* count) {
    __shared__ Patch<WIDTH, HEIGHT> patch;
    const int total = rows_in_use(points, found);
    if (thread_in_grid() == 0) *count = total;
    const f32 scale = 1.f / (1 << level);
    for (int index = blockIdx.x; index < total; index += gridDim.x) {
        f64* result = results.row(index);
        f32 from[2], to[2];
#pragma unroll
        for (int c = 0; c < 2; ++c) {
            from[c] = f32(points.at(columns.at[c], index)) * scale;
            to[c] = guesses.data ? f32(guesses.at(guess_columns.at[c], index)) * scale
                                 : f32(result[c]) * 2;
        }
        const f32 error =
            follow(patch, first, second, limits, level == 0, from[0], from[1], to[0], to[1]);
        __syncwarp();
        if (lane() == 0) {
            result[0] = to[0], result[1] = to[1], result[2] = error >= 0,
            result[3] = fmaxf(error, 0);
        }
    }
}
