// Mixtures of Gaussians. A thread holds one pixel's modes in registers, best first.
//
// The model's traffic limits the speed, so only the modes in use are read, and only the shapes that
// changed are written.
#include "lumat/image.cuh"
#include "lumat/rows.cuh"

using namespace lumat;

constexpr u32 FOREGROUND = 255;
constexpr f32 EPSILON = 1.1920929e-7f;
constexpr f32 FIRST_MOG_WEIGHT = 0.05f;

struct Rules {
    u32 modes;
    f32 rate, ratio, threshold, fit_threshold, first_variance, min_variance, max_variance;
    f32 complexity, shadow_threshold;
    u32 shadow_value;
};

template <int C, bool IS_MOG2> struct Shape;

template <int C> struct alignas(4 * C + 4) Shape<C, true> {
    f32 mean[C], variance;

    LUMAT_INLINE f32 spread() const { return variance; }
};

template <int C> struct alignas(16) Shape<C, false> {
    f32 mean[C], variances[C];
    // What the modes are ordered by.
    f32 rank;

    LUMAT_INLINE f32 spread() const {
        f32 sum = variances[0];
        for (int c = 1; c < C; ++c) sum += variances[c];
        return sum;
    }
};

// One pixel's model. A row has a run of shapes for each mode, then of weights, and then the counts.
template <int C, bool IS_MOG2, int MODES> struct Cell {
    using Mode = Shape<C, IS_MOG2>;
    Mode shapes[MODES];
    f32 weights[MODES];
    int count;
    u32 changed = 0;
    Mode* stored_shapes;
    f32* stored_weights;
    u8* stored_count;
    int stride;

    // The row has `stored` modes, of which the first MODES are held.
    LUMAT_INLINE Cell(const f32* row, int x, int width, int stored = MODES)
        : stride((width + 31) & ~31) {
        Mode* first = (Mode*)row;
        f32* first_weight = (f32*)(first + stored * stride);
        stored_shapes = first + x, stored_weights = first_weight + x;
        stored_count = (u8*)(first_weight + stored * stride) + x;
        count = *stored_count;
#pragma unroll
        for (int m = 0; m < MODES; ++m) {
            // The first mode does not wait for the count.
            const bool is_read = m == 0 || m < count;
            weights[m] = is_read ? stored_weights[m * stride] : 0;
            shapes[m] = is_read ? stored_shapes[m * stride] : Mode{};
        }
    }

    LUMAT_INLINE void store() const {
        int used = 0;
#pragma unroll
        for (int m = 0; m < MODES; ++m) {
            if (weights[m] > 0) used = m + 1;
            if (m < count || weights[m] > 0) stored_weights[m * stride] = weights[m];
            if (changed >> m & 1) stored_shapes[m * stride] = shapes[m];
        }
        if (used != count) *stored_count = used;
    }

    // Moves the mode at `place` ahead while `passes(m)` says that mode m belongs before m - 1.
    template <class Passes> LUMAT_INLINE int promote(int place, Passes passes) {
#pragma unroll
        for (int m = MODES - 1; m > 0; --m) {
            if (m != place || !passes(m)) continue;
            const Mode shape = shapes[m];
            const f32 weight = weights[m];
            shapes[m] = shapes[m - 1], weights[m] = weights[m - 1];
            shapes[m - 1] = shape, weights[m - 1] = weight;
            changed |= 1 << --place;
        }
        return place;
    }

    LUMAT_INLINE f32 distance(int m, const f32* color, f32* differences) const {
        f32 sum = 0;
#pragma unroll
        for (int c = 0; c < C; ++c) {
            differences[c] = color[c] - shapes[m].mean[c];
            sum += differences[c] * differences[c];
        }
        return sum;
    }

    // Whether the colour is a darker form of some mode of the background.
    LUMAT_INLINE bool is_shadow(const f32* color, const Rules& rules) const {
        f32 total = 0;
#pragma unroll
        for (int m = 0; m < MODES; ++m) {
            f32 along = 0, length = 0;
#pragma unroll
            for (int c = 0; c < C; ++c) {
                along += color[c] * shapes[m].mean[c];
                length += shapes[m].mean[c] * shapes[m].mean[c];
            }
            if (!(weights[m] > 0 && length > 0)) return false;
            if (along <= length && along >= rules.shadow_threshold * length) {
                const f32 share = along / length;
                f32 sum = 0;
#pragma unroll
                for (int c = 0; c < C; ++c) {
                    const f32 difference = share * shapes[m].mean[c] - color[c];
                    sum += difference * difference;
                }
                if (sum < rules.threshold * shapes[m].spread() * share * share) return true;
            }
            total += weights[m];
            if (total > rules.ratio) return false;
        }
        return false;
    }
};

// Each `learn` gives whether the colour is background.
template <int C, int MODES>
LUMAT_INLINE bool learn(Cell<C, true, MODES>& cell, const f32* color, const Rules& rules) {
    const f32 rate = rules.rate, keep = 1 - rate, least = rate * rules.complexity;
    bool is_background = false;
    int place = -1, used = 0;
    f32 total = 0;
#pragma unroll
    for (int m = 0; m < MODES; ++m) {
        if (!(cell.weights[m] > 0)) break;
        f32 weight = keep * cell.weights[m] - least, differences[C];
        auto& shape = cell.shapes[m];
        if (place < 0) {
            const f32 distance = cell.distance(m, color, differences), variance = shape.variance;
            is_background |= total < rules.ratio && distance < rules.threshold * variance;
            if (distance < rules.fit_threshold * variance) {
                place = m, weight += rate;
                const f32 step = rate / weight;
#pragma unroll
                for (int c = 0; c < C; ++c) shape.mean[c] += step * differences[c];
                const f32 moved = variance + step * (distance - variance);
                shape.variance = fminf(fmaxf(moved, rules.min_variance), rules.max_variance);
            }
        }
        if (weight < least) weight = 0;
        cell.weights[m] = weight, total += weight, used += weight > 0;
    }
    const f32 scale = total > EPSILON ? 1 / total : 0;
    const bool is_new = place < 0 && rate > 0;
    if (is_new) place = min(used, MODES - 1);
#pragma unroll
    for (int m = 0; m < MODES; ++m) {
        cell.weights[m] *= scale;
        if (is_new) cell.weights[m] = m != place ? cell.weights[m] * keep : m == 0 ? 1 : rate;
        if (is_new && m == place) {
#pragma unroll
            for (int c = 0; c < C; ++c) cell.shapes[m].mean[c] = color[c];
            cell.shapes[m].variance = rules.first_variance;
        }
    }
    if (place >= 0) cell.changed = 1 << place;
    cell.promote(place, [&](int m) { return cell.weights[m] >= cell.weights[m - 1]; });
    return is_background;
}

template <int C, int MODES>
LUMAT_INLINE bool learn(Cell<C, false, MODES>& cell, const f32* color, const Rules& rules) {
    const f32 rate = rules.rate;
    int place = -1;
    bool fits = false;
    f32 total = 0;
#pragma unroll
    for (int m = 0; m < MODES; ++m) {
        if (place >= 0) break;
        const f32 weight = cell.weights[m];
        auto& shape = cell.shapes[m];
        f32 differences[C];
        const f32 distance = cell.distance(m, color, differences);
        fits = weight >= EPSILON && distance < rules.threshold * shape.spread();
        if (!fits && weight >= EPSILON && m < MODES - 1) {
            total += weight;
            continue;
        }
        place = m;
        if (!(rate > 0)) break;
#pragma unroll
        for (int c = 0; c < C; ++c) {
            const f32 variance = shape.variances[c], square = differences[c] * differences[c];
            const f32 moved = fmaxf(variance + rate * (square - variance), rules.min_variance);
            shape.mean[c] = fits ? shape.mean[c] + rate * differences[c] : color[c];
            shape.variances[c] = fits ? moved : rules.first_variance;
        }
        cell.weights[m] = fits ? weight + rate * (1 - weight) : FIRST_MOG_WEIGHT;
        shape.rank = (fits ? weight : FIRST_MOG_WEIGHT) / sqrtf(shape.spread());
    }
    if (!(rate > 0)) return fits && total <= rules.ratio;

    const auto passes = [&](int m) { return cell.shapes[m].rank > cell.shapes[m - 1].rank; };
    const int promoted = fits ? cell.promote(place, passes) : place;
#pragma unroll
    for (int m = 0; m < MODES; ++m) total += m >= place ? cell.weights[m] : 0;
    const f32 scale = 1 / total;
    f32 ahead = 0;
#pragma unroll
    for (int m = 0; m < MODES; ++m) {
        cell.changed |= (cell.weights[m] > 0) << m;
        cell.weights[m] *= scale, cell.shapes[m].rank *= scale;
        ahead += m < promoted ? cell.weights[m] : 0;
    }
    return ahead <= rules.ratio;
}

template <int C, bool IS_MOG2, int HELD>
LUMAT_INLINE u8 label(Cell<C, IS_MOG2, HELD>& cell, const f32* color, const Rules& rules) {
    const bool is_background = learn(cell, color, rules);
    cell.store();
    if (is_background) return 0;
    return rules.shadow_value != FOREGROUND && cell.is_shadow(color, rules) ? rules.shadow_value
                                                                            : FOREGROUND;
}

template <class P, bool IS_MOG2, int MODES>
__global__ __launch_bounds__(256, IS_MOG2&& MODES <= 5 ? 4 : 2) void update_mixture(
    Image<const P> frame, Image<f32> state, Rules rules, bool goes_up, Image<u8> mask) {
    constexpr int C = P::CHANNELS < 3 ? 1 : 3;
    wait_for_earlier_kernels();
    auto [x, y] = thread_position();
    if (!mask.contains(x, y)) return;
    if (goes_up) y = mask.height - 1 - y;
    f32 color[C];
#pragma unroll
    for (int c = 0; c < C; ++c) color[c] = to_f32(frame.at(x, y)[c]);
    // Most pixels have a mode or two, and those spare the steps of the others.
    constexpr int FEW = MODES < 3 ? MODES : 3;
    Cell<C, IS_MOG2, FEW> few(state.row(y), x, mask.width, MODES);
    if (FEW == MODES || __all_sync(__activemask(), few.count < FEW)) {
        mask.at(x, y) = label(few, color, rules);
    } else {
        Cell<C, IS_MOG2, MODES> all(state.row(y), x, mask.width);
        mask.at(x, y) = label(all, color, rules);
    }
}

template <class P, bool IS_MOG2, int MODES>
__global__ void picture_of_mixture(Image<const f32> state, f32 ratio, Image<P> picture) {
    const auto [x, y] = thread_position();
    if (!picture.contains(x, y)) return;
    const Cell<P::CHANNELS, IS_MOG2, MODES> cell(state.row(y), x, picture.width);
    P sum = {};
    f32 total = 0;
#pragma unroll
    for (int m = 0; m < MODES; ++m) {
        if (!(cell.weights[m] > 0) || total > ratio) break;
        for (int c = 0; c < P::CHANNELS; ++c) sum[c] += cell.weights[m] * cell.shapes[m].mean[c];
        total += cell.weights[m];
    }
    picture.at(x, y) = each_channel<P>([&](int c) { return total > 0 ? sum[c] / total : 0; });
}
