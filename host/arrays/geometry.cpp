#include "host/arrays/geometry.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

[[noreturn]] void refuse_overflow() {
  throw error(errc::limit_exceeded, "an array's count of elements or of bytes does not fit in 63 bits");
}

index_t within_limit(bool overflowed, index_t value) {
  if (overflowed || value == std::numeric_limits<index_t>::min()) refuse_overflow();
  return value;
}

/// (|stride|, extent) of the axes that have several elements, the fastest first.
std::vector<std::pair<index_t, index_t>> sorted_axes(const layout& shape) {
  std::vector<std::pair<index_t, index_t>> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape.extent(axis) > 1) axes.emplace_back(std::abs(shape.stride(axis)), shape.extent(axis));
  }
  std::ranges::sort(axes);
  return axes;
}

}  // namespace

index_t checked_product(index_t x, index_t y) {
  index_t product = 0;
  const bool overflowed = __builtin_mul_overflow(x, y, &product);
  return within_limit(overflowed, product);
}

index_t checked_sum(index_t x, index_t y) {
  index_t sum = 0;
  const bool overflowed = __builtin_add_overflow(x, y, &sum);
  return within_limit(overflowed, sum);
}

offset_range range_of(const layout& shape) {
  if (shape.size() == 0) return {};
  offset_range range{0, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const index_t reach = checked_product(shape.extent(axis) - 1, shape.stride(axis));
    index_t& bound = reach < 0 ? range.begin : range.end;
    bound = checked_sum(bound, reach);
  }
  checked_sum(range.end, -range.begin);
  return range;
}

std::vector<index_t> extents_of(const layout& shape) {
  std::vector<index_t> extents(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) extents[axis] = shape.extent(axis);
  return extents;
}

std::vector<index_t> strides_of(const layout& shape) {
  std::vector<index_t> strides(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis)
    strides[axis] = shape.extent(axis) > 1 && shape.size() > 0 ? shape.stride(axis) : 0;
  return strides;
}

bool same_extents(const layout& x, const layout& y) { return extents_of(x) == extents_of(y); }

bool is_gapless(const layout& shape) {
  index_t covered = 1;
  for (const auto& [stride, extent] : sorted_axes(shape)) {
    if (stride > covered) return false;
    covered += stride * (extent - 1);
  }
  return true;
}

std::string extents_text(const layout& shape) {
  return shape.rank() == 0 ? "a single element" : join(extents_of(shape), "x");
}

}  // namespace warpnest::core
