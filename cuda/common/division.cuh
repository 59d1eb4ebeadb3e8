/// Division with no branch, for divisors that are far from the ends of the type's range.
#pragma once

#include "cuda/common/arithmetic.cuh"

namespace warpnest::kernels {

/// Within one unit in the last place.
__device__ inline float rough_reciprocal(float value) {
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

__device__ inline double rough_reciprocal(double value) {
  double first = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(first) : "d"(value));
  const double error = fma(-value, first, 1.0);
  return fma(first, fma(error, error, error), first);
}

template <class Real>
__device__ complex<Real> rough_reciprocal(complex<Real> value) {
  return value.conjugate() * rough_reciprocal(fma(value.re, value.re, value.im * value.im));
}

/// Divides by a reciprocal and one correction. A number over itself is exactly 1, so equal rows cancel.
template <class T>
class quick_divisor {
 public:
  __device__ explicit quick_divisor(T value) : value_(value), reciprocal_(rough_reciprocal(value)) {}

  /// False for 0, an infinity and NaN too. A complex divisor is squared, so it has half the range.
  static __device__ bool takes(T value) {
    constexpr bool is_single = sizeof(part_of<T>) == 4;
    constexpr part_of<T> most = is_complex<T> ? (is_single ? 0x1p50 : 0x1p480) : (is_single ? 0x1p100 : 0x1p960);
    return key_of(value) >= key_of(1 / most) && key_of(value) <= key_of(most);
  }

  template <class Number>
  [[nodiscard]] __device__ Number into(Number dividend) const {
    if constexpr (is_complex<Number> && !is_complex<T>) {
      return {into(dividend.re), into(dividend.im)};
    } else {
      const T first = dividend * reciprocal_, quotient = fma(less_product(dividend, first, value_), reciprocal_, first);
      return is_complex<T> && dividend == value_ ? T{1} : quotient;
    }
  }

  /// Within a few units in the last place. It spares a complex divisor two thirds of the work.
  [[nodiscard]] __device__ T roughly_into(T dividend) const {
    return is_complex<T> ? dividend * reciprocal_ : into(dividend);
  }

 private:
  T value_, reciprocal_;
};

}  // namespace warpnest::kernels
