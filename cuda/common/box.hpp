#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// The value of `packed` for a box that is contiguous only within each slice along axis 0, as in a `scattered_window`.
inline constexpr int packed_slices = 2;

/// A tile of an array that a block copies between global and shared memory. The host chooses its layout, and kernels
/// get it as a compile-time constant. Its members are all ints, so that it can pass through `constant`.
template <int Axes>
struct basic_box {
  static constexpr int axes = Axes;

  int extent[Axes];
  int pitch[Axes];  ///< Strides in shared memory.
  int order[Axes];  ///< The axes as threads walk them: the fastest in global memory first.
  int packed;       ///< Whether the box is contiguous in global memory in that order.
  /// Whether its start in shared memory is offset to match its global address within a cache line. That lets a packed
  /// and dense box use 16-byte accesses whatever its alignment.
  int shifted;
  int width;           ///< Elements per access when the box is wholly inside the array.
  int edge_width;      ///< Elements per access when it crosses the array's edge; 0 if it never does.
  int footprint;       ///< The elements of shared memory reserved for it.
  int is_whole_array;  ///< Whether every block copies the same elements.

  /// The product of the extents from one level of the walk on.
  [[nodiscard]] WARPNEST_HD constexpr int volume(int level = 0) const {
    int product = 1;
    for (; level < Axes; ++level) product *= extent[order[level]];
    return product;
  }
  [[nodiscard]] WARPNEST_HD constexpr int offset(int i, int j, int k) const {
    return i * pitch[0] + j * pitch[1] + k * pitch[2];
  }
  /// Whether the box is contiguous in shared memory in the order of the walk.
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
/// A box for loop nests that have more axes than a batch of matrices.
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
