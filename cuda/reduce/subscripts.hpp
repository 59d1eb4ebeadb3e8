#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// Turns the results of argmin or argmax into subscripts that count from 1, in place.
struct subscript_args {
  static constexpr int most_axes = 32;

  index_t* places;
  index_t count;
  int rank;
  index_t extents[most_axes], strides[most_axes];  ///< The layout of `places`.
  /// If above 0, `places[0]` is one flat index into an array of `source_extents`, the fastest first, and `places` has
  /// room for its subscripts.
  int source_rank;
  index_t source_extents[most_axes];

  WARPNEST_HD void convert(index_t number) const {
    if (source_rank > 0) {
      index_t rest = *places;
      for (int axis = 0; axis < source_rank; rest /= source_extents[axis++])
        places[axis * strides[0]] = rest % source_extents[axis] + 1;
      return;
    }
    index_t* place = places;
    for (int axis = rank - 1; axis >= 0; number /= extents[axis--]) place += number % extents[axis] * strides[axis];
    ++*place;
  }
};

instance subscript_kernel();

}  // namespace warpnest::kernels
