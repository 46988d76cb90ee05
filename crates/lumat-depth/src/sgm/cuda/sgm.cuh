// What the stages of semi-global matching share: their variants, and the planes between them.
//
//   census        codes of both views, and the penalty for a jump between each two neighbours
//   first_halves  both directions of every line walk to its middle, and leave checkpoints
//   column_pairs  each walks on, replays the other from its checkpoints, and stores the pair's sum
//   row_pairs     the same along rows, but adds the stored sums and picks the winners
//   check         medians of both views' winners, and whether they agree
//
// What is carried and stored is the excess: a path's cost less the pixel's matching cost. It is at
// most P2, so a pair fits a byte if P2 is below 128. Matching costs are computed anew each time.
// That leaves one volume for 4 paths and three for 8. Disparities count from the least one.
#pragma once

#include "lumat/image.cuh"
#include "lumat/rows.cuh"

#define UNROLL _Pragma("unroll")

namespace lumat::sgm {

template <bool FIRST, class A, class B> struct Choice {
    using Type = B;
};
template <class A, class B> struct Choice<true, A, B> {
    using Type = A;
};

// How far a census window reaches from its pixel.
constexpr int REACH_X = 4, REACH_Y = 3;

// The top bit of a right code says that it lies in the frame. A left code never has it, so each
// cost is BIAS too high.
template <bool IS_LONG> using CodeOf = typename Choice<IS_LONG, u64, u32>::Type;
constexpr int BIAS = 1;

// A left pixel's code, and P2 towards its neighbours at (+1, 0), (0, +1), (+1, +1) and (-1, +1).
// P2 is 0 where either pixel is outside the frame, which restarts a path with no test in the walk.
template <bool IS_LONG, bool IS_WIDE> struct alignas(8) FeatureOf {
    CodeOf<IS_LONG> code;
    typename Choice<IS_WIDE, u16, u8>::Type p2[4];
};

// What stands for a left winner that is not unique. It sorts above all others.
constexpr u32 AMBIGUOUS = 0xffff;
constexpr u32 FULL_CONFIDENCE = 0xffff;

// As the host's `Geometry`. All planes have one pitch, and margins that `Memory` describes. Those
// of the right view are moved by the least disparity, so x meets x - d.
struct Geometry {
    int width, height, pitch, origin;
    int row_chunks, column_chunks;
    int disparities, least_disparity;
    // The columns of the right planes that lie in the frame, and that a left pixel can meet.
    int right_start, right_end;
    u32 p1;

    // Pixel (0, 0) of a plane.
    template <class T> LUMAT_INLINE T* plane(void* memory) const { return (T*)memory + origin; }
    template <class T> LUMAT_INLINE const T* plane(const void* memory) const {
        return (const T*)memory + origin;
    }
};

} // namespace lumat::sgm
