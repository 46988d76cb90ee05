// A cascade at several sizes, with a row of blocks for each. A thread takes a window through the
// first stages. Once few of a warp's are left, the warp takes them one by one, with a lane for each
// tree. Scattered loads limit the speed.
#include "scan.cuh"

constexpr int THREADS = 256, FEW = 8;

struct alignas(4) Rect {
    u8 x, y, width, height;
};

struct alignas(16) Node {
    Rect rects[3];
    u32 is_tilted;
    f32 weights[3], threshold;
    u32 children[2];
    int leaves[2];
    u32 subset[8];
};

struct Stage {
    u32 first_tree, end_tree;
    int threshold;
    f32 unit;
};

template <bool IS_LBP> struct Window {
    // The plain sums at its corner. The squares and the tilted sums follow, `plane` apart.
    const u32* sums;
    int pitch, plane;
    f32 scale;

    LUMAT_INLINE u32 at(int x, int y) const { return __ldg(sums + i64(y) * pitch + x); }

    LUMAT_INLINE u32 sum(int x, int y, int width, int height) const {
        return at(x, y) - at(x + width, y) - at(x, y + height) + at(x + width, y + height);
    }

    LUMAT_INLINE f32 sum(Rect rect, bool is_tilted) const {
        const int x = rect.x + 2 * plane, y = rect.y, width = rect.width, height = rect.height;
        if (!is_tilted) return int(sum(rect.x, y, width, height));
        return int(at(x, y) - at(x - height, y + height) - at(x + width, y + width) +
                   at(x + width - height, y + width + height));
    }

    // Sets the scale, and gives whether there is enough contrast.
    LUMAT_INLINE bool measure(int width, int height) {
        if (IS_LBP) return true;
        const f32 area = (width - 2) * (height - 2), plain = int(sum(1, 1, width - 2, height - 2));
        scale = 1 / sqrtf(f32(sum(plane + 1, 1, width - 2, height - 2)) * area - plain * plain);
        return scale * area < 0.1f;
    }

    LUMAT_INLINE bool goes_left(const Node& node) const {
        if constexpr (IS_LBP) {
            constexpr int RING[] = {0, 1, 2, 5, 8, 7, 6, 3};
            const Rect first = node.rects[0];
            const auto cell = [&](int at) {
                return sum(first.x + at % 3 * first.width, first.y + at / 3 * first.height,
                           first.width, first.height);
            };
            u32 code = 0;
#pragma unroll
            for (int bit = 0; bit < 8; ++bit) code = 2 * code + (cell(RING[bit]) >= cell(4));
            return node.subset[code / 32] >> code % 32 & 1;
        } else {
            const auto part = [&](int at) {
                return sum(node.rects[at], node.is_tilted) * node.weights[at];
            };
            f32 value = part(0) + part(1);
            if (node.weights[2] != 0) value += part(2);
            return value * scale < node.threshold;
        }
    }

    // The sum of every `step`th of the stage's trees, from its `first`.
    LUMAT_INLINE int total(const Stage& stage, const u32* roots, const Node* nodes, int first,
                           int step) const {
        int sum = 0;
        for (u32 tree = stage.first_tree + first; tree < stage.end_tree; tree += step) {
            const Node* root = nodes + roots[tree];
            u32 reached = 0;
            do {
                const Node& node = root[reached];
                // Both sides are loaded early, so that nothing waits for the choice.
                const uint4 sides = *reinterpret_cast<const uint4*>(node.children);
                const bool is_left = goes_left(node);
                reached = is_left ? sides.x : sides.y, sum += is_left ? sides.z : sides.w;
            } while (reached);
        }
        return sum;
    }
};

// The sums of the scans from `first_scan` on lie one below another.
template <bool IS_LBP>
__global__ __launch_bounds__(THREADS) void search_windows(
    Image<const u32> sums, const Scan* __restrict__ scans, int first_scan,
    const Stage* __restrict__ stages, int stage_count, const u32* __restrict__ roots,
    const Node* __restrict__ nodes, int width, int height, Key* keys, u32* found) {
    const Scan& scan = scans[first_scan + blockIdx.y];
    const int across = scan.across, step = scan.step, plane = scan.size[0] + 1;
    const Position corner = corner_of<WARP, THREADS / WARP>(blockIdx.x, across);
    const int x = corner.x + lane(), y = corner.y + threadIdx.x / WARP;
    if (y >= scan.down) return;
    int above = 0;
    for (u32 at = lane(); at < blockIdx.y; at += WARP) above += scans[first_scan + at].size[1] + 1;
    const u32* const row = sums.row(warp_sum(above) + y * step);
    const auto window_at = [&](int column) {
        return Window<IS_LBP>{row + column * step, sums.pitch / 4, plane, 1};
    };
    auto own = window_at(min(x, across - 1));
    bool is_alive = own.measure(width, height) && x < across;
    int next = 0, total = 0;
    for (; next < stage_count && __popc(__ballot_sync(ALL_LANES, is_alive)) > FEW; ++next) {
        if (is_alive) total = own.total(stages[next], roots, nodes, 0, 1);
        is_alive &= total >= stages[next].threshold;
    }
    for (u32 left = __ballot_sync(ALL_LANES, is_alive); left; left &= left - 1) {
        const int owner = __ffs(left) - 1;
        auto shared = window_at(corner.x + owner);
        shared.scale = __shfl_sync(ALL_LANES, own.scale, owner);
        for (int index = next; index < stage_count; ++index) {
            const int sum = warp_sum(shared.total(stages[index], roots, nodes, lane(), WARP));
            if (lane() == owner) total = sum, is_alive = sum >= stages[index].threshold;
            if (sum < stages[index].threshold) break;
        }
    }
    // OpenCV skips the window after one that the first stage refuses, and so each other one of a
    // run.
    for (int before = x - 1, is_hit = is_alive; is_hit && before >= 0; --before, is_alive ^= true) {
        auto other = window_at(before);
        if (!other.measure(width, height) ||
            other.total(*stages, roots, nodes, 0, 1) >= stages->threshold)
            break;
    }
    if (is_alive) {
        const f32 score = total * stages[stage_count - 1].unit;
        append(keys, found, Key::of(ordered(score), scan.first + y * across + x));
    }
}
