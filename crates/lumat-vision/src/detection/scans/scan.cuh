// The windows at one size, as the host lists them.
#pragma once

#include "vision.cuh"

struct Scan {
    f64 scale;
    u32 first, across, down, step, padding, size[2], reach[2], is_single;
};
