/// BLAS's `trans` arguments.
#pragma once

#include <array>

#include "host/tables/problem_line.hpp"

namespace warpnest::ops::gemm {

/// How an input is read.
struct reading {
  bool transposed, conjugated;

  /// n, t and c are as in BLAS, and r conjugates without transposing.
  [[nodiscard]] char letter() const { return conjugated ? (transposed ? 'c' : 'r') : (transposed ? 't' : 'n'); }
};

/// From a cublasOperation_t, or its letter.
reading reading_of(std::string_view input, int trans);

/// From the `trans` of a problem line, which has a letter for a and one for b.
std::array<reading, 2> read_trans(const core::problem_line& line);

}  // namespace warpnest::ops::gemm
