/// The launch of a caller's own grid-stride kernel. It is planned like any problem, and the caller runs it.
#pragma once

#include <memory>

#include "host/model/launch_model.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/launch.hpp"

namespace warpnest::ops::launch {

/// The defaults are used where `cudaFuncGetAttributes` cannot be called: on a described GPU, or for a problem line.
struct callers_kernel {
  kernels::instance code{nullptr, 32, 0};
  int most_threads = core::max_block;
};

/// Throws if the count or the options are out of range.
std::shared_ptr<const core::problem> make_problem(const callers_kernel& kernel, index_t items,
                                                  const launch_options& options);

}  // namespace warpnest::ops::launch
