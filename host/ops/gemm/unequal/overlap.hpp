#pragma once

#include <optional>
#include <span>
#include <utility>

#include "cuda/gemm/unequal/args.hpp"

namespace warpnest::ops::gemm {

/// The positions of two outputs that share an element, if any do. The list is in the order of their offsets.
std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const kernels::unequal_output> outputs);

}  // namespace warpnest::ops::gemm
