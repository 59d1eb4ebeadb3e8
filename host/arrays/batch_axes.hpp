/// The axes of a batch of independent problems, for operations with more arrays than a `loop` holds.
#pragma once

#include <vector>

#include "warpnest/layout.hpp"

namespace warpnest::core {

struct batch_axis {
  index_t extent;
  std::vector<index_t> stride;  ///< One for each array.
};

/// The stride of the axis that is number `back`, from 1, from the end of a layout's first `rank` axes. It is 0 where
/// the array broadcasts, by an extent of 1 or by having fewer axes.
index_t broadcast_stride(const layout& shape, int rank, int back);

/// Drops axes of extent 1, sorts the rest by their stride in the `leading` array, and merges those that continue each
/// other in all of the `arrays`. At least one axis is left, and only one if the batch is empty.
std::vector<batch_axis> merged_batch(std::vector<batch_axis> axes, std::size_t arrays, std::size_t leading);

}  // namespace warpnest::core
