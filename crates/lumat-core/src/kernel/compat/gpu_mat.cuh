// What kernels written for OpenCV's GpuMat rely on. Every user's kernel starts with this.
#pragma once

typedef unsigned char uchar;
typedef signed char schar;
typedef unsigned short ushort;
typedef unsigned int uint;

namespace cv::cuda {

template <class T> struct PtrStep {
    typedef T elem_type;
    enum { elem_size = sizeof(T) };

    T* data;
    size_t step;

    __device__ PtrStep(T* first = nullptr, size_t pitch = 0) : data(first), step(pitch) {}

    __device__ size_t elemSize() const { return sizeof(T); }
    __device__ operator T*() { return data; }
    __device__ operator const T*() const { return data; }
    __device__ T* ptr(int y = 0) { return (T*)((const char*)data + y * step); }
    __device__ const T* ptr(int y = 0) const { return (const T*)((const char*)data + y * step); }
    __device__ T& operator()(int y, int x) { return ptr(y)[x]; }
    __device__ const T& operator()(int y, int x) const { return ptr(y)[x]; }
};

template <class T> struct PtrStepSz : PtrStep<T> {
    int cols, rows;

    __device__ PtrStepSz(int height = 0, int width = 0, T* first = nullptr, size_t pitch = 0)
        : PtrStep<T>(first, pitch), cols(width), rows(height) {}

    template <class Other>
    __device__ explicit PtrStepSz(const PtrStepSz<Other>& other)
        : PtrStepSz(other.rows, other.cols, (T*)other.data, other.step) {}
};

typedef PtrStep<uchar> PtrStepb;
typedef PtrStep<ushort> PtrStepus;
typedef PtrStep<int> PtrStepi;
typedef PtrStep<float> PtrStepf;
typedef PtrStepSz<uchar> PtrStepSzb;
typedef PtrStepSz<ushort> PtrStepSzus;
typedef PtrStepSz<int> PtrStepSzi;
typedef PtrStepSz<float> PtrStepSzf;

} // namespace cv::cuda
