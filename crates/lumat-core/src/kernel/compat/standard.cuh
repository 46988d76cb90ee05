// Stands in for the common C, C++ and CUDA runtime headers. NVRTC has their device functions built
// in, which leaves the constants and the names in std.
#pragma once

#define UCHAR_MAX 255
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define USHRT_MAX 65535
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define UINT_MAX 4294967295u
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define M_E 2.71828182845904523536
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_SQRT2 1.41421356237309504880

#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fffffff)
#endif

namespace std {
using ::abs, ::acos, ::asin, ::atan, ::atan2, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::fmax, ::fmin;
using ::fmod, ::hypot, ::isfinite, ::isinf, ::isnan, ::log, ::log2, ::max, ::min, ::pow, ::printf;
using ::ptrdiff_t, ::round, ::sin, ::size_t, ::sqrt, ::tan, ::tanh;
} // namespace std
