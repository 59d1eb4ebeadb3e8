#pragma once

#include <cstddef>

#include "tuning/workload.hpp"
#include "warpnest/context.hpp"

namespace warpnest::tuning {

/// Fills the context's cache with the kernel of every candidate of these problems, and of what the tables choose for
/// them. Returns how many kernels that is.
std::size_t precompile(const context& where, const workload& problems);

}  // namespace warpnest::tuning
