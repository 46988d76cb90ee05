// The cheapest disparity of each left and each right pixel of half a row.
//
// A key is a total cost above its disparity, so the least key wins, and of equal costs the least
// disparity.
#pragma once

#include "sgm_path.cuh"

namespace lumat::sgm {

// More than any total. It stands for disparities that do not compete.
constexpr u32 HIDDEN = 0x7800;

// As the host's `Judging`.
struct Judging {
    f32 uniqueness;
    int is_subpixel, rates_confidence;
};

// A right pixel meets one disparity in each step, so its best key so far moves along the lanes.
template <class V, int DIRECTION> struct RightWinners {
    static constexpr int ENTRY = DIRECTION > 0 ? 0 : V::PER_LANE - 1,
                         EXIT = V::PER_LANE - 1 - ENTRY;

    u32 best[V::PER_LANE];

    LUMAT_INLINE RightWinners() { UNROLL for (int k = 0; k < V::PER_LANE; ++k) best[k] = ~0u; }

    // `finished` gets the key that leaves the warp.
    LUMAT_INLINE void step(const u32 (&keys)[V::PER_LANE], bool is_inside, u32& finished) {
        UNROLL for (int k = 0; k < V::PER_LANE; ++k) {
            if (is_inside) best[k] = ::min(best[k], keys[k]);
        }
        const u32 arriving = __shfl_sync(ALL_LANES, best[EXIT], lane() - DIRECTION);
        UNROLL for (int k = EXIT; k != ENTRY; k -= DIRECTION) best[k] = best[k - DIRECTION];
        const bool wraps = lane() == (DIRECTION > 0 ? 0 : WARP - 1);
        if (wraps) finished = arriving;
        best[ENTRY] = wraps ? ~0u : arriving;
    }

    LUMAT_INLINE void flush(const Lane<V>& lane, u32* keys_at_x) const {
        UNROLL for (int k = 0; k < V::PER_LANE; ++k) {
            atomicMin(keys_at_x - lane.disparity(k), best[k]);
        }
    }
};

// A chunk's costs in shared memory, where a team of lanes judges each pixel's winner.
template <class V> struct ChunkTotals {
    static constexpr int REGS = V::REGS, TEAM = WARP / V::ROW_CHUNK;

    // Padded against bank conflicts.
    alignas(16) u32 totals[V::ROW_CHUNK][WARP * REGS + 4 * TEAM];
    u32 finished_right[V::ROW_CHUNK];

    LUMAT_INLINE typename V::Costs& share(int t) { return ((typename V::Costs*)totals[t])[lane()]; }

    LUMAT_INLINE u16& at(int t, u32 d) {
        return ((u16*)totals[t])[d / V::PER_LANE * V::PER_LANE + d % REGS * 2 + d / REGS % 2];
    }

    // For the pixel of this lane's team, whose least key is given: its confidence above its
    // disparity in sixteenths, or above AMBIGUOUS.
    LUMAT_INLINE u32 judge(u32 key, int disparities, const Judging& judging) {
        const int t = lane() / TEAM, winner = key & 0xffff, total = key >> 16;
        u16& below = at(t, ::max(winner - 1, 0));
        u16& above = at(t, ::min(winner + 1, disparities - 1));
        const int slope = below - above, curvature = below + above - 2 * total;
        __syncwarp();
        if (lane() % TEAM == 0) below = at(t, winner) = above = HIDDEN;
        __syncwarp();
        u32 rivals = HIDDEN * BOTH;
        UNROLL for (int i = 0; i < WARP * REGS / 4 / TEAM; ++i) {
            const uint4 some = ((const uint4*)totals[t])[i * TEAM + lane() % TEAM];
            rivals = lesser(lesser(rivals, some.x, some.y), some.z, some.w);
        }
        UNROLL for (int distance = 1; distance < TEAM; distance *= 2) {
            rivals = lesser(rivals, __shfl_xor_sync(ALL_LANES, rivals, distance));
        }
        __syncwarp();
        const u32 best = total - V::PATHS * BIAS;
        const u32 rival = (lesser_half_in_both(rivals) & 0xffff) - V::PATHS * BIAS;
        const bool is_alone = rival == HIDDEN - V::PATHS * BIAS;

        u32 result = 16 * winner;
        if (judging.is_subpixel && winner > 0 && winner < disparities - 1) {
            // The parabola's vertex, to the nearest sixteenth. It lies within 8 of them.
            result += u32(16 * slope + 17 * curvature) / u32(2 * curvature) - 8;
        }
        if (!is_alone && rival * judging.uniqueness < best) result = AMBIGUOUS;
        if (!judging.rates_confidence) return result;
        return join(result, is_alone ? FULL_CONFIDENCE
                                     : (rival - best) * FULL_CONFIDENCE / ::max(rival, 1u));
    }
};

// Both warps of a block pass here once for each chunk, from different code. The chunks alternate
// between two buffers.
LUMAT_INLINE void hand_over() { asm volatile("barrier.sync 0;" ::: "memory"); }

template <class V, int DIRECTION>
LUMAT_INLINE void pick_winners(int y, const Geometry& g, const Judging& judging,
                               const typename V::Cell* __restrict__ volumes,
                               ChunkTotals<V>* buffers, u32* __restrict__ left_winners,
                               u32* __restrict__ right_keys) {
    constexpr int N = V::ROW_CHUNK, TEAM = ChunkTotals<V>::TEAM;
    const Lane<V> lane(g);
    const Half half(g.row_chunks, DIRECTION, true);
    left_winners += y * g.pitch;
    right_keys += y * g.pitch;

    typename V::Cell stored[V::VOLUMES][N];
    const auto fetch = [&](int chunk) {
        const auto first = volumes + u64(y * volume_pitch<V>(g) + chunk * N) * lane.used;
        UNROLL for (int axis = 0; axis < V::VOLUMES; ++axis) {
            const auto cells = first + axis * volume_cells(g, lane);
            UNROLL for (int t = 0; t < N; ++t) {
                stored[axis][t] = lane.load(cells, place<N>(0, t, DIRECTION));
            }
        }
    };

    RightWinners<V, DIRECTION> right_winners;
    if (half.first != half.end) fetch(half.first);
    for (int index = half.first; index != half.end; index += DIRECTION) {
        hand_over();
        ChunkTotals<V>& shared = buffers[index & 1];
        typename V::Costs total[N];
        UNROLL for (int t = 0; t < N; ++t) {
            total[t] = shared.share(t);
            UNROLL for (int axis = 0; axis < V::VOLUMES; ++axis) {
                total[t] = total[t] + lane.unpack(stored[axis][t]);
            }
            UNROLL for (int j = 0; j < V::REGS; ++j) {
                total[t][j] = select(lane.real(j), total[t][j], HIDDEN * BOTH);
            }
            shared.share(t) = total[t];
        }
        if (index + DIRECTION != half.end) fetch(index + DIRECTION);

        u32 team_key;
        UNROLL for (int t = 0; t < N; ++t) {
            u32 keys[V::PER_LANE], least = ~0u;
            UNROLL for (int j = 0; j < V::REGS; ++j) {
                keys[j] = join(lane.disparity(j), total[t][j]);
                keys[j + V::REGS] = total[t][j] & 0xffff0000 | lane.disparity(j + V::REGS);
                least = ::min(least, ::min(keys[j], keys[j + V::REGS]));
            }
            least = warp_min(least);
            if (t == 0 || lane.index / TEAM == t) team_key = least;
            const bool is_inside = place<N>(index, t, DIRECTION) < g.width;
            right_winners.step(keys, is_inside, shared.finished_right[t]);
        }
        __syncwarp();
        const int t = lane.index / TEAM, x = place<N>(index, t, DIRECTION);
        const u32 winner = shared.judge(team_key, lane.disparities, judging);
        if (lane.index % TEAM == 0) {
            left_winners[x] = winner;
            atomicMin(right_keys + x - (DIRECTION > 0 ? V::SPAN - 1 : 0), shared.finished_right[t]);
        }
    }
    right_winners.flush(lane, right_keys + place<N>(half.end, 0, DIRECTION));
}

} // namespace lumat::sgm
