/// Derives the compile-time constants of `gemm_large` from its tuned parameters.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cuda/gemm/large_shape.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest::ops::gemm {

struct large_parameters {
  int tile_m, tile_n;  ///< The outputs of a thread; or, on tensor cores, the 8x8 tiles of a warp.
  int warps_m, warps_n;
  int chunk;   ///< The length along k of one pipeline stage.
  int stages;  ///< Chunks in shared memory at once.
  /// Without tensor cores, the terms in one read of a K-major input. At 1, the copy transposes the tile instead.
  int depth_a, depth_b;
  int splits;  ///< The split-K factor for the tiles of the last, partial wave.
};

/// Whether the kernel can do the problem with these parameters, whose ranges are already checked.
bool is_legal_large(const form& f, const large_parameters& p, kernels::gemm_unit unit);

/// Nothing if a block does not fit an SM.
std::optional<kernels::large_shape> large_shape(const form& f, const core::device_info& device,
                                                const large_parameters& p, kernels::gemm_unit unit);

/// The register budget of a thread of this shape.
int registers_needed(const kernels::large_shape& shape, dtype type);

}  // namespace warpnest::ops::gemm
