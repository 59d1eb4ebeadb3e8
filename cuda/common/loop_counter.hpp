/// Finds an element of a strided array by its number. Unlike a `loop_nest`, which locates several iterations in four
/// arrays at once, these types take any count of arrays and serve the host too.
#pragma once

#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

/// Numbers the iterations of nested loops. Each array keeps its own strides.
template <int Loops>
struct loop_counter {
  index_t count = 1;
  int loops = 0;  ///< At least one, once they are added. The fastest is first.
  divisor extent[Loops] = {};

  /// `known_loops` lets a specialised kernel unroll the divisions, and share them among its arrays.
  [[nodiscard]] WARPNEST_HD index_t offset(index_t number, const index_t (&stride)[Loops], int known_loops = 0) const {
    const int last = (known_loops > 0 ? known_loops : loops) - 1;
    index_t sum = 0;
    for (int loop = 0; loop < last; ++loop) {
      const index_t rest = extent[loop].quotient(number);
      sum += (number - rest * extent[loop].value) * stride[loop];
      number = rest;
    }
    return sum + number * stride[last];
  }
};

/// Several arrays that have the same extents.
template <int Arrays>
struct strided_places : loop_counter<nest_loops> {
  index_t stride[Arrays][nest_loops];

  [[nodiscard]] WARPNEST_HD index_t offset(index_t element, int array = 0) const {
    return loop_counter::offset(element, stride[array]);
  }
};

}  // namespace warpnest::kernels
