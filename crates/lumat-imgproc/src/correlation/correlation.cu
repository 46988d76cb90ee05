// Direct correlation. A thread sums for ROWS places that lie one above another: it walks down each
// column of the kernel with those rows' samples in registers, so a sample and a tap that are loaded
// once serve ROWS products. A block is WARPS warps, one above another. Multiplications limit the
// kernel for bytes, and loads the other.
#include "lumat/image.cuh"
#include "lumat/reduce.cuh"

using namespace lumat;

constexpr int ROWS = 8;
constexpr int WARPS = 4;

// The sample at (x, y) of `image` as it is turned, or zero outside it.
template <class T> LUMAT_INLINE T sample_or_zero(Image<const T> image, int x, int y, bool flipped) {
    if (!image.contains(x, y)) return T{};
    return flipped ? image.at(image.width - 1 - x, image.height - 1 - y) : image.at(x, y);
}

LUMAT_INLINE u32 four_bytes(Image<const u8> image, int x, int y, bool flipped) {
    u32 word = 0;
#pragma unroll
    for (int index = 0; index < 4; ++index) {
        word |= u32(sample_or_zero(image, x + index, y, flipped)) << 8 * index;
    }
    return word;
}

// Exact sums of bytes, four products to an instruction. A thread has four neighbouring places,
// which share the words of the image because each has its own copy of the kernel, moved along by
// STEP more bytes. The kernel and the image under it pass through shared memory in chunks.
template <class F, int STEP>
__global__ void __launch_bounds__(WARPS* WARP)
    correlate_bytes(Image<const u8> image, Image<const u8> kernel, Image<F> target, bool flipped,
                    int tiles_across) {
    constexpr int CHUNK_WORDS = 12, CHUNK_ROWS = 32;
    constexpr int PATCH_WORDS = WARP * STEP + CHUNK_WORDS, PATCH_ROWS = WARPS * ROWS + CHUNK_ROWS;
    __shared__ uint4 taps[CHUNK_WORDS][CHUNK_ROWS];
    __shared__ u32 patch[PATCH_ROWS][PATCH_WORDS];

    const int lane = threadIdx.x, warp = threadIdx.y, thread = warp * WARP + lane;
    const int left = blockIdx.x % tiles_across * 4 * WARP;
    const int top = blockIdx.x / tiles_across * WARPS * ROWS;
    const int kernel_words = (kernel.width + 3 * STEP + 3) / 4;
    int sums[ROWS][4] = {};

    for (int first_row = 0; first_row < kernel.height; first_row += CHUNK_ROWS) {
        const int rows = min(CHUNK_ROWS, (kernel.height - first_row + ROWS - 1) / ROWS * ROWS);
        for (int first_word = 0; first_word < kernel_words; first_word += CHUNK_WORDS) {
            const int words = min(CHUNK_WORDS, kernel_words - first_word);
            __syncthreads();
            for (int index = thread; index < CHUNK_ROWS * CHUNK_WORDS; index += WARPS * WARP) {
                const int word = index % CHUNK_WORDS, row = index / CHUNK_WORDS;
                const auto moved = [&](int place) {
                    const int x = 4 * (first_word + word) - place * STEP;
                    return four_bytes(kernel, x, first_row + row, flipped);
                };
                taps[word][row] = {moved(0), moved(1), moved(2), moved(3)};
            }
#pragma unroll 4
            for (int index = thread; index < (WARPS * ROWS + rows) * PATCH_WORDS;
                 index += WARPS * WARP) {
                const int word = index % PATCH_WORDS, row = index / PATCH_WORDS;
                const int x = left * STEP + 4 * (first_word + word);
                patch[row][word] = four_bytes(image, x, top + first_row + row, false);
            }
            __syncthreads();

            for (int word = 0; word < words; ++word) {
                const u32* column = &patch[warp * ROWS][lane * STEP + word];
                u32 window[ROWS];
#pragma unroll
                for (int row = 0; row < ROWS - 1; ++row) window[row] = column[row * PATCH_WORDS];
                for (int base = 0; base < rows; base += ROWS) {
#pragma unroll
                    for (int row = 0; row < ROWS; ++row) {
                        window[(row + ROWS - 1) % ROWS] =
                            column[(base + row + ROWS - 1) * PATCH_WORDS];
                        const uint4 tap = taps[word][base + row];
                        const u32 of_place[4] = {tap.x, tap.y, tap.z, tap.w};
#pragma unroll
                        for (int index = 0; index < 4 * ROWS; ++index) {
                            int& sum = sums[index / 4][index % 4];
                            sum = dot_of_four<u8>(window[(row + index / 4) % ROWS],
                                                  of_place[index % 4], sum);
                        }
                    }
                }
            }
        }
    }

    // Through shared memory, so that a warp's stores lie side by side.
    __syncthreads();
    int* exchange = reinterpret_cast<int*>(taps) + warp * 4 * WARP;
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        reinterpret_cast<int4*>(exchange)[lane] = {sums[row][0], sums[row][1], sums[row][2],
                                                   sums[row][3]};
        __syncwarp();
#pragma unroll
        for (int index = lane; index < lane + 4 * WARP; index += WARP) {
            const int x = left + index, y = top + warp * ROWS + row;
            if (target.contains(x, y)) target.at(x, y) = F(u32(exchange[index]));
        }
        __syncwarp();
    }
}

template <class T, class Tap, class F>
__global__ void __launch_bounds__(WARPS* WARP)
    correlate_directly(Image<const T> image, Image<const Tap> kernel, Image<F> target, int step,
                       int dilation, bool flipped, int tiles_across) {
    const int x = blockIdx.x % tiles_across * WARP + threadIdx.x;
    const int top = (blockIdx.x / tiles_across * WARPS + threadIdx.y) * ROWS;
    if (!target.contains(x, top)) return;
    F sums[ROWS] = {};

    for (int column = 0; column < kernel.width; ++column) {
        const auto sample = [&](int row) {
            const int y = min(top + row, image.height - 1);
            return saturate<F>(image.at(x * step + column * dilation, y));
        };
        F window[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS - 1; ++row) window[row] = sample(row);
        for (int base = 0; base < kernel.height; base += ROWS) {
            // All loads come first, so that they wait together.
            F entering[ROWS], taps[ROWS];
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                entering[row] = sample(base + row + ROWS - 1);
                taps[row] = saturate<F>(sample_or_zero(kernel, column, base + row, flipped));
            }
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                if (base + row == kernel.height) break;
                window[(row + ROWS - 1) % ROWS] = entering[row];
#pragma unroll
                for (int place = 0; place < ROWS; ++place) {
                    sums[place] = fma(window[(row + place) % ROWS], taps[row], sums[place]);
                }
            }
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        if (top + row < target.height) target.at(x, top + row) = sums[row];
    }
}

// Moves samples into or out of a padded image: every `step`th is taken, and they land `dilation`
// apart, with zeros between and around them. A thread writes one.
template <class T, class F>
__global__ void lay_out_samples(Image<const T> source, Image<F> target, int step, int dilation,
                                bool flipped) {
    const auto [x, y] = thread_position();
    if (!target.contains(x, y)) return;
    const int from = dilation == 1 ? x * step : x % dilation == 0 ? x / dilation : -1;
    target.at(x, y) = saturate<F>(sample_or_zero(source, from, y, flipped));
}
