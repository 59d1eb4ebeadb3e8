#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

namespace warpnest {

/// For extents, strides and counts.
using index_t = std::int64_t;

/// The most axes that a layout may have.
inline constexpr int max_rank = 32;

/// Where the elements of an array lie: an extent and a stride, counted in elements, for each axis.
class layout {
 public:
  /// Rank 0: one element.
  layout() noexcept {}  // NOLINT(*-member-init, *-use-equals-default): see `axes_`.
  /// An extent may be 0, and a stride 0 or negative.
  layout(std::initializer_list<index_t> extents, std::initializer_list<index_t> strides);
  layout(const std::vector<index_t>& extents, const std::vector<index_t>& strides);
  layout(int rank, const index_t* extents, const index_t* strides);
  layout(const layout& other) noexcept { *this = other; }  // NOLINT(*-member-init)
  layout& operator=(const layout& other) noexcept {        // NOLINT(*-self-assignment): each member is set to itself.
    rank_ = other.rank_;
    size_ = other.size_;
    for (std::size_t axis = 0; axis < static_cast<std::size_t>(rank_); ++axis) axes_[axis] = other.axes_[axis];
    return *this;
  }

  /// The number of axes.
  [[nodiscard]] int rank() const noexcept { return rank_; }
  /// These two throw if there is no such axis.
  [[nodiscard]] index_t extent(int axis) const { return axes_[checked(axis)].extent; }
  [[nodiscard]] index_t stride(int axis) const { return axes_[checked(axis)].stride; }
  /// The number of elements.
  [[nodiscard]] index_t size() const noexcept { return size_; }

  /// The last two axes exchanged.
  [[nodiscard]] layout transposed() const;
  /// Axis `i` of the result is axis `order[i]` of this layout.
  [[nodiscard]] layout permuted(const std::vector<int>& order) const;
  /// Indices `begin`, `begin + step`, ... of one axis, stopping before `end`. The step may be negative.
  /// The result starts `begin * stride(axis)` elements further on, which `view::sliced` accounts for.
  [[nodiscard]] layout sliced(int axis, index_t begin, index_t end, index_t step = 1) const;

  /// Equal layouts give every element the same offset, so the stride of an axis of extent 1 does not count.
  friend bool operator==(const layout& x, const layout& y) noexcept;
  friend bool operator!=(const layout& x, const layout& y) noexcept { return !(x == y); }

 private:
  [[nodiscard]] std::size_t checked(int axis) const {
    if (axis < 0 || axis >= rank_) refuse_axis(axis);
    return static_cast<std::size_t>(axis);
  }
  [[noreturn]] void refuse_axis(int axis) const;

  int rank_ = 0;
  index_t size_ = 1;
  struct axis_steps {
    index_t extent, stride;
  };
  /// Only the first `rank_` are ever written or read, so that a low rank pays nothing for the room.
  std::array<axis_steps, max_rank> axes_;
};

/// Such as "1000x8x13 with strides 104,13,1".
std::string to_string(const layout& shape);

namespace detail {
layout packed(const index_t* extents, std::size_t rank, bool first_is_fastest);

template <class... Extents>
using if_integers = std::enable_if_t<(std::is_integral_v<Extents> && ...), layout>;
}  // namespace detail

/// A packed layout whose last axis is the fastest.
template <class... Extents>
detail::if_integers<Extents...> row_major(Extents... extents) {
  const std::array<index_t, sizeof...(Extents)> list{static_cast<index_t>(extents)...};
  return detail::packed(list.data(), list.size(), false);
}
inline layout row_major(const std::vector<index_t>& extents) {
  return detail::packed(extents.data(), extents.size(), false);
}

/// A packed layout whose first axis is the fastest. A batch of BLAS matrices is `row_major(batch, n, m).transposed()`.
template <class... Extents>
detail::if_integers<Extents...> column_major(Extents... extents) {
  const std::array<index_t, sizeof...(Extents)> list{static_cast<index_t>(extents)...};
  return detail::packed(list.data(), list.size(), true);
}
inline layout column_major(const std::vector<index_t>& extents) {
  return detail::packed(extents.data(), extents.size(), true);
}

}  // namespace warpnest
