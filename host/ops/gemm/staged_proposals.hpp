#pragma once

#include <vector>

#include "host/ops/gemm/staged_shape.hpp"

namespace warpnest::ops::gemm {

/// The few dozen settings of `gemm_staged` that could be the fastest for a problem.
std::vector<staged_parameters> staged_proposals(const form& f, const core::device_info& device, bool matrix_unit);

}  // namespace warpnest::ops::gemm
