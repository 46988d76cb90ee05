// A thread finds one normal from five points. The first-level cache serves most of them, and memory
// limits the speed.
#include "lumat/image.cuh"

using namespace lumat;

using Point = Pixel<f32, 3>;

LUMAT_INLINE f32 dot(Point a, Point b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

__global__ void normals(Image<const Point> points, Image<Point> target, int radius, f32 max_jump) {
    const Position at = thread_position();
    if (!target.contains(at.x, at.y)) return;
    const Point point = points.at(at.x, at.y);
    const auto neighbor = [&](int right, int down) {
        const int x = at.x + right, y = at.y + down;
        const Point other = points.contains(x, y) ? points.at(x, y) : point;
        return other[2] > 0.0f && fabsf(other[2] - point[2]) <= max_jump * point[2] ? other : point;
    };
    const auto tangent = [&](int right, int down) {
        const Point before = neighbor(-right, -down), after = neighbor(right, down);
        return each_channel<Point>([&](int c) { return after[c] - before[c]; });
    };
    const Point down = tangent(0, radius), across = tangent(radius, 0);
    const Point normal = each_channel<Point>([&](int c) {
        return down[(c + 1) % 3] * across[(c + 2) % 3] - down[(c + 2) % 3] * across[(c + 1) % 3];
    });
    const f32 size = sqrtf(dot(normal, normal)), length = dot(normal, point) > 0.0f ? -size : size;
    const Point unit = each_channel<Point>([&](int c) { return normal[c] / length; });
    const bool is_found =
        point[2] > 0.0f && isfinite(unit[0]) && isfinite(unit[1]) && isfinite(unit[2]);
    target.at(at.x, at.y) =
        each_channel<Point>([&](int c) { return is_found ? unit[c] : __int_as_float(0x7fc00000); });
}
