// Runs claim pixels, and segments are traced from what they win: see the host's module.
//
// To claim, a thread walks along one strip, and instructions limit it. To trace, a thread takes one
// pixel, and the walk along the longest segment limits it.
#include "hough.cuh"

using namespace lumat;

// A claim is a run's votes, above its angle's number and the two low bits of its strip's.
constexpr int VOTE_SHIFT = 14;
// Steps whose loads are in flight together.
constexpr int BATCH = 8;

template <class T> LUMAT_INLINE u32 or_zero(lumat::Image<const T> image, int x, int y) {
    return image.contains(x, y) ? __ldg(&image.at(x, y)) : 0;
}

// Steps outside of which strips `first` to `last` miss a frame, whose rows are steps.
LUMAT_INLINE int2 steps_within(lumat::Image<const u8> frame, int slope, int first, int last) {
    if (slope == 0) return {0, frame.height};
    const f64 per_shift = f64(1 << 30) / slope;
    const f64 a = (-2 - last) * per_shift, b = (frame.width - first) * per_shift;
    const auto held = [&](f64 step) { return int(fmin(fmax(step, 0.0), f64(frame.height))); };
    return {held(fmin(a, b)), held(fmax(a, b) + 1)};
}

__global__ void claim_runs(lumat::Image<const u8> edges, lumat::Image<const u8> turned,
                           const HoughDirection* directions, u32 threshold, int gap,
                           lumat::Image<u32> owners) {
    wait_for_earlier_kernels();
    const HoughDirection direction = directions[blockIdx.y];
    const lumat::Image<const u8> frame = direction.is_steep ? edges : turned;
    const int drift = direction.shift(frame.height - 1);
    const int strip = int(thread_in_grid()) - 1 - max(drift, 0), of_lane_0 = strip - lane();
    if (of_lane_0 >= frame.width - min(drift, 0)) return;

    int first = 0, last = 0;
    u32 votes = 0;
    // The whole warp makes the claim of each lane whose run has ended.
    const auto end_runs = [&](bool has_ended) {
        u32 lanes = __ballot_sync(ALL_LANES, has_ended && votes > threshold);
        for (; lanes; lanes &= lanes - 1) {
            const int owner = __ffs(lanes) - 1, number = of_lane_0 + owner;
            const u32 score = min(__shfl_sync(ALL_LANES, votes, owner), ~0u >> VOTE_SHIFT);
            const u32 claim = score << VOTE_SHIFT | blockIdx.y << 2 | number & 3;
            const int end = __shfl_sync(ALL_LANES, last, owner);
            for (int step = __shfl_sync(ALL_LANES, first, owner) + lane() / 4; step <= end;
                 step += 8) {
                const int across = number + direction.shift(step) + lane() % 4 - 1;
                if (!or_zero(frame, across, step)) continue;
                atomicMax(direction.is_steep ? &owners.at(across, step) : &owners.at(step, across),
                          claim);
            }
        }
        if (has_ended) votes = 0;
    };
    const int2 steps = steps_within(frame, direction.slope, of_lane_0, of_lane_0 + WARP - 1);
    for (int top = steps.x; top < steps.y; top += BATCH) {
        // Two bits for each step.
        u32 hits = 0;
#pragma unroll
        for (int index = 0; index < BATCH; ++index) {
            const int step = top + index, across = strip + direction.shift(step);
            hits |=
                (min(or_zero(frame, across, step), 1u) + min(or_zero(frame, across + 1, step), 1u))
                << 2 * index;
        }
        // Each lane goes from hit to hit.
        while (__any_sync(ALL_LANES, hits)) {
            const int index = (__ffs(hits) - 1) / 2, step = top + index;
            end_runs(hits && step - last - 1 > gap);
            if (!hits) continue;
            if (votes == 0) first = step;
            last = step, votes += hits >> 2 * index & 3;
            hits &= ~(3u << 2 * index);
        }
    }
    end_runs(true);
}

struct Segment {
    // 0 if the pixel is not a segment's first.
    u32 votes;
    int2 first, last;
};

// As the host's `trace`.
LUMAT_INLINE Segment trace(lumat::Image<const u32> owners, const HoughDirection* directions,
                           int gap, int x, int y) {
    const u32 claim = or_zero(owners, x, y);
    if (claim == 0) return {};
    const HoughDirection direction = directions[claim % (1 << VOTE_SHIFT) >> 2];
    const int first = direction.is_steep ? y : x;
    const int steps = direction.is_steep ? owners.height : owners.width;
    const int number = (direction.is_steep ? x : y) - direction.shift(first);
    const int offset = (number - claim) & 3, strip = number - offset;
    const auto point = [&](int step, int offset) {
        const int across = strip + direction.shift(step) + offset;
        return direction.is_steep ? int2{across, step} : int2{step, across};
    };
    const auto claim_at = [&](int step, int offset) {
        const int2 at = point(step, offset);
        return or_zero(owners, at.x, at.y);
    };
    // Calls visit(step, keeps_left, keeps_right) until it says to stop, or there is a gap.
    const auto walk = [&](int step, int stride, auto visit) {
        for (int empty = 0; u32(step) < steps; step += BATCH * stride) {
            u32 left[BATCH], right[BATCH];
#pragma unroll
            for (int index = 0; index < BATCH; ++index) {
                left[index] = claim_at(step + index * stride, 0);
                right[index] = claim_at(step + index * stride, 1);
            }
#pragma unroll
            for (int index = 0; index < BATCH; ++index) {
                empty = left[index] | right[index] ? 0 : empty + 1;
                if (empty > gap) return;
                if (!visit(step + index * stride, left[index] == claim, right[index] == claim))
                    return;
            }
        }
    };
    bool is_first = offset == 0 || (offset == 1 && claim_at(first, 0) != claim);
    if (is_first)
        walk(first - 1, -1, [&](int, bool left, bool right) { return is_first = !(left | right); });
    if (!is_first) return {};
    u32 votes = 0;
    int last = first, first_offset = -1, last_offset = 0;
    walk(first, 1, [&](int step, bool left, bool right) {
        votes += left + right;
        if (left | right) last = step;
        if (left != right) last_offset = right;
        if (left != right && first_offset < 0) first_offset = right;
        return true;
    });
    return {votes, point(first, max(first_offset, 0)), point(last, last_offset)};
}

__global__ void append_segments(lumat::Image<const u32> owners, const HoughDirection* directions,
                                u32 threshold, int gap, f64 length_squared, Key* keys, u32* found) {
    wait_for_earlier_kernels();
    const u32 place = thread_in_grid();
    const Segment segment =
        trace(owners, directions, gap, place % owners.width, place / owners.width);
    const i64 across = segment.last.x - segment.first.x, down = segment.last.y - segment.first.y;
    if (segment.votes > threshold && across * across + down * down >= length_squared) {
        append(keys, found, Key::of(segment.votes, ~place));
    }
}

__global__ void write_segments(const Key* keys, const u32* found, u32 capacity, f64* rows,
                               int* count, lumat::Image<const u32> owners,
                               const HoughDirection* directions, int gap) {
    wait_for_earlier_kernels();
    write_records<4>(keys, found, capacity, rows, count, [&](Key key, f64* row) {
        const u32 place = ~key.place();
        const Segment segment =
            trace(owners, directions, gap, place % owners.width, place / owners.width);
        row[0] = segment.first.x, row[1] = segment.first.y;
        row[2] = segment.last.x, row[3] = segment.last.y;
    });
}
