#pragma once

#include <optional>

#include "host/ops/gemm/staged_shape.hpp"

namespace warpnest::ops::gemm {

/// The form of the partial products that a split of k leaves in the workspace.
form partial_products(form f);

/// The launches, and their costs, of an instance of `gemm_staged`. With `blocks_per_sm` above 0 it splits k, and
/// `shape` must be one for `partial_products(f)`. Nothing if the grid would be too large, or there is nothing to split.
std::optional<core::recipe> staged_recipe(const form& f, const core::device_info& device,
                                          const kernels::gemm_shape& shape, core::kernel_source source,
                                          int blocks_per_sm);

}  // namespace warpnest::ops::gemm
