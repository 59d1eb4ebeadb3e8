#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// The constants of `thin_product`.
struct thin_shape {
  int terms;
  int held;     ///< The rows that a thread holds in registers.
  int width;    ///< Adjacent rows in one store: 1, or a vector width that divides `held`.
  int lanes;    ///< Threads across the rows. The others take other columns.
  int columns;  ///< The columns of a block's tile.
  int threads, min_blocks;

  [[nodiscard]] WARPNEST_HD constexpr int rows() const { return lanes * held; }
  /// The stride between columns in shared memory: an odd number of 16-byte packs, which avoids bank conflicts.
  [[nodiscard]] WARPNEST_HD constexpr int pitch(int element_bytes) const {
    const int pack = widest_access / element_bytes;
    return (ceil_div(terms, pack) | 1) * pack;
  }
  /// Shared memory holds the columns' terms, and then their offsets in the output.
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes(int element_bytes) const {
    return columns * (pitch(element_bytes) * element_bytes + static_cast<int>(sizeof(index_t)));
  }
};

}  // namespace warpnest::kernels
