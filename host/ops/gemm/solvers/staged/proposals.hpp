#pragma once

#include <vector>

#include "host/ops/gemm/solvers/staged/shape.hpp"

namespace warpnest::ops::gemm {

/// The few dozen settings of `gemm_staged` that could be the fastest for a problem.
std::vector<staged_parameters> staged_proposals(const form& f, const core::device_info& device, bool tensor_cores);

}  // namespace warpnest::ops::gemm
