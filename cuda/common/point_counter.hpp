#pragma once

#include "warpnest/detail/divisor.hpp"

namespace warpnest::kernels {

/// Converts a linear index into the three indices of a packed array.
struct point_counter {
  divisor fast, middle;
  index_t count;

  struct point {
    index_t slow, middle, fast;
  };
  [[nodiscard]] WARPNEST_HD point at(index_t number) const {
    const index_t line = fast.quotient(number), plane = middle.quotient(line);
    return {plane, line - plane * middle.value, number - line * fast.value};
  }
};

}  // namespace warpnest::kernels
