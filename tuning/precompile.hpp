#pragma once

#include <cstddef>
#include <future>

#include "tuning/search.hpp"
#include "tuning/workload.hpp"
#include "warpnest/context.hpp"

namespace warpnest::tuning {

/// Fills the context's cache with the kernel of every candidate of these problems, and of what the tables choose for
/// them. With `only`, it takes just the candidates that such a search would try. Returns how many kernels that is.
std::size_t precompile(const context& ctx, const workload& problems, const std::optional<search_options>& only);

/// Compiles the kernels that a search will try into the cache, on low-priority threads. Destroying the future does not
/// wait for them. A failure is left for the search to find.
std::future<void> compile_in_background(const context& ctx, const std::shared_ptr<const core::problem>& task,
                                        const search_options& options);

}  // namespace warpnest::tuning
