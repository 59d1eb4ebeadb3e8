#include "host/plan/run_time_sizes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/arrays/geometry.hpp"

namespace warpnest::core {
namespace {

/// The most elements in a vector access.
index_t widest_in(const detail::request& call) {
  return call.operands.size > 0 && is_narrow(call.operands.views[0].type) ? 8 : 4;
}

/// With `keeps_alignment`, each power of two up to `widest` divides the result just if it divides the size. Otherwise
/// the result is odd, since a kernel that suits an odd size suits the others.
index_t moved(index_t size, within_octave position, index_t octave, index_t widest, bool keeps_alignment) {
  const index_t start = octave > 0 ? octave : static_cast<index_t>(std::bit_floor(static_cast<std::size_t>(size)));
  const std::array<index_t, 3> offsets{widest, start / 2, start};
  return checked_sum(start,
                     offsets[static_cast<std::size_t>(position)] - (keeps_alignment ? std::gcd(size, widest) : 1));
}

layout with_extents(const layout& shape, const std::array<index_t, max_rank>& extents,
                    const std::array<index_t, max_rank>& sizes, index_t widest) {
  std::array<int, max_rank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  const std::span by_stride = std::span(axes).first(shape.rank());
  std::ranges::stable_sort(by_stride, {}, [&](int axis) { return std::abs(shape.stride(axis)); });

  std::array<index_t, max_rank> strides{};
  index_t old_span = 0, new_span = 0;
  bool has_moved = false;
  for (const int axis : by_stride) {
    const index_t old = std::abs(shape.stride(axis));
    if (old == 0 || shape.extent(axis) == 1) continue;
    index_t stride = old;
    if (has_moved) stride = old == old_span ? new_span : checked_sum(new_span / widest * widest, widest + old % widest);
    strides[axis] = shape.stride(axis) < 0 ? -stride : stride;
    old_span = checked_product(old, shape.extent(axis));
    new_span = checked_product(stride, extents[axis]);
    has_moved = has_moved || sizes[axis] > 0;
  }
  return {shape.rank(), extents.data(), strides.data()};
}

bool is_run_time_option(const detail::request& call, std::size_t number) {
  return call.op.options[number].is_run_time_size && call.options[number].value >= least_run_time_size;
}

}  // namespace

run_time_sizes::run_time_sizes(const detail::request& call) : call_(call) {
  for (std::size_t view = 0; view < call.operands.size && call.op.run_time_size != nullptr; ++view) {
    for (int axis = 0; axis < call.operands.views[view].shape->rank(); ++axis) {
      const index_t size = call.op.run_time_size(call, view, axis);
      if (size < least_run_time_size) continue;
      of_axis_[view][axis] = size;
      places_ += {static_cast<char>(view), static_cast<char>(axis)};
    }
  }
  for (std::size_t i = 0; i < call.op.options.size(); ++i) {
    if (is_run_time_option(call, i)) places_ += {static_cast<char>(max_operands), static_cast<char>(i)};
  }
}

index_t run_time_sizes::large_octave() const {
  constexpr double elements = 0x1p25;
  double size = elements;
  for (std::size_t view = 0; view < call_.operands.size; ++view) {
    const layout& shape = *call_.operands.views[view].shape;
    double fixed = 1, sizes = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      sizes += of_axis_[view][axis] > 0 ? 1 : 0;
      fixed *= of_axis_[view][axis] > 0 ? 1 : static_cast<double>(shape.extent(axis));
    }
    if (sizes > 0) size = std::min(size, std::pow(elements / fixed, 1 / sizes));
  }
  return std::max(least_run_time_size, static_cast<index_t>(std::bit_floor(static_cast<std::size_t>(size))));
}

void run_time_sizes::move(resized_request& into, within_octave position, index_t octave) const {
  const index_t widest = widest_in(call_);
  for (std::size_t view = 0; view < call_.operands.size; ++view) {
    const layout& shape = *call_.operands.views[view].shape;
    std::array<index_t, max_rank> extents{};
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const index_t size = of_axis_[view][axis];
      extents[axis] =
          shape.extent(axis) - size + (size > 0 ? moved(size, position, octave, widest, sets_a_stride(size)) : 0);
    }
    into.layouts[view] = with_extents(shape, extents, of_axis_[view], widest);
    into.call.operands.views[view].shape = &into.layouts[view];
  }
  for (std::size_t i = 0; i < call_.op.options.size(); ++i) {
    if (is_run_time_option(call_, i))
      into.call.options[i] = moved(call_.options[i].value, position, octave, widest, false);
  }
}

/// Whether an axis of this size is not the slowest of its array.
bool run_time_sizes::sets_a_stride(index_t size) const {
  for (std::size_t view = 0; view < call_.operands.size; ++view) {
    const layout& shape = *call_.operands.views[view].shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (of_axis_[view][axis] != size || shape.stride(axis) == 0) continue;
      for (int other = 0; other < shape.rank(); ++other) {
        if (shape.extent(other) > 1 && std::abs(shape.stride(other)) > std::abs(shape.stride(axis))) return true;
      }
    }
  }
  return false;
}

}  // namespace warpnest::core
