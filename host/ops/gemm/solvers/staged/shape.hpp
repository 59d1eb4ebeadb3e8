/// Derives the compile-time constants of `gemm_staged` from its tuned parameters.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "cuda/gemm/shape.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/tiles/staging.hpp"

namespace warpnest::ops::gemm {

struct staged_parameters {
  int group;           ///< The matrices of the batch that one block computes.
  int tile_m, tile_n;  ///< The outputs of a thread; or, on tensor cores, the 8x8 tiles of a warp.
  int slices;          ///< Sets of threads that each sum a part of k.
  int pad;  ///< 0 keeps the inputs in shared memory as they are in global; 1 pads for wide, conflict-free reads.
  int block_m, block_n;  ///< The outputs of a block. 0 is the whole axis.
  int chunk;             ///< The length along k of one pipeline stage. 0 is all of k.
  int stages;            ///< Chunks in shared memory at once: 1 exactly when `chunk` is 0.
  int blocks_per_sm;     ///< Split-K grows the grid to this many blocks for each SM. 0 disables it.
};

/// The tensor cores that multiply this type without lowering its precision, if there are such.
inline std::optional<core::arithmetic_unit> tensor_unit(dtype type) {
  if (core::is_narrow(type)) return core::arithmetic_unit::f16_tensor;
  return type != dtype::c64 ? std::optional(core::arithmetic_unit::fp64_tensor) : std::nullopt;
}

/// a, b and c, each cut into the boxes of a shape.
std::array<core::boxed_array, 3> boxed_operands(const form& f, const kernels::gemm_shape& shape);

/// The widths of the kernel's own accesses to a, b and c in shared memory.
inline std::array<int, 3> used_widths(const kernels::gemm_shape& shape) {
  return {shape.a.width(), shape.b.width(), shape.c_width};
}

/// Whether the parameters suit the problem and each other. Their ranges are already checked.
bool is_legal_staged(const form& f, const staged_parameters& p);

/// Nothing if a block does not fit an SM.
std::optional<kernels::gemm_shape> staged_shape(const form& f, const core::device_info& device,
                                                const staged_parameters& p, bool tensor_cores);

/// The register budget of a thread of this shape.
int registers_needed(const kernels::gemm_shape& shape, dtype type);

/// The shared-memory cycles, with bank conflicts, of a warp's read of a, its read of b, and its write of c.
std::array<int, 3> bank_cycles(const form& f, const kernels::gemm_shape& shape);

}  // namespace warpnest::ops::gemm
