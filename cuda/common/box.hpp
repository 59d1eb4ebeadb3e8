#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// A `packed` that holds only within each slice along axis 0, for a window whose slices lie anywhere.
inline constexpr int packed_slices = 2;

/// A piece of an array that a block moves between global and shared memory. The host designs it, and kernels
/// get it as a constant. Its members are all ints, so that it can pass through `constant`.
template <int Axes>
struct basic_box {
  static constexpr int axes = Axes;

  int extent[Axes];
  int pitch[Axes];  ///< Strides in shared memory.
  int order[Axes];  ///< The axes as threads walk them: the fastest in global memory first.
  int packed;       ///< Whether that walk meets consecutive global addresses.
  /// Whether it lies as far into a row of shared memory as into a cache line, which lets a packed and dense box move in
  /// the widest accesses from any address.
  int shifted;
  int width;       ///< Elements to an access when the box is whole.
  int edge_width;  ///< Likewise when it overhangs the array; 0 if it never does.
  int footprint;   ///< The shared elements set aside for it.

  /// The product of the extents from one level of the walk on.
  [[nodiscard]] WARPNEST_HD constexpr int volume(int level = 0) const {
    int product = 1;
    for (; level < Axes; ++level) product *= extent[order[level]];
    return product;
  }
  [[nodiscard]] WARPNEST_HD constexpr int offset(int i, int j, int k) const {
    return i * pitch[0] + j * pitch[1] + k * pitch[2];
  }
  /// Whether the walk meets consecutive shared addresses.
  [[nodiscard]] WARPNEST_HD constexpr bool dense() const {
    int expected = 1;
    for (const int axis : order) {
      if (extent[axis] > 1 && pitch[axis] != expected) return false;
      expected *= extent[axis];
    }
    return true;
  }
};

using box = basic_box<3>;
/// For nests with more loops than a batch of matrices has.
using deep_box = basic_box<6>;

/// A three-axis array in global memory.
template <class T>
struct strided {
  T* data;
  index_t stride[3];

  [[nodiscard]] WARPNEST_HD T* at(index_t i, index_t j, index_t k) const {
    return data + i * stride[0] + j * stride[1] + k * stride[2];
  }
};

}  // namespace warpnest::kernels
