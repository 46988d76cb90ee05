// Has the compiler describe a kernel's parameters, whatever typedefs and macros they are behind.
//
// Each type becomes one number, and the numbers become the template arguments of an empty kernel,
// whose linker name the host reads. signature.rs has the other half.
#pragma once

struct __half;

namespace lumat {
struct f16;
template <class T, int C> struct Pixel;
template <class P> struct Image;
} // namespace lumat

namespace cv::cuda {
template <class T> struct PtrStep;
template <class T> struct PtrStepSz;
} // namespace cv::cuda

namespace lumat::signature {

using Code = unsigned long long;

enum Passing { VALUE, POINTER, ACCESSOR, PTR_STEP, PTR_STEP_SZ };
enum Kind { OPAQUE, VOID, BOOL, CHAR, SIGNED, UNSIGNED, FLOAT };

template <class T> constexpr Kind KIND = OPAQUE;
template <> constexpr Kind KIND<bool> = BOOL;
template <> constexpr Kind KIND<char> = CHAR;
template <> constexpr Kind KIND<signed char> = SIGNED;
template <> constexpr Kind KIND<short> = SIGNED;
template <> constexpr Kind KIND<int> = SIGNED;
template <> constexpr Kind KIND<long> = SIGNED;
template <> constexpr Kind KIND<long long> = SIGNED;
template <> constexpr Kind KIND<unsigned char> = UNSIGNED;
template <> constexpr Kind KIND<unsigned short> = UNSIGNED;
template <> constexpr Kind KIND<unsigned> = UNSIGNED;
template <> constexpr Kind KIND<unsigned long> = UNSIGNED;
template <> constexpr Kind KIND<unsigned long long> = UNSIGNED;
template <> constexpr Kind KIND<__half> = FLOAT;
template <> constexpr Kind KIND<f16> = FLOAT;
template <> constexpr Kind KIND<float> = FLOAT;
template <> constexpr Kind KIND<double> = FLOAT;

// A type T that is made of numbers of type N.
template <class T, class N>
constexpr Code MADE_OF = Code(KIND<N>) << 8 | Code(KIND<N> == OPAQUE ? 0 : sizeof(N)) << 16 |
                         Code(alignof(T)) << 24 | Code(sizeof(T)) << 40;

// Vectors such as uchar3 are known by their member x.
template <class T, class = void, bool = __is_enum(T)> constexpr Code ELEMENT = MADE_OF<T, T>;
template <class T>
constexpr Code ELEMENT<T, decltype(void(T::x)), false> = MADE_OF<T, decltype(T::x)>;
template <class T> constexpr Code ELEMENT<T, void, true> = MADE_OF<T, __underlying_type(T)>;
template <class T, int C>
constexpr Code ELEMENT<Pixel<T, C>, void, false> = MADE_OF<Pixel<T, C>, T>;
template <> constexpr Code ELEMENT<void, void, false> = VOID << 8 | 1ull << 24 | 1ull << 40;

constexpr Code IS_CONST = 1 << 4;
template <class T> constexpr Code POINTEE = ELEMENT<T>;
template <class T> constexpr Code POINTEE<const T> = ELEMENT<T> | IS_CONST;
template <class T> constexpr Code POINTEE<volatile T> = ELEMENT<T>;
template <class T> constexpr Code POINTEE<const volatile T> = ELEMENT<T> | IS_CONST;

template <class T> constexpr Code PARAMETER = ELEMENT<T> | VALUE;
template <class T> constexpr Code PARAMETER<T*> = POINTEE<T> | POINTER;
template <class T> constexpr Code PARAMETER<Image<T>> = POINTEE<T> | ACCESSOR;
template <class T> constexpr Code PARAMETER<cv::cuda::PtrStep<T>> = POINTEE<T> | PTR_STEP;
template <class T> constexpr Code PARAMETER<cv::cuda::PtrStepSz<T>> = POINTEE<T> | PTR_STEP_SZ;

template <Code... CODES> struct Codes {};
template <class... Types> __device__ Codes<PARAMETER<Types>...> codes_of(void (*)(Types...));
template <class Described> __global__ void describe() {}

} // namespace lumat::signature
