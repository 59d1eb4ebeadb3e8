#pragma once

#include <cstddef>
#include <future>

#include "tuning/search.hpp"
#include "tuning/workload.hpp"
#include "warpnest/context.hpp"

namespace warpnest::tuning {

/// Fills the context's cache with the kernel of every candidate of these problems, and of what the tables choose for
/// them. Returns how many kernels that is.
std::size_t precompile(const context& where, const workload& problems);

/// Puts the kernels that a search will try into the cache, on threads that give way to the caller's. Nothing waits for
/// them when the future goes. A failure is left for the search to find.
std::future<void> compile_in_background(const context& where, const std::shared_ptr<const core::problem>& task,
                                        const search_options& options);

}  // namespace warpnest::tuning
