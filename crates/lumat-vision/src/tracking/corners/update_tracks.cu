// Keeping a list of tracks in order. One block does it all, with a thread for each track.
#include "vision.cuh"

enum { ID, X1, Y1, X2, Y2, AGE };

LUMAT_INLINE void write_track(f64* row, f64 id, const f64* from, const f64* to, f64 age) {
    row[ID] = id, row[X1] = from[0], row[Y1] = from[1], row[X2] = to[0], row[Y2] = to[1];
    row[AGE] = age;
}

// `ahead` and `back` are the results of following each track, and of following that back.
__global__ __launch_bounds__(1024) void advance_tracks(Image<const f64> tracks, const int* found,
                                                       Image<const f64> ahead,
                                                       Image<const f64> back, f64 last_x,
                                                       f64 last_y, f64 squared_tolerance,
                                                       Image<f64> kept, int* count) {
    const int total = rows_in_use(tracks, found);
    int length = 0;
    for (int first = 0; first < total; first += blockDim.x) {
        const int index = min(first + threadIdx.x, total - 1);
        const f64 *track = tracks.row(index), *to = ahead.row(index), *again = back.row(index);
        const f64 dx = again[0] - track[X2], dy = again[1] - track[Y2];
        const bool is_inside = to[0] >= 0 && to[0] <= last_x && to[1] >= 0 && to[1] <= last_y;
        const bool goes_on = first + threadIdx.x < total && to[2] > 0 && again[2] > 0 &&
                             is_inside && dx * dx + dy * dy <= squared_tolerance;
        const int place = place_in_list<int>(goes_on, length);
        if (goes_on) write_track(kept.row(place), track[ID], track + X2, to, track[AGE] + 1);
    }
    if (threadIdx.x == 0) *count = length;
}

__global__ __launch_bounds__(1024) void start_tracks(Image<const f64> corners, const int* found,
                                                     Image<const u8> free, Image<f64> tracks,
                                                     int* count, f64* next_id) {
    const int total = rows_in_use(corners, found), length = *count, room = tracks.height - length;
    const f64 first_id = *next_id;
    int added = 0;
    for (int first = 0; first < total; first += blockDim.x) {
        const f64* corner = corners.row(min(first + threadIdx.x, total - 1));
        const bool is_free = first + threadIdx.x < total && free.at(corner[0], corner[1]);
        const int place = place_in_list<int>(is_free, added);
        if (is_free && place < room)
            write_track(tracks.row(length + place), first_id + place, corner, corner, 0);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        *count = length + min(added, room), *next_id = first_id + min(added, room);
}
