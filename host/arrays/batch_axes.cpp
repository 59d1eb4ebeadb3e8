#include "host/arrays/batch_axes.hpp"

#include <algorithm>

#include "host/arrays/loops.hpp"

namespace warpnest::core {

index_t broadcast_stride(const layout& shape, int rank, int back) {
  const int axis = rank - back;
  return axis >= 0 && shape.extent(axis) > 1 && shape.size() > 0 ? shape.stride(axis) : 0;
}

std::vector<batch_axis> merged_batch(std::vector<batch_axis> axes, std::size_t arrays, std::size_t leading) {
  if (const auto empty = std::ranges::find(axes, 0, &batch_axis::extent); empty != axes.end()) return {*empty};
  std::ranges::stable_sort(axes, {}, [leading](const batch_axis& one) { return std::abs(one.stride[leading]); });
  const std::vector<batch_axis> merged = merge_neighbours(axes);
  return merged.empty() ? std::vector{batch_axis{1, std::vector<index_t>(arrays)}} : merged;
}

}  // namespace warpnest::core
