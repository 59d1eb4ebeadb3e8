/// The launch of the caller's own grid-stride kernel, from the launch model and the tuning tables.
#pragma once

#include <cstddef>
#include <string>

#include "warpnest/plan.hpp"

namespace warpnest {

/// What `launch_for` cannot see in a kernel.
struct launch_options {
  std::string name{};  ///< What `tuning::tune` and the tuning tables know the kernel by.
  int block = 0;       ///< For a kernel that is written for one size of block. At 0 it gets a power of two from 32 on.
  int shared_bytes = 0;             ///< Dynamic shared memory, for each block.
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
launch_config launch_for(const context& where, const void* kernel, index_t items, const launch_options& options);
}

/// A launch for a `__global__` function that strides through `items` with the threads of a one-dimensional grid, of any
/// size. The context keeps the answer, so it is cheap to ask before every launch.
template <class... Arguments>
launch_config launch_for(const context& where, void (*kernel)(Arguments...), index_t items,
                         const launch_options& options = {}) {
  return detail::launch_for(where, reinterpret_cast<const void*>(kernel), items, options);
}

}  // namespace warpnest
