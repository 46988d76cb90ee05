// Flow as colours, in the steps of mod.rs, with a thread for each pixel.
#include "flow.cuh"
#include "lumat/reduce.cuh"

constexpr int THREADS = 256;
constexpr f32 HUES_IN_DEGREE = 0.15f, LEAST_NORMAL = 1.17549435e-38f;

LUMAT_INLINE f32 length(Flow flow) { return sqrtf(flow[0] * flow[0] + flow[1] * flow[1]); }

// Floats above 0 have the order of their bits.
__global__ void longest_flow(Image<const Flow> flow, u32* longest) {
    f32 most = 0;
    for (int y = blockIdx.x; y < flow.height; y += gridDim.x) {
        for (int x = threadIdx.x; x < flow.width; x += THREADS) {
            if (is_known(flow.at(x, y))) most = fmaxf(most, length(flow.at(x, y)));
        }
    }
    most = block_reduce<THREADS>(most, [](f32 a, f32 b) { return fmaxf(a, b); });
    if (threadIdx.x == 0) atomicMax(longest, __float_as_uint(most));
}

// One of `longest` and `given` is 0.
__global__ void paint_flow(Image<const Flow> flows, const f32* longest, f32 given,
                           Image<Pixel<u8, 3>> target) {
    const auto [x, y] = thread_position();
    if (!flows.contains(x, y)) return;
    const Flow flow = flows.at(x, y);
    const f32 hue = degrees(flow[0], flow[1]) * HUES_IN_DEGREE;
    const f32 share = length(flow) / fmaxf(*longest + given, LEAST_NORMAL);
    const auto shade = [&](f32 pure) {
        pure = __saturatef(pure);
        const f32 level = share <= 1 ? 1 - share * (1 - pure) : pure * 0.75f;
        return is_known(flow) ? saturate<u8>(level * 255) : u8(0);
    };
    target.at(x, y) = {shade(fmaxf((21 - hue) * (1.f / 6), (hue - 36) * (1.f / 13))),
                       shade(fminf(hue * (1.f / 15), (36 - hue) * (1.f / 11))),
                       shade(fminf((hue - 21) * 0.25f, (55 - hue) * (1.f / 6)))};
}
