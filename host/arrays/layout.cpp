#include "warpnest/layout.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "host/arrays/geometry.hpp"
#include "host/support/text.hpp"

namespace warpnest {
namespace {

int checked_rank(std::size_t extents, std::size_t strides) {
  if (extents != strides) core::refuse("layout: {} extents came with {} strides", extents, strides);
  if (extents > max_rank) {
    core::throw_error(errc::limit_exceeded, "layout: the rank is {}, and the limit is {}", extents, max_rank);
  }
  return static_cast<int>(extents);
}

}  // namespace

layout::layout(std::initializer_list<index_t> extents, std::initializer_list<index_t> strides)
    : layout(checked_rank(extents.size(), strides.size()), extents.begin(), strides.begin()) {}

layout::layout(const std::vector<index_t>& extents, const std::vector<index_t>& strides)
    : layout(checked_rank(extents.size(), strides.size()), extents.data(), strides.data()) {}

// NOLINTNEXTLINE(*-member-init): the loop sets the axes that exist.
layout::layout(int rank, const index_t* extents, const index_t* strides) : rank_(rank) {
  if (rank < 0) core::refuse("layout: the rank is {}, but cannot be negative", rank);
  checked_rank(rank, rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0) core::refuse("layout: axis {} has extent {}, which is negative", axis, extents[axis]);
    axes_[axis] = {extents[axis], strides[axis]};
    if (extents[axis] == 0) size_ = 0;
  }
  for (int axis = 0; axis < rank; ++axis) size_ = core::checked_product(size_, extents[axis]);
  core::range_of(*this);  // Throws if an offset would overflow.
}

void layout::refuse_axis(int axis) const {
  core::refuse("layout: there is no axis {} in {}, whose rank is {}", axis, core::extents_text(*this), rank_);
}

layout layout::transposed() const {
  if (rank_ < 2) core::refuse("layout: transposing needs two axes, but the rank is {}", rank_);
  layout result = *this;
  std::swap(result.axes_[rank_ - 1], result.axes_[rank_ - 2]);
  return result;
}

layout layout::permuted(const std::vector<int>& order) const {
  std::vector<int> axes(rank_);
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes)) {
    core::refuse("layout: the order {{{}}} must name each of {} axes once, from 0", core::join(order, ", "), rank_);
  }
  layout result = *this;
  for (const int axis : axes) result.axes_[axis] = axes_[order[axis]];
  return result;
}

layout layout::sliced(int axis, index_t begin, index_t end, index_t step) const {
  const index_t length = extent(axis);
  const bool forwards = step > 0 && 0 <= begin && begin <= end && end <= length;
  const bool backwards = step < 0 && -1 <= end && end <= begin && begin < length;
  if (!forwards && !backwards) {
    core::refuse("layout: the slice from {} to {} in steps of {} does not lie in axis {}, whose extent is {}", begin,
                 end, step, axis, length);
  }
  layout result = *this;
  axis_steps& part = result.axes_[axis];
  part.extent = begin == end ? 0 : (end - begin + (forwards ? -1 : 1)) / step + 1;
  if (part.extent > 1) part.stride = core::checked_product(part.stride, step);
  result.size_ = size_ == 0 ? 0 : size_ / length * part.extent;
  return result;
}

bool operator==(const layout& x, const layout& y) noexcept {
  if (x.rank_ != y.rank_) return false;
  for (int axis = 0; axis < x.rank_; ++axis) {
    if (x.axes_[axis].extent != y.axes_[axis].extent) return false;
    if (x.axes_[axis].stride != y.axes_[axis].stride && x.axes_[axis].extent > 1 && x.size_ > 0) return false;
  }
  return true;
}

std::string to_string(const layout& shape) {
  std::string text = core::extents_text(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    text += core::formatted("{}{}", axis == 0 ? " with strides " : ",", shape.stride(axis));
  }
  return text;
}

layout detail::packed(const index_t* extents, std::size_t rank, bool first_is_fastest) {
  const int axes = checked_rank(rank, rank);
  std::array<index_t, max_rank> strides;  // NOLINT(*-member-init): only what is written is read.
  index_t stride = 1;
  for (int i = 0; i < axes; ++i) {
    const int axis = first_is_fastest ? i : axes - 1 - i;
    strides[axis] = stride;
    stride = core::checked_product(stride, std::max<index_t>(extents[axis], 1));
  }
  return {axes, extents, strides.data()};
}

}  // namespace warpnest
