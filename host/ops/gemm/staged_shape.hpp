/// From the tuned parameters of `gemm_staged` to the constants that it is compiled with.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "cuda/gemm/shape.hpp"
#include "host/core/staging.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

struct staged_parameters {
  int group;           ///< Problems in a block.
  int tile_m, tile_n;  ///< The outputs of a thread; or, with matrix instructions, the 8x8 tiles of a warp.
  int slices;          ///< Sets of threads that each sum a part of k.
  int pad;  ///< 0 keeps the inputs in shared memory as they are in global; 1 pads for wide, conflict-free reads.
  int block_m, block_n;  ///< The outputs of a block. 0 is the whole axis.
  int chunk;             ///< Terms staged at a time. 0 is all of k.
  int stages;            ///< Chunks in shared memory at once: 1 exactly when `chunk` is 0.
  int blocks_per_sm;     ///< k is split between blocks until there are this many. 0 does not split it.

  static std::vector<std::string_view> names() {
    return {"group", "tile_m", "tile_n", "slices", "pad", "block_m", "block_n", "chunk", "stages", "blocks_per_sm"};
  }
};

/// a, b and c, each cut into the boxes of a shape.
std::array<core::boxed_array, 3> boxed_operands(const form& f, const kernels::gemm_shape& shape);

/// The widths of the kernel's own accesses to a, b and c in shared memory.
inline std::array<int, 3> used_widths(const kernels::gemm_shape& shape) {
  return {shape.a.width(), shape.b.width(), shape.c_width};
}

/// Nothing if the parameters are illegal.
std::optional<kernels::gemm_shape> staged_shape(const form& f, const core::device_info& device,
                                                const staged_parameters& p, bool matrix_unit);

/// The registers that a thread of this shape is allowed for.
int registers_needed(const kernels::gemm_shape& shape, int element_bytes);

/// The cycles of shared memory for a warp's one read of a, one read of b, and one write of c.
std::array<int, 3> bank_cycles(const kernels::gemm_shape& shape, int element_bytes);

}  // namespace warpnest::ops::gemm
