/// The traits of the element types, and the arithmetic that is written once for all of them.
#pragma once

#include "cuda/common/complex.hpp"
#include "cuda/common/narrow_float.hpp"

namespace warpnest::kernels {

/// `std::conditional_t`, which NVRTC lacks.
template <bool First, class X, class Y>
struct either_type {
  using type = X;
};
template <class X, class Y>
struct either_type<false, X, Y> {
  using type = Y;
};
template <bool First, class X, class Y>
using either = typename either_type<First, X, Y>::type;

template <class T>
inline constexpr bool is_narrow = false;
template <>
inline constexpr bool is_narrow<float16> = true;
template <>
inline constexpr bool is_narrow<bfloat16> = true;

template <class T>
struct parts_of {
  using type = T;
  static constexpr int count = 1;
};
template <class T>
struct parts_of<complex<T>> {
  using type = T;
  static constexpr int count = 2;
};

/// The type of a complex number's two parts. A real number is its own one part.
template <class T>
using part_of = typename parts_of<T>::type;
template <class T>
inline constexpr bool is_complex = parts_of<T>::count == 2;
/// Real or complex as `T` is, with parts of another type.
template <class T, class Part>
using with_parts = either<is_complex<T>, complex<Part>, Part>;

/// The type in which a kernel multiplies and sums elements that are stored as `T`.
template <class T>
using accumulator = either<is_narrow<T>, float, T>;

/// Converts between real types or between complex ones, and rounds once.
template <class To, class From>
WARPNEST_HD To converted(From value) {
  if constexpr (is_complex<To>) {
    return {static_cast<part_of<To>>(value.re), static_cast<part_of<To>>(value.im)};
  } else if constexpr (is_narrow<To> && sizeof(From) > sizeof(float)) {
    return rounded_to_odd(static_cast<double>(value));
  } else {
    return static_cast<To>(static_cast<accumulator<From>>(value));
  }
}

template <class T>
WARPNEST_HD T conjugate_if(bool wanted, T value) {
  if constexpr (is_complex<T>) value.im = wanted ? -value.im : value.im;
  return value;
}

/// `factor * value`. A factor with no imaginary part scales each part alone, so that an infinite one stays infinite.
template <class T>
WARPNEST_HD T scaled_by(T factor, T value) {
  if constexpr (is_complex<T>) {
    if (factor.im == 0) return value * factor.re;
  }
  return factor * value;
}

/// A product that is rounded as written, and never contracted into FMAs. It has the same bits on the host and on every
/// GPU, and that of a complex number and its conjugate is exactly real.
template <class T>
WARPNEST_HD T unfused_product(T x, T y) {
  if constexpr (is_complex<T>) {
    return {unfused_product(x.re, y.re) - unfused_product(x.im, y.im),
            unfused_product(x.re, y.im) + unfused_product(x.im, y.re)};
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == sizeof(float)) {
      return __fmul_rn(x, y);
    } else {
      return __dmul_rn(x, y);
    }
#else
    const volatile T product = x * y;
    return product;
#endif
  }
}

}  // namespace warpnest::kernels
