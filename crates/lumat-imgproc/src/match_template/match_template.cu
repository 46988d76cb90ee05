// From sums of products to scores, rounding as cpu.rs does. Sums over windows slide: a warp goes
// along a row, and then a thread goes down a column. Memory limits both, whatever the template's
// size.
#include "lumat/image.cuh"
#include "lumat/reduce.cuh"

using namespace lumat;

constexpr int THREADS = 256;

// See cpu.rs.
constexpr f64 FLAT_SPREAD = 0.5;
constexpr f64 FLAT_SHARE = 10.0 / (1 << 23);
constexpr f32 MAX_OVERSHOOT = 1.125f;

// The sum of each channel, and last the sum of the squares of all.
template <class Sum, int CHANNELS> using Sums = Pixel<Sum, CHANNELS + 1>;

template <class Sum, class P> LUMAT_INLINE Sums<Sum, P::CHANNELS> sums_of(P pixel) {
    Sums<Sum, P::CHANNELS> sums{};
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) {
        sums[c] = saturate<Sum>(pixel[c]);
        sums[P::CHANNELS] += sums[c] * sums[c];
    }
    return sums;
}

struct Figures {
    f64 sums[4], squares, spread;
};

// One block. Samples are measured from the first pixel, so that a flat template has no spread.
template <class P>
__global__ void __launch_bounds__(THREADS) measure_template(Image<const P> pattern, f64* result) {
    constexpr int C = P::CHANNELS;
    // The sums of the offsets, and then of the samples' own squares.
    using Totals = Pixel<f64, C + 2>;
    const auto first = sums_of<f64>(pattern.at(0, 0));
    Totals totals{};
    for (int y = threadIdx.x / WARP; y < pattern.height; y += THREADS / WARP) {
#pragma unroll 4
        for (int x = threadIdx.x % WARP; x < pattern.width; x += WARP) {
            const auto own = sums_of<f64>(pattern.at(x, y));
            const auto offsets =
                sums_of<f64>(each_channel<Pixel<f64, C>>([&](int c) { return own[c] - first[c]; }));
            totals = each_channel<Totals>(
                [&](int c) { return totals[c] + (c <= C ? offsets[c % (C + 1)] : own[C]); });
        }
    }
    totals = block_reduce<THREADS>(totals, [](Totals a, Totals b) {
        return each_channel<Totals>([&](int c) { return a[c] + b[c]; });
    });
    if (threadIdx.x > 0) return;
    const f64 count = f64(pattern.width) * pattern.height;
    Figures figures{};
    f64 own_products = 0;
#pragma unroll
    for (int c = 0; c < C; ++c) {
        figures.sums[c] = totals[c] + count * first[c];
        own_products += totals[c] * totals[c];
    }
    figures.squares = totals[C + 1];
    figures.spread = totals[C] - own_products / count;
    *reinterpret_cast<Figures*>(result) = figures;
}

// A warp writes the sums over `width` pixels for a run of places in one row. The result has the
// places of each kind of sum side by side, and those kinds one after another.
template <class P, class Sum>
__global__ void __launch_bounds__(THREADS)
    sum_window_rows(Image<const P> image, Image<Sum> result, int width, int run, int runs) {
    using Window = Sums<Sum, P::CHANNELS>;
    const int lane = threadIdx.x % WARP, places = image.width - width + 1;
    const i64 warp = i64(blockIdx.x) * (THREADS / WARP) + threadIdx.x / WARP;
    if (warp >= i64(runs) * image.height) return;
    const int y = warp / runs, start = warp % runs * run, end = min(start + run, places);
    const P* row = image.row(y);

    // The first window less its last pixel, which enters like any other.
    Window window{};
    for (int x = start + lane; x < start + width - 1; x += WARP) {
        const Window pixel = sums_of<Sum>(row[x]);
        window = each_channel<Window>([&](int c) { return window[c] + pixel[c]; });
    }
    window = each_channel<Window>([&](int c) { return warp_running_sum(window[c]); });
    for (int base = start; base < end; base += WARP) {
        const int x = base + lane;
        const Window entering = x < end ? sums_of<Sum>(row[x + width - 1]) : Window{};
        const Window leaving = x < end && x > start ? sums_of<Sum>(row[x - 1]) : Window{};
#pragma unroll
        for (int c = 0; c <= P::CHANNELS; ++c) {
            const Sum before = __shfl_sync(ALL_LANES, window[c], WARP - 1);
            window[c] = before + warp_running_sum(entering[c] - leaving[c]);
            if (x < end) result.at(c * places + x, y) = window[c];
        }
    }
}

// A thread scores a run of places in one column. Plain correlation has no `row_sums`.
template <class P, class Sum>
__global__ void __launch_bounds__(THREADS)
    score_windows(Image<const f64> products, Image<const Sum> row_sums, const f64* measured,
                  Image<f32> scores, bool subtracts, bool centres, bool is_normed, int height,
                  f64 count, int run, int blocks_across) {
    constexpr int C = P::CHANNELS;
    const int x = blockIdx.x % blocks_across * THREADS + threadIdx.x;
    const int start = blockIdx.x / blocks_across * run, end = min(start + run, scores.height);
    if (x >= scores.width) return;
    using Window = Sums<f64, C>;
    const auto sums_at = [&](int y) {
        if (!row_sums.data) return Window{};
        return each_channel<Window>(
            [&](int c) { return f64(__ldg(&row_sums.at(c * scores.width + x, y))); });
    };
    const Figures pattern = row_sums.data ? *reinterpret_cast<const Figures*>(measured) : Figures{};
    const f64 inverse = 1 / count, pattern_spread = centres ? pattern.spread : pattern.squares;

    Window window{};
#pragma unroll 8
    for (int y = start; y < start + height - 1; ++y) {
        const Window row = sums_at(y);
        window = each_channel<Window>([&](int c) { return window[c] + row[c]; });
    }
#pragma unroll 2
    for (int y = start; y < end; ++y) {
        const Window entering = sums_at(y + height - 1),
                     leaving = y > start ? sums_at(y - 1) : Window{};
        window =
            each_channel<Window>([&](int c) { return window[c] + (entering[c] - leaving[c]); });
        f64 product = __ldg(&products.at(x, y));
        // Rounding gets whole numbers back from spectra, and adding 0 clears the sign of a zero.
        if (!is_float<typename P::Sample>) product = rint(product) + 0.0;
        const f64 squares = window[C];
        f64 own = window[0] * window[0], cross = window[0] * pattern.sums[0];
#pragma unroll
        for (int c = 1; c < C; ++c) {
            own += window[c] * window[c];
            cross += window[c] * pattern.sums[c];
        }
        if (subtracts) {
            product = squares - 2 * product + pattern.squares;
            if (product < 0) product = 0;
        } else if (centres) {
            product = (count * product - cross) * inverse;
        }
        if (is_normed) {
            const f64 spread = centres ? (count * squares - own) * inverse : squares;
            const bool is_flat =
                spread <= 0 || (spread <= FLAT_SPREAD && spread <= FLAT_SHARE * squares);
            const f32 magnitude = sqrtf(f32(product * product / (spread * pattern_spread)));
            product = copysign(f64(magnitude > 1 ? 1 : magnitude), product);
            if (is_flat || pattern_spread == 0 || magnitude >= MAX_OVERSHOOT) product = subtracts;
            if (centres && pattern.spread <= 0) product = 1;
        }
        scores.at(x, y) = f32(product);
    }
}
