/// The arithmetic that eliminations share, for real and complex numbers alike.
#pragma once

#include "cuda/common/access.cuh"

namespace warpnest::kernels {

template <class T>
__device__ part_of<T> real_part(T value) {
  if constexpr (is_complex<T>) {
    return value.re;
  } else {
    return value;
  }
}

template <class T>
__device__ T divided(T value, part_of<T> divisor) {
  if constexpr (is_complex<T>) {
    return {value.re / divisor, value.im / divisor};
  } else {
    return value / divisor;
  }
}

/// `from - x * y`.
template <class T>
__device__ T less_product(T from, T x, T y) {
  return fma(x * part_of<T>{-1}, y, from);
}

template <class T>
__device__ T not_a_number() {
  const part_of<T> nan = float_from(0x7fc00000U);
  if constexpr (is_complex<T>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

template <class T>
__device__ bool is_finite(T value) {
  if constexpr (is_complex<T>) {
    return isfinite(value.re) && isfinite(value.im);
  } else {
    return isfinite(value);
  }
}

template <class T>
using size_key = either<sizeof(part_of<T>) == 4, unsigned, unsigned long long>;

/// |re| + |im|, by which LAPACK compares pivots.
template <class T>
__device__ part_of<T> size_of(T value) {
  if constexpr (is_complex<T>) {
    return fabs(value.re) + fabs(value.im);
  } else {
    return fabs(value);
  }
}

/// The bits of that size. They order as the sizes do, and a NaN is the greatest.
template <class T>
__device__ size_key<T> key_of(T value) {
  if constexpr (is_complex<T>) {
    return key_of(size_of(value));
  } else {
    return with_same_bits<size_key<T>>(value) << 1U >> 1U;
  }
}

}  // namespace warpnest::kernels
