/// Designs and costs the boxes that kernels stage through shared memory.
#pragma once

#include <array>

#include "cuda/common/box.hpp"
#include "host/core/launch.hpp"

namespace warpnest::core {

/// A three-axis array in global memory, to be cut into boxes.
struct boxed_array {
  std::array<index_t, 3> extent;
  std::array<index_t, 3> stride;
  std::array<int, 3> box_extent;
  int element_bytes;
  int alignment;  ///< Of its first element, in bytes.
};

/// A box that lies in shared memory in the array's own order, with no padding. Its widths and footprint are not set.
kernels::box dense_box(const boxed_array& array);

/// Pads a box: each line to `line` elements, and each plane of lines by `plane_padding` more.
void set_pitches(kernels::box& box, int line, int plane_padding);

/// The widest access, in elements, that stays aligned in shared memory wherever a line starts.
int aligned_width(const kernels::box& box, int element_bytes);

/// Sets the widest copies that the array and the box's pitches allow.
void set_widths(kernels::box& box, const boxed_array& array);

/// Shifts a box, after `set_widths`, if its corners are off the cache lines and it can be shifted without misaligning
/// the kernel's own accesses to it, which are `used_width` wide. It then needs one more line of shared memory.
void shift_if_useful(kernels::box& box, const boxed_array& array, int used_width);

/// The bytes that the array's first element must be aligned to.
int alignment_needed(const kernels::box& box, int used_width, int element_bytes);

/// What a block spends to move one box. With `whole` false it takes the path that checks edges.
piece_cost copy_cost(const kernels::box& box, const boxed_array& array, int threads, bool whole, bool inwards);

}  // namespace warpnest::core
