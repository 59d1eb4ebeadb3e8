#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// The constants of `thin_product`.
struct thin_shape {
  int terms;
  int held;     ///< Rows of a thread.
  int width;    ///< Adjacent rows in one store: 1, or a pack that divides `held`.
  int lanes;    ///< Threads across the rows. The others take other columns.
  int columns;  ///< Of a block.
  int threads, min_blocks;

  [[nodiscard]] WARPNEST_HD constexpr int rows() const { return lanes * held; }
  [[nodiscard]] WARPNEST_HD constexpr int pitch(int element_bytes) const {
    const int pack = widest_access / element_bytes;
    return (ceil_div(terms, pack) | 1) * pack;
  }
  /// The columns' terms, and then their offsets in the output.
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes(int element_bytes) const {
    return columns * (pitch(element_bytes) * element_bytes + static_cast<int>(sizeof(index_t)));
  }
};

}  // namespace warpnest::kernels
