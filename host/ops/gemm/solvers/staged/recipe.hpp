#pragma once

#include "host/ops/gemm/solvers/staged/shape.hpp"

namespace warpnest::ops::gemm {

/// The form of the partial products that split-K leaves in the workspace.
form partial_products(form f);

/// An instance of `gemm_staged`, and how its grid covers a problem.
struct staged_grid {
  kernels::gemm_shape shape;
  core::kernel_source source;
  kernels::gemm_cuts cuts;
  index_t blocks;
};

/// With `blocks_per_sm` above 0 it splits k, and `shape` must be one for `partial_products(f)`. Nothing if the grid
/// would be too large, or there is nothing to split.
std::optional<staged_grid> grid_of(const form& f, const core::device_info& device, const kernels::gemm_shape& shape,
                                   core::kernel_source source, int blocks_per_sm);

core::block_counts count_staged(const form& given, const core::device_info& device, const staged_grid& grid);
core::recipe staged_recipe(const form& f, const core::device_info& device, const staged_grid& grid);

}  // namespace warpnest::ops::gemm
