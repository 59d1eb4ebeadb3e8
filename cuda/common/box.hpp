#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// A piece of a three-axis array that a block moves between global and shared memory. The host designs it, and kernels
/// get it as a constant. Its members are all ints, so that it can pass through `constant`.
struct box {
  int extent[3];
  int pitch[3];  ///< Strides in shared memory.
  int order[3];  ///< The axes as threads walk them: the fastest in global memory first.
  int packed;    ///< Whether that walk meets consecutive global addresses.
  /// Whether it lies as far into a row of shared memory as into a cache line, which lets a packed and dense box move in
  /// the widest accesses from any address.
  int shifted;
  int width;       ///< Elements to an access when the box is whole.
  int edge_width;  ///< Likewise when it overhangs the array; 0 if it never does.
  int footprint;   ///< The shared elements set aside for it.

  [[nodiscard]] WARPNEST_HD constexpr int volume() const { return extent[0] * extent[1] * extent[2]; }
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
