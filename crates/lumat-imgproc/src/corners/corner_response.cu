// Harris's response, or the smaller eigenvalue, of the gradients' products summed over a block.
//
// A warp takes a tile of 32 x ROWS. Its lanes first share out the products of the tile and its
// margins, in bands of rows that fit its shared memory; each then sums the blocks of one column.
// Instructions limit it. Every sum has the order of the CPU's.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

// BLOCK is the block's side, or 0 for any. Gradients reach RADIUS pixels, in COLORS channels.
template <class In, class Out, int BLOCK, int RADIUS, int COLORS, int ROWS>
struct CornerResponse : Schedule {
    Bordered<In> input;
    // By distance from the middle.
    f32 smooth[4], derive[4];
    int any_block, band_rows;
    f32 scale, k;
    int is_harris;

    static constexpr int SIDE = 2 * RADIUS + 1;

    struct alignas(16) Products {
        f32 xx, xy, yy;

        LUMAT_INLINE void operator+=(Products other) {
            xx += other.xx, xy += other.xy, yy += other.yy;
        }
    };

    LUMAT_INLINE f32 smoothed(const f32 (&line)[SIDE]) const {
        f32 sum = smooth[0] * line[RADIUS];
#pragma unroll
        for (int at = 1; at <= RADIUS; ++at) {
            sum += smooth[at] * (line[RADIUS + at] + line[RADIUS - at]);
        }
        return sum;
    }

    LUMAT_INLINE f32 derived(const f32 (&line)[SIDE]) const {
        f32 sum = derive[1] * (line[RADIUS + 1] - line[RADIUS - 1]);
#pragma unroll
        for (int at = 2; at <= RADIUS; ++at) {
            sum += derive[at] * (line[RADIUS + at] - line[RADIUS - at]);
        }
        return sum;
    }

    // Of the window whose pixels are pixel(column, row).
    template <class Read> LUMAT_INLINE Products products_of(Read pixel) const {
        f32 means[COLORS][SIDE], slopes[COLORS][SIDE];
#pragma unroll
        for (int column = 0; column < SIDE; ++column) {
            const auto pixels = each_pixel<SIDE>([&](int row) { return pixel(column, row); });
#pragma unroll
            for (int c = 0; c < COLORS; ++c) {
                f32 line[SIDE];
#pragma unroll
                for (int row = 0; row < SIDE; ++row) line[row] = to_f32(pixels[row][c]);
                means[c][column] = smoothed(line), slopes[c][column] = derived(line);
            }
        }
        Products sum;
#pragma unroll
        for (int c = 0; c < COLORS; ++c) {
            const f32 dx = derived(means[c]), dy = smoothed(slopes[c]);
            const Products own{dx * dx, dx * dy, dy * dy};
            c == 0 ? void(sum = own) : sum += own;
        }
        return sum;
    }

    // As in OpenCV, the border extends the products as well as the pixels.
    template <class Source>
    LUMAT_INLINE Products products_at(const Source& taps, int x, int y) const {
        const auto is_inner = [](int at, int length) {
            return at >= RADIUS && at < length - RADIUS;
        };
        if (is_inner(x, input.width) && is_inner(y, input.height)) {
            return products_of([&](int column, int row) {
                return In(taps.pixel(x + column - RADIUS, y + row - RADIUS));
            });
        }
        x = fold(x, input.width, input.mode), y = fold(y, input.height, input.mode);
        if ((x | y) < 0) return {};
        int columns[SIDE], rows[SIDE];
#pragma unroll
        for (int at = 0; at < SIDE; ++at) {
            columns[at] = fold(x + at - RADIUS, input.width, input.mode);
            rows[at] = fold(y + at - RADIUS, input.height, input.mode);
        }
        return products_of([&](int column, int row) {
            const bool is_outside = (columns[column] | rows[row]) < 0;
            return is_outside ? input.value : In(taps.pixel(columns[column], rows[row]));
        });
    }

    LUMAT_INLINE f32 response(Products sum) const {
        const f32 a = sum.xx * scale, b = sum.xy * scale, c = sum.yy * scale;
        if (is_harris) return a * c - b * b - k * (a + c) * (a + c);
        const f32 half_difference = 0.5f * (a - c);
        return 0.5f * (a + c) - sqrtf(half_difference * half_difference + b * b);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int block = BLOCK ? BLOCK : any_block;
        const int columns = WARP + block - 1, rows = ROWS + block - 1;
        const int band = BLOCK ? rows : band_rows;
        Products* const cells = reinterpret_cast<Products*>(warp_memory());
        Products sums[ROWS] = {};
        for (int top = 0; top < rows; top += band) {
            const int count = ::min(band, rows - top);
            __syncwarp();
#pragma unroll 1
            for (u32 cell = lane(); cell < count * columns; cell += WARP) {
                cells[cell] = products_at(taps, corner.x - block / 2 + cell % columns,
                                          corner.y - block / 2 + top + cell / columns);
            }
            __syncwarp();
#pragma unroll(BLOCK ? ROWS + BLOCK : 1)
            for (int row = 0; row < count; ++row) {
                const Products* const line = cells + row * columns + lane();
                Products across = line[0];
                for (int column = 1; column < block; ++column) across += line[column];
#pragma unroll
                for (int y = 0; y < ROWS; ++y) {
                    if (u32(top + row - y) < block) sums[y] += across;
                }
            }
        }
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            if (corner.y + y >= corner.height) break;
            finish(Run<Out, 1>{{{response(sums[y])}}}, corner.moved(lane(), y));
        }
    }
};

} // namespace lumat
