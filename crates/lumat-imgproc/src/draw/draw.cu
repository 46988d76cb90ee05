// Draws the figures of some records. spans.rs has the same formulas, and explains them.
//
// A column of blocks takes one figure at a time, a warp one of its rows, and its lanes that row's
// pixels. Figures have one colour, so it does not matter which of two writes a pixel last.

#include "lumat/image.cuh"

namespace lumat {

enum Figure : int { BOX, LINE, CIRCLE, DOT };

struct Span {
    f64 first, last;
};

struct Spans {
    Span left, right;
};

LUMAT_INLINE f64 endless() { return __longlong_as_double(0x7ff0000000000000); }
LUMAT_INLINE Span no_span() { return {endless(), -endless()}; }

LUMAT_INLINE Span solve(f64 slope, f64 low, f64 high) {
    if (slope == 0) return low <= 0 && high >= 0 ? Span{-endless(), endless()} : no_span();
    return slope > 0 ? Span{low / slope, high / slope} : Span{high / slope, low / slope};
}

LUMAT_INLINE f64 half_chord(f64 radius, f64 rise) {
    return rise <= radius ? floor(sqrt(radius * radius - rise * rise)) : -1;
}

struct Shape {
    int figure;
    f64 size;
    bool fills;
    f64 x, y, far_x, far_y;

    LUMAT_INLINE Span rows() const {
        const f64 reach = floor(size / 2);
        if (figure == CIRCLE) return {y - far_x - reach, y + far_x + reach};
        return {fmin(y, far_y) - reach, fmax(y, far_y) + reach};
    }

    LUMAT_INLINE Spans spans(f64 row) const {
        if (figure == BOX) return of_box(row);
        if (figure == CIRCLE) return of_circle(row);
        return {size == 1 ? of_thin_line(row) : of_thick_line(row), no_span()};
    }

    LUMAT_INLINE Spans of_box(f64 row) const {
        const f64 outward = floor(size / 2), inward = floor((size - 1) / 2);
        const f64 first = x - outward, last = far_x + outward;
        if (fills || row <= y + inward || row >= far_y - inward) return {{first, last}, no_span()};
        return {{first, x + inward}, {far_x - inward, last}};
    }

    LUMAT_INLINE Span of_thin_line(f64 at) const {
        const f64 across = far_x - x, down = fabs(far_y - y), row = fabs(at - y);
        if (down == 0) return {x, far_x};
        if (down > across) {
            const f64 column = x + ceil((2 * across * row - down) / (2 * down));
            return {column, column};
        }
        const auto last_of = [&](f64 row) { return floor((2 * row + 1) * across / (2 * down)); };
        return {x + fmax(last_of(row - 1) + 1, 0.0), x + fmin(last_of(row), across)};
    }

    LUMAT_INLINE Span of_thick_line(f64 at) const {
        const f64 radius = size / 2, shift = radius == floor(radius) ? 0.5 : 0;
        const f64 across = far_x - x, down = far_y - y, row = at + shift - y;
        const f64 squared = across * across + down * down, reach = radius * sqrt(squared);
        const Span beside = solve(down, row * across - reach, row * across + reach);
        const Span along = solve(across, -(row * down), squared - row * down);
        Span span{fmax(beside.first, along.first), fmin(beside.last, along.last)};
        if (!(squared > 0 && span.first <= span.last)) span = no_span();
        const auto add_end = [&](f64 centre, f64 rise) {
            if (!(fabs(rise) <= radius)) return;
            const f64 half = sqrt(radius * radius - rise * rise);
            span = {fmin(span.first, centre - half), fmax(span.last, centre + half)};
        };
        add_end(0, row);
        add_end(across, row - down);
        return {ceil(x - shift + span.first), floor(x - shift + span.last)};
    }

    LUMAT_INLINE Spans of_circle(f64 row) const {
        const f64 radius = far_x, rise = fabs(row - y), reach = size == 1 ? 0 : size / 2;
        const f64 outer = half_chord(radius + reach, rise);
        const f64 hole = fills       ? -1
                         : size == 1 ? fmin(half_chord(radius, rise + 1), outer - 1)
                                     : half_chord(radius - reach, rise);
        return {{x - outer, x - hole - 1}, {x + hole + 1, x + outer}};
    }
};

struct Columns {
    int places[4];
    // Negative if there is none.
    int is_found;
};

// Calls `visit` with every `step`th place of a span from its `skip`th, as far as `length` allows.
template <class Visit>
LUMAT_INLINE void for_each_within(Span span, int length, int skip, int step, Visit visit) {
    if (!(span.first <= span.last)) return;
    const u32 first = fmin(fmax(span.first, 0.0), f64(length));
    const u32 end = fmax(fmin(span.last + 1, f64(length)), 0.0);
    for (u32 place = first + skip; place < end; place += step) visit(place);
}

template <class P>
__global__ void draw(Image<const f64> records, const i32* found, Columns columns, int figure,
                     f64 size, bool fills, P color, Image<P> target) {
    for (int index = blockIdx.x; index < ::min(*found, records.height); index += gridDim.x) {
        const auto number = [&](int place) {
            return rint(records.at(columns.places[place], index));
        };
        if (columns.is_found >= 0 && records.at(columns.is_found, index) == 0) continue;
        const f64 x = number(0), y = number(1), third = number(2), fourth = number(3);
        if (!(isfinite(x) && isfinite(y) && isfinite(third) && isfinite(fourth))) continue;
        if (figure == BOX ? third < 1 || fourth < 1 : figure == CIRCLE && third < 0) continue;
        Shape shape{figure, size, fills, x, y, third, fourth};
        if (figure == BOX) shape.far_x = x + third - 1, shape.far_y = y + fourth - 1;
        if (figure == LINE && third < x) shape = {LINE, size, fills, third, fourth, x, y};
        if (figure == DOT) shape = {CIRCLE, 1, true, x, y, size, size};

        const int warp = blockIdx.y * blockDim.y + threadIdx.y;
        for_each_within(shape.rows(), target.height, warp, gridDim.y * blockDim.y, [&](int row) {
            const Spans spans = shape.spans(row);
            const auto paint = [&](int column) { target.at(column, row) = color; };
            for_each_within(spans.left, target.width, threadIdx.x, WARP, paint);
            for_each_within(spans.right, target.width, threadIdx.x, WARP, paint);
        });
    }
}

} // namespace lumat
