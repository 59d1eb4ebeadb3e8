#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// The expected value and the tolerance of each element of an output, in device arrays with that output's strides.
/// A complex element has two of each. For a 16-bit one, they are those of the sum before it is rounded.
struct expectation {
  double* value;
  double* tolerance;

  WARPNEST_HD void set(index_t offset, double expected, double allowed) const {
    value[offset] = expected;
    tolerance[offset] = allowed;
  }
};

}  // namespace warpnest::kernels
