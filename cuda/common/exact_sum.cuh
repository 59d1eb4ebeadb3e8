#pragma once

#include "cuda/common/numbers.hpp"

namespace warpnest::kernels {

/// A compensated dot product (TwoSum and TwoProduct), which is accurate to about one ulp of a double at any length. It
/// computes the expected results that other kernels are checked against.
struct exact_sum {
  double high = 0;
  double low = 0;
  double magnitude = 0;  ///< The sum of the terms' absolute values.

  __device__ void add(double x, double y) {
    const double term = __dmul_rn(x, y);  // The intrinsics prevent contraction into an FMA, which skips a rounding.
    const double total = __dadd_rn(high, term);
    const double taken = total - high;
    low += (high - (total - taken)) + (term - taken) + fma(x, y, -term);
    high = total;
    magnitude += fabs(term);
  }

  [[nodiscard]] __device__ double value() const { return high + low; }

  __device__ void merge(const exact_sum& other) {
    const double both = magnitude + other.magnitude;
    add(other.high, 1);
    add(other.low, 1);
    magnitude = both;
  }
};

/// An `exact_sum` for each part of a sum of products of `T`.
template <class T>
struct exact_parts {
  using number = with_parts<T, double>;
  static constexpr int count = parts_of<T>::count;

  exact_sum part[count];

  static __device__ number widened(T stored, bool conjugated) {
    return conjugate_if(conjugated, converted<number>(stored));
  }

  __device__ void add(number x, number y) {
    if constexpr (is_complex<T>) {
      part[0].add(x.re, y.re);
      part[0].add(-x.im, y.im);
      part[1].add(x.re, y.im);
      part[1].add(x.im, y.re);
    } else {
      part[0].add(x, y);
    }
  }

  __device__ void merge(const exact_parts& other) {
    for (int i = 0; i < count; ++i) part[i].merge(other.part[i]);
  }

  /// The sum of the absolute values of the real products in all parts.
  [[nodiscard]] __device__ double magnitude() const {
    return part[0].magnitude + (count > 1 ? part[count - 1].magnitude : 0);
  }

  /// Writes the expectation of the output at this offset.
  __device__ void expect(double* values, double* tolerances, index_t offset, double tolerance) const {
    for (int i = 0; i < count; ++i) {
      values[count * offset + i] = part[i].value();
      tolerances[count * offset + i] = tolerance;
    }
  }
};

}  // namespace warpnest::kernels
