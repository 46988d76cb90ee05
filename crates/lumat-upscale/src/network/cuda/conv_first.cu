// Layer 1 on tensor cores. A block copies a patch of the picture to shared memory, and each warp
// multiplies rows of 16 pixels by the weights in its registers. Its stores limit it.
//
// K is (dy, dx, colour), padded with zero weights.

#include "conv_fragments.cuh"

namespace lumat::conv {

constexpr int TILE_WIDTH = 64, TILE_HEIGHT = 32, THREADS = 256;

// Output pixel (0, 0) reads the 3x3 pixels from (left, top) of the enlarged picture.
template <class P, int OUTPUTS>
__global__ void __launch_bounds__(THREADS)
    first_layer(Image<const P> picture, int zoom_bits, int left, int top,
                const u32* __restrict__ weights, const f32* __restrict__ bias, void* output,
                int width, int height) {
    constexpr int COLORS = P::CHANNELS, PATCH_WIDTH = TILE_WIDTH + 2;
    constexpr int PITCH = PATCH_WIDTH * COLORS, SLABS = (9 * COLORS + 15) / 16;
    __shared__ u16 patch[(TILE_HEIGHT + 2) * PITCH];
    const int x0 = blockIdx.x * TILE_WIDTH, y0 = blockIdx.y * TILE_HEIGHT;
    const int lane = threadIdx.x % WARP;

    // Whole levels are exact in fp16, so the division by 255 is done on the sums.
    UNROLL for (int i = threadIdx.x; i < (TILE_HEIGHT + 2) * PATCH_WIDTH; i += THREADS) {
        const P pixel =
            enlarged(picture, zoom_bits, left + x0 + i % PATCH_WIDTH, top + y0 + i / PATCH_WIDTH);
        UNROLL for (int c = 0; c < COLORS; ++c) {
            patch[i * COLORS + c] = saturate<f16>(level_of(pixel[c])).bits;
        }
    }

    u32 b[SLABS][OUTPUTS / 4];
    int offsets[SLABS][4];
    UNROLL for (int s = 0; s < SLABS; ++s) {
        UNROLL for (int i = 0; i < OUTPUTS / 4; ++i) {
            b[s][i] = weights[(s * OUTPUTS / 4 + i) * WARP + lane];
        }
        UNROLL for (int i = 0; i < 4; ++i) {
            const int k = min(16 * s + i / 2 * 8 + lane % 4 * 2 + i % 2, 9 * COLORS - 1);
            offsets[s][i] = k / (3 * COLORS) * PITCH + k % (3 * COLORS) + lane / 4 * COLORS;
        }
    }
    f32 biases[OUTPUTS / 2];
    start_with_bias<OUTPUTS>(biases, bias);
    __syncthreads();

    for (int y = threadIdx.x / WARP; y < TILE_HEIGHT; y += THREADS / WARP) {
        UNROLL for (int x = 0; x < TILE_WIDTH; x += 16) {
            f32 sums[OUTPUTS / 2] = {};
            UNROLL for (int s = 0; s < SLABS; ++s) {
                u32 a[4];
                UNROLL for (int i = 0; i < 4; ++i) {
                    const u16* from = patch + y * PITCH + (x + i % 2 * 8) * COLORS;
                    a[i] = from[offsets[s][i & 2]] | u32(from[offsets[s][i | 1]]) << 16;
                }
                UNROLL for (int j = 0; j < OUTPUTS / 8; ++j) {
                    mma(sums + 4 * j, a, b[s][2 * j], b[s][2 * j + 1]);
                }
            }
            UNROLL for (int i = 0; i < OUTPUTS / 2; ++i) {
                sums[i] = leaky(fmaf(sums[i], 1.f / 255, biases[i]));
            }
            u32 pairs[OUTPUTS / 4];
            UNROLL for (int i = 0; i < OUTPUTS / 4; ++i) pairs[i] =
                pack(sums[2 * i], sums[2 * i + 1]);
            store_pixels<OUTPUTS, OUTPUTS>((f16*)output, pairs, x0 + x, y0 + y, width, height);
        }
    }
}

} // namespace lumat::conv
