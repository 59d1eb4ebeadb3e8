#pragma once

#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

/// Finds an element by its number, in each of several arrays that have the same extents. Unlike a `loop_nest` it takes
/// any count of arrays and serves the host too, but its divisions are slow.
template <int Arrays>
struct strided_places {
  int loops;  ///< At least one. The fastest is first.
  index_t extent[nest_loops];
  index_t stride[nest_loops][Arrays];

  [[nodiscard]] WARPNEST_HD index_t offset(index_t element, int array = 0) const {
    index_t sum = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int level = 0; level + 1 < loops; ++level) {
      sum += element % extent[level] * stride[level][array];
      element /= extent[level];
    }
    return sum + element * stride[loops - 1][array];
  }
};

}  // namespace warpnest::kernels
