// RANSAC, in the steps of cpu.rs. A warp tries one guess at a time, and one warp refines the best.
#include "vision.cuh"

constexpr int STEPS = 12, UNKNOWNS = 8;
constexpr f64 WORTH = 256;

struct Match {
    f64 x1, y1, x2, y2;
};

struct Matches {
    Image<const f64> rows;
    Columns<4> columns;
    int count;

    LUMAT_INLINE Match operator[](int index) const {
        const f64* row = rows.row(index);
        return {row[columns.at[0]], row[columns.at[1]], row[columns.at[2]], row[columns.at[3]]};
    }
};

struct Homography {
    f64 at[9];

    // Gives the squared error, and leaves the inverse of w and the place that the match goes to.
    LUMAT_INLINE f64 error(const Match& match, f64& scale, f64& x, f64& y) const {
        scale = 1 / (at[6] * match.x1 + at[7] * match.y1 + at[8]);
        x = (at[0] * match.x1 + at[1] * match.y1 + at[2]) * scale;
        y = (at[3] * match.x1 + at[4] * match.y1 + at[5]) * scale;
        return (x - match.x2) * (x - match.x2) + (y - match.y2) * (y - match.y2);
    }

    LUMAT_INLINE f64 error(const Match& match) const {
        f64 scale, x, y;
        return error(match, scale, x, y);
    }

    // Each inlier is worth more, the nearer it is.
    LUMAT_INLINE u32 worth(const Matches& matches, f64 reach) const {
        u64 sum = 0;
        for (int index = lane(); index < matches.count; index += WARP) {
            const f64 square = error(matches[index]);
            if (square <= reach) sum += 1 + u32((reach - square) * (WORTH / reach));
        }
        return min(warp_sum(sum), 0xffffffffull);
    }
};

LUMAT_INLINE u64 scrambled(u64 bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

LUMAT_INLINE bool guess(const Matches& matches, u32 seed, u32 number, Homography& homography) {
    Match four[4];
    for (int k = 0; k < 4; ++k) {
        const u64 bits = scrambled(u64(seed) << 32 | 4 * number + k + 1);
        four[k] = matches[matches.count == 4 ? k : (bits >> 32) * matches.count >> 32];
    }
    homography = {};
    f64 turn = 0;
    for (int k = 0; k < 3; ++k) {
        const Match &own = four[k], &a = four[(k + 1) % 3], &b = four[(k + 2) % 3], &last = four[3];
        const f64 side[] = {a.y1 - b.y1, b.x1 - a.x1, a.x1 * b.y1 - b.x1 * a.y1};
        const auto before = [&](const Match& to) {
            return (b.x1 - a.x1) * (to.y1 - a.y1) - (b.y1 - a.y1) * (to.x1 - a.x1);
        };
        const auto after = [&](const Match& to) {
            return (b.x2 - a.x2) * (to.y2 - a.y2) - (b.y2 - a.y2) * (to.x2 - a.x2);
        };
        if (k == 0) turn = before(own) * after(own);
        if (!(before(last) * after(last) * turn > 0)) return false;
        const f64 weight = after(last) / before(last), target[] = {own.x2, own.y2, 1};
        for (int at = 0; at < 9; ++at) homography.at[at] += weight * target[at / 3] * side[at % 3];
    }
    const f64 last = homography.at[8];
    for (f64& number : homography.at) number /= last;
    return true;
}

__global__ void try_guesses(Image<const f64> rows, const int* found, Columns<4> columns, f64 reach,
                            u32 seed, u32 guesses, Key* best) {
    const Matches matches = {rows, columns, rows_in_use(rows, found)};
    if (matches.count < 4) return;
    for (u32 number = thread_in_grid() / WARP; number < guesses;
         number += threads_in_grid() / WARP) {
        Homography homography;
        if (!guess(matches, seed, number, homography)) continue;
        const u32 worth = homography.worth(matches, reach);
        if (lane() == 0 && worth > 0) atomicMax(&best->bits, Key::of(worth, number).bits);
    }
}

// One Gauss-Newton step on the matches within `reach`.
LUMAT_INLINE Homography stepped(Homography homography, const Matches& matches, f64 reach) {
    f64 sums[UNKNOWNS][UNKNOWNS + 1] = {};
    for (int index = lane(); index < matches.count; index += WARP) {
        const Match match = matches[index];
        f64 scale, x, y;
        if (!(homography.error(match, scale, x, y) <= reach)) continue;
        const f64 u = match.x1 * scale, v = match.y1 * scale;
        const f64 across[] = {u, v, scale, 0, 0, 0, -x * u, -x * v, match.x2 - x};
        const f64 down[] = {0, 0, 0, u, v, scale, -y * u, -y * v, match.y2 - y};
#pragma unroll
        for (int i = 0; i < UNKNOWNS; ++i) {
#pragma unroll
            for (int j = i; j <= UNKNOWNS; ++j)
                sums[i][j] += across[i] * across[j] + down[i] * down[j];
        }
    }
#pragma unroll
    for (int i = 0; i < UNKNOWNS; ++i) {
#pragma unroll
        for (int j = i; j <= UNKNOWNS; ++j) sums[i][j] = warp_sum(sums[i][j]);
    }
#pragma unroll
    for (int i = 0; i < UNKNOWNS; ++i) {
#pragma unroll
        for (int below = i + 1; below < UNKNOWNS; ++below) {
            const f64 factor = sums[i][below] / sums[i][i];
#pragma unroll
            for (int j = below; j <= UNKNOWNS; ++j) sums[below][j] -= factor * sums[i][j];
        }
    }
#pragma unroll
    for (int i = UNKNOWNS - 1; i >= 0; --i) {
        const f64 step = sums[i][UNKNOWNS] / sums[i][i];
#pragma unroll
        for (int above = 0; above < i; ++above) sums[above][UNKNOWNS] -= sums[above][i] * step;
        homography.at[i] += step;
    }
    return homography;
}

__global__ __launch_bounds__(WARP) void refine_best(Image<const f64> rows, const int* found,
                                                    Columns<4> columns, f64 reach, u32 seed,
                                                    const Key* best, f64* matrix,
                                                    Image<f64> inliers, int* count) {
    const Matches matches = {rows, columns, rows_in_use(rows, found)};
    Homography homography;
    for (f64& number : homography.at) number = __longlong_as_double(0x7ff8ll << 48);
    if (best->bits) {
        guess(matches, seed, best->place(), homography);
        u32 worth = best->score();
        for (int step = 0; step < STEPS; ++step) {
            const Homography next = stepped(homography, matches, reach);
            const u32 next_worth = next.worth(matches, reach);
            if (next_worth < worth) break;
            homography = next;
            if (next_worth == worth) break;
            worth = next_worth;
        }
    }
    int length = 0;
    for (int first = 0; first < matches.count; first += WARP) {
        const int index = first + lane();
        const Match match = matches[min(index, matches.count - 1)];
        const bool is_inlier = index < matches.count && homography.error(match) <= reach;
        const int place = place_in_list<int>(is_inlier, length);
        if (!is_inlier) continue;
        f64* row = inliers.row(place);
        row[0] = match.x1, row[1] = match.y1, row[2] = match.x2, row[3] = match.y2, row[4] = index;
    }
    if (lane() > 0) return;
    *count = length;
    for (int at = 0; at < 9; ++at) matrix[at] = homography.at[at];
}
