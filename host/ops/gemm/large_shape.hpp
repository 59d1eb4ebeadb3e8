/// From the tuned parameters of `gemm_large` to the constants that it is compiled with.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cuda/gemm/large_shape.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

struct large_parameters {
  int tile_m, tile_n;  ///< The outputs of a thread; or, with matrix instructions, the 8x8 tiles of a warp.
  int warps_m, warps_n;
  int chunk;   ///< Terms staged at a time.
  int stages;  ///< Chunks in shared memory at once.
  /// For multiply-adds on an input that is contiguous along k: the terms in one read. At 1, its copies turn it.
  int depth_a, depth_b;
  int splits;  ///< The parts along k of each tile of the last wave.

  static std::vector<std::string_view> names() {
    return {"tile_m", "tile_n", "warps_m", "warps_n", "chunk", "stages", "depth_a", "depth_b", "splits"};
  }
};

inline bool widens(int unit, int element_bytes) { return unit == kernels::fp64_matrices && element_bytes == 4; }

/// Nothing if the parameters are illegal.
std::optional<kernels::large_shape> large_shape(const form& f, const core::device_info& device,
                                                const large_parameters& p, kernels::gemm_unit unit);

/// The registers that a thread of this shape is allowed for.
int registers_needed(const kernels::large_shape& shape, int element_bytes);

}  // namespace warpnest::ops::gemm
