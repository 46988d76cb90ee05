// Listing the pixels that vote, and the cells that win. Both are one pass over memory.
#include "hough.cuh"

using namespace lumat;

// A lane takes 16 pixels of a row.
__global__ void append_edges(lumat::Image<const u8> edges, Key* keys, u32* found) {
    wait_for_earlier_kernels();
    const u32 across = (edges.width + 15) / 16;
    const int x = thread_in_grid() % across * 16, y = thread_in_grid() / across;
    const int width = y < edges.height ? edges.width : 0;
    const auto run = load_run<Pixel<u8, 1>, 16>(edges.row(y), x, width);
    u32 set = 0;
#pragma unroll
    for (int index = 0; index < 16; ++index)
        set |= u32(run[index][0] && x + index < width) << index;
    for (u32 slot = reserve_slots(found, __popc(set)); set; set &= set - 1) {
        keys[slot++] = edge_key(x + __ffs(set) - 1, y);
    }
}

// A thread takes one cell.
__global__ void append_winners(lumat::Image<const u32> votes, u32 threshold, Key* keys,
                               u32* found) {
    wait_for_earlier_kernels();
    const int x = thread_in_grid() % votes.width, y = thread_in_grid() / votes.width;
    const auto at = [&](int x, int y) { return votes.contains(x, y) ? votes.at(x, y) : 0; };
    const u32 own = at(x, y);
    if (own > threshold && own > at(x - 1, y) && own > at(x, y - 1) && own >= at(x + 1, y) &&
        own >= at(x, y + 1)) {
        append(keys, found, Key::of(own, ~thread_in_grid()));
    }
}
