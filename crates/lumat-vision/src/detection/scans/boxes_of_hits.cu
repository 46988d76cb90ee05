// The box of each hit, with a thread for each.
#include "scan.cuh"

__global__ void boxes_of_hits(const Key* keys, const u32* found, u32 capacity, f64* rows,
                              int* count, const Scan* scans, int scan_count) {
    write_records<5>(keys, found, capacity, rows, count, [&](Key hit, f64* row) {
        const Scan* scan = scans + scan_count - 1;
        while (scan->first > hit.place()) --scan;
        const u32 number = hit.place() - scan->first;
        const auto place = [&](u32 index) {
            const f64 exact = (f64(index * scan->step) - scan->padding) * scan->scale;
            return rint(scan->is_single ? f32(exact) : exact);
        };
        row[0] = place(number % scan->across), row[1] = place(number / scan->across);
        row[2] = scan->reach[0], row[3] = scan->reach[1], row[4] = from_ordered(hit.score());
    });
}
