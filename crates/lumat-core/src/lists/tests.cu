// Into a list and out of it, for the tests.
#include "lumat/lists.cuh"

using namespace lumat;

// Each lane appends two keys. The grid covers them all.
__global__ void append_given(const Key* given, u32 count, Key* keys, u32* found) {
    const u32 first = min(2 * thread_in_grid(), count), own = min(count - first, 2u);
    const u32 slot = reserve_slots(found, own);
    for (u32 index = 0; index < own; ++index) keys[slot + index] = given[first + index];
}

__global__ void write_keys(const Key* keys, const u32* found, u32 capacity, f64* rows, int* count) {
    write_records<2>(keys, found, capacity, rows, count, [](Key key, f64* row) {
        row[0] = key.score();
        row[1] = key.place();
    });
}
