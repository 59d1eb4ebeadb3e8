/// How a contraction's loops form the axes of a matrix product, so that `gemm_large` needs no transposing pass.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// An axis of a matrix that is several loops of an array. An index is a mixed-radix number, whose lowest digit is the
/// first loop.
struct index_map {
  static constexpr int most_loops = 6;

  int loops;
  int extent[most_loops], stride[most_loops];

  [[nodiscard]] WARPNEST_HD constexpr int offset(unsigned index) const {
    int sum = 0;
    for (int l = 0; l < most_loops; ++l) {
      if (l >= loops) break;
      sum += static_cast<int>(l + 1 == loops ? index : index % extent[l]) * stride[l];
      index /= extent[l];
    }
    return sum;
  }

  /// Whether `offset(x + y)` is `offset(x) + offset(y)` for every multiple x of `span` and every y below `span`.
  [[nodiscard]] WARPNEST_HD constexpr bool is_additive_over(int span) const {
    for (int l = 0; l + 1 < loops && extent[l] % span != 0; ++l) {
      if (span % extent[l] != 0) return false;
      span /= extent[l];
    }
    return true;
  }

  /// The largest power of two that divides `multiple`, and over which it is additive.
  [[nodiscard]] WARPNEST_HD constexpr int additive_span(int multiple) const {
    int span = multiple & -multiple;
    while (!is_additive_over(span)) span /= 2;
    return span;
  }
};

/// The two axes of a matrix, in the order of `gemm_args`. With no loops, the matrix is an ordinary strided one.
struct matrix_map {
  index_map rows, columns;

  [[nodiscard]] WARPNEST_HD constexpr bool is_nested() const { return rows.loops != 0; }
};

struct product_maps {
  matrix_map a, b, c;
};

}  // namespace warpnest::kernels
