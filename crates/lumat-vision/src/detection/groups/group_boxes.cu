// Groups of like boxes, by union-find. A group's root is its first box, whatever the order of the
// links.
#include "vision.cuh"

constexpr f64 FURTHEST = 1 << 24;

// The pointers to these have no type, since the host keeps them in an image.
struct Member {
    // Of a root's group.
    u64 sums[4];
    // x, y, width and height. Those of a root become the mean.
    int sides[4];
    int parent;
    u32 count, score;
    // Not of this box: the root of the group with this number.
    int listed;
};

__global__ void load_boxes(Image<const f64> rows, const int* found, Columns<6> columns,
                           void* untyped) {
    for (int index = thread_in_grid(); index < rows_in_use(rows, found);
         index += threads_in_grid()) {
        Member member = {};
        for (int at = 0; at < 4; ++at) {
            member.sides[at] =
                rint(fmin(fmax(rows.at(columns.at[at], index), -FURTHEST), FURTHEST));
        }
        member.parent = index;
        member.score = ordered(columns.at[4] < 0 ? 0 : rows.at(columns.at[4], index));
        ((Member*)untyped)[index] = member;
    }
}

LUMAT_INLINE bool are_alike(const int* a, const int* b, f64 epsilon) {
    const int gap = max(max(abs(a[0] - b[0]), abs(a[0] + a[2] - b[0] - b[2])),
                        max(abs(a[1] - b[1]), abs(a[1] + a[3] - b[1] - b[3])));
    return gap <= epsilon * (min(a[2], b[2]) + min(a[3], b[3])) * 0.5;
}

LUMAT_INLINE int root_of(const Member* members, int index) {
    for (int parent; (parent = __ldcg(&members[index].parent)) != index;) index = parent;
    return index;
}

// A warp sets one box against all before it.
__global__ void link_boxes(void* untyped, int capacity, const int* found, f64 epsilon) {
    Member* members = (Member*)untyped;
    const int total = min(*found, capacity);
    for (int index = thread_in_grid() / WARP; index < total; index += threads_in_grid() / WARP) {
        for (int other = lane(); other < index; other += WARP) {
            if (!are_alike(members[index].sides, members[other].sides, epsilon)) continue;
            for (int a = index, b = other;;) {
                a = root_of(members, a), b = root_of(members, b);
                if (a == b) break;
                // If another thread linked the later root first, its new parent must be joined too.
                const int earlier = min(a, b);
                a = atomicMin(&members[max(a, b)].parent, earlier), b = earlier;
            }
        }
    }
}

LUMAT_INLINE bool hides(const Member& outer, const Member& inner, f64 epsilon) {
    const auto holds = [&](int at) {
        const int margin = rint(outer.sides[at + 2] * epsilon), start = outer.sides[at];
        return inner.sides[at] >= start - margin &&
               inner.sides[at] + inner.sides[at + 2] <= start + outer.sides[at + 2] + margin;
    };
    return (outer.count > max(inner.count, 3) || inner.count < 3) && holds(0) && holds(1);
}

// One block. Groups are cut to `width` and `height`, unless those are 0.
__global__ __launch_bounds__(1024) void merge_boxes(void* untyped, const int* found, u32 neighbors,
                                                    f64 epsilon, int width, int height,
                                                    Image<f64> rows, int* count) {
    Member* members = (Member*)untyped;
    const int total = rows_in_use(rows, found);
    for (int index = threadIdx.x; index < total; index += blockDim.x) {
        const Member& own = members[index];
        Member& root = members[root_of(members, index)];
        for (int at = 0; at < 4; ++at) atomicAdd(root.sums + at, u64(own.sides[at]));
        atomicAdd(&root.count, 1), atomicMax(&root.score, own.score);
    }
    __syncthreads();
    int groups = 0, length = 0;
    for (int first = 0; first < total; first += blockDim.x) {
        const int index = first + threadIdx.x;
        const bool is_group = index < total && members[index].count > neighbors;
        const int place = place_in_list<int>(is_group, groups);
        if (!is_group) continue;
        Member& root = members[index];
        for (int at = 0; at < 4; ++at) root.sides[at] = rint(f64(i64(root.sums[at])) / root.count);
        members[place].listed = index;
    }
    __syncthreads();
    for (int first = 0; first < groups; first += blockDim.x) {
        const int index = first + threadIdx.x;
        Member own = members[members[min(index, groups - 1)].listed];
        bool is_kept = index < groups;
        for (int other = 0; is_kept && neighbors > 0 && other < groups; ++other) {
            is_kept = other == index || !hides(members[members[other].listed], own, epsilon);
        }
        for (int at = 0; at < 2 && width > 0; ++at) {
            const int end = clamp_from_zero(own.sides[at] + own.sides[at + 2], at ? height : width);
            own.sides[at] = clamp_from_zero(own.sides[at], at ? height : width);
            own.sides[at + 2] = end - own.sides[at];
            is_kept &= own.sides[at + 2] > 0;
        }
        const int place = place_in_list<int>(is_kept, length);
        if (!is_kept) continue;
        f64* row = rows.row(place);
        for (int at = 0; at < 4; ++at) row[at] = own.sides[at];
        row[4] = from_ordered(own.score), row[5] = own.count;
    }
    if (threadIdx.x == 0) *count = length;
}
