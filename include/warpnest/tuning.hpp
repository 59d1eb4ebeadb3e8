/// Tunes a program's own kernels, inside that program. Link `warpnest::tuning`.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

#include "warpnest/context.hpp"

namespace warpnest::tuning {

/// What the tuner needs beside the work itself.
struct tune_options {
  /// Puts back all that the work writes. It is called before every run, and once after the last.
  std::function<void()> reset{};
  /// Called after a candidate's first run has ended. One that gets false never wins.
  std::function<bool()> is_right{};
  cudaStream_t stream = nullptr;  ///< The one that the work is enqueued on.
};

/// What the tuner found for one named kernel.
struct tuned_kernel {
  std::string problem;            ///< Its line in the table.
  std::string candidate;          ///< The winner.
  double microseconds = 0;        ///< Of all the work, with the winner.
  double model_microseconds = 0;  ///< The same with the launch model's choice.
};

/// Tunes each named `nest`, `transform_reduce` and `launch_for` that `work` calls on this thread, by running `work` a
/// few hundred times. The winners go into this GPU's table, and serve this context at once. All of the work is timed,
/// so give it little else to do.
std::vector<tuned_kernel> tune(const context& where, const std::function<void()>& work,
                               const tune_options& options = {});

}  // namespace warpnest::tuning
