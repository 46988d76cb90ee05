// A frame between two others, in the steps of cpu.rs, with a thread for each pixel.
#include "flow.cuh"
#include "lumat/lists.cuh"

LUMAT_INLINE Flow known(Flow flow) { return is_known(flow) ? flow : Flow{}; }

template <class P> LUMAT_INLINE bool holds(const Image<P>& image, f32 x, f32 y) {
    return x >= 0 && x <= image.width - 1 && y >= 0 && y <= image.height - 1;
}

template <class P> LUMAT_INLINE P between_pixels(const Image<const P>& image, f32 x, f32 y) {
    x = fminf(fmaxf(x, 0), image.width - 1), y = fminf(fmaxf(y, 0), image.height - 1);
    const int left = x, top = y;
    return each_channel<P>([&](int c) {
        const auto line = [&](int row) {
            const f32 first = image.clamped(left, row)[c];
            return first + (image.clamped(left + 1, row)[c] - first) * (x - left);
        };
        return line(top) + (line(top + 1) - line(top)) * (y - top);
    });
}

template <class P>
__global__ void carry_pixels(Image<const P> from, Image<const P> to, Image<const Flow> flows,
                             f32 time, Image<Key> keys) {
    const auto [x, y] = thread_position();
    if (!from.contains(x, y)) return;
    const Flow flow = known(flows.at(x, y));
    const f32 at_x = rintf(x + flow[0] * time), at_y = rintf(y + flow[1] * time);
    if (!holds(from, at_x, at_y)) return;
    const P there = between_pixels(to, x + flow[0], y + flow[1]);
    f32 error = 0;
    for (int c = 0; c < P::CHANNELS; ++c) error += fabsf(from.at(x, y)[c] - there[c]);
    const u32 score = ~__float_as_uint(fminf(error, 1e30f));
    atomicMax(&keys.at(at_x, at_y).bits, Key::of(score, y * from.width + x).bits);
}

template <class P>
__global__ void blend_frames(Image<const P> first, Image<const P> second, Image<const Flow> forward,
                             Image<const Flow> backward, Image<const Key> ahead,
                             Image<const Key> behind, f32 time, Image<P> target) {
    const auto [x, y] = thread_position();
    if (!target.contains(x, y)) return;
    const Key of_first = ahead.at(x, y), of_second = behind.data ? behind.at(x, y) : Key{};
    const bool goes_back = of_second.score() > of_first.score();
    const Key winner = goes_back ? of_second : of_first;
    const u32 place = winner.bits ? winner.place() : y * target.width + x;
    const Flow flow =
        known((goes_back ? backward : forward).at(place % target.width, place / target.width));
    const f32 u = goes_back ? -flow[0] : flow[0], v = goes_back ? -flow[1] : flow[1];
    const f32 x0 = x - u * time, y0 = y - v * time, x1 = x + u * (1 - time),
              y1 = y + v * (1 - time);
    const bool first_shows = holds(first, x0, y0) && (!behind.data || of_first.bits);
    const bool second_shows = holds(first, x1, y1) && (!behind.data || of_second.bits);
    const f32 share = first_shows == second_shows || time == 0 || time == 1 ? time : second_shows;
    const P early = between_pixels(first, x0, y0), late = between_pixels(second, x1, y1);
    target.at(x, y) =
        each_channel<P>([&](int c) { return early[c] * (1 - share) + late[c] * share; });
}
