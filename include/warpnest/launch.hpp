/// Chooses the grid and block size of the caller's own grid-stride kernel, by the launch model and the tuning tables.
#pragma once

#include <cstddef>
#include <string>

#include "warpnest/plan.hpp"

namespace warpnest {

/// What `launch_for` cannot find out from the kernel itself.
struct launch_options {
  std::string name{};    ///< Identifies the kernel to `tuning::tune` and in the tuning tables.
  int block = 0;         ///< A fixed block size, if the kernel needs one. At 0, a power of two from 32 up is chosen.
  int shared_bytes = 0;  ///< Dynamic shared memory, for each block.
  int shared_bytes_per_thread = 0;  ///< More of it, for each thread.
};

/// What goes between `<<<` and `>>>`.
struct launch_config {
  unsigned grid = 0;                   ///< Blocks.
  unsigned block = 0;                  ///< Threads in each.
  std::size_t shared_bytes = 0;        ///< Dynamic shared memory, for each block.
  chooser chosen_by = chooser::model;  ///< Whether a table or the launch model chose them.
};

namespace detail {
const core::operation& launch_operation();
launch_config launch_for(const context& ctx, const void* kernel, index_t items, const launch_options& options);
}  // namespace detail

/// The launch configuration for a `__global__` function with a 1-D grid-stride loop over `items`, which must work for
/// any grid size. The context caches the answer, so it is cheap to ask before every launch.
template <class... Arguments>
launch_config launch_for(const context& ctx, void (*kernel)(Arguments...), index_t items,
                         const launch_options& options = {}) {
  return detail::launch_for(ctx, reinterpret_cast<const void*>(kernel), items, options);
}

}  // namespace warpnest
