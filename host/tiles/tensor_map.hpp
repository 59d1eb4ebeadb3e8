/// The tensor maps through which TMA reads a batch of matrices.
#pragma once

#include "cuda/common/tensor_map.hpp"
#include "host/arrays/element_types.hpp"

namespace warpnest::core {

/// Matrices whose lines are contiguous. A box is 128 bytes of `box_lines` lines, and arrives with the 128-byte swizzle.
struct mapped_matrices {
  dtype type;
  index_t line_length, lines, count;
  index_t line_stride, matrix_stride;  ///< In elements. The second does not matter for one matrix.
  int box_lines;
  bool rounds_to_tf32 = false;

  /// Whether TMA can read these sizes and strides. Their address must also be a multiple of 16 bytes.
  [[nodiscard]] bool is_legal() const;
  /// The GPU must be current.
  [[nodiscard]] kernels::tensor_map at(const void* address) const;
};

}  // namespace warpnest::core
