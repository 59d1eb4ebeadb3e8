/// Tunes a program's own kernels, inside that program. Link `warpnest::tuning`.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <vector>

#include "warpnest/buffer.hpp"
#include "warpnest/context.hpp"
#include "warpnest/stream.hpp"

namespace warpnest::tuning {

/// An array in GPU memory that the work writes: a view or a whole buffer, of any type.
struct written_array {
  template <class T>
  written_array(const view<T>& array)
      : data(array.data()), shape(array.layout()), element_bytes(sizeof(T)), type(detail::dtype_or_byte<T>) {}
  template <class T>
  written_array(buffer<T>& array) : written_array(array.view(array.size())) {}

  void* data;
  layout shape;
  std::size_t element_bytes;
  dtype type;  ///< Floating-point results may differ by rounding. Any other must have the same bytes.
};

/// What the tuner needs beside the work itself. It needs `writes` or `reset`, or both.
struct tune_options {
  /// Puts back whatever the work writes that is not in `writes`. It is called before every run, and after the last.
  std::function<void()> reset{};
  /// Checks the result after a candidate's first run has finished. Returning false rejects the candidate.
  std::function<bool()> is_right{};
  stream_ref stream = nullptr;  ///< The one that the work is enqueued on.
  /// The tuner saves and restores these. It rejects a candidate whose results in them differ from the current launch's.
  std::vector<written_array> writes{};
};

/// What the tuner found for one named kernel.
struct tuned_kernel {
  std::string problem;            ///< Its line in the table.
  std::string candidate;          ///< The winner.
  double microseconds = 0;        ///< The time of the whole work with the winner.
  double model_microseconds = 0;  ///< The same with the launch model's choice.
};

/// Tunes each named `nest`, `transform_reduce` and `launch_for` that `work` calls on this thread, by running `work` a
/// few hundred times. The winners go into this GPU's table, and serve this context at once. All of the work is timed,
/// so give it little else to do.
std::vector<tuned_kernel> tune(const context& ctx, const std::function<void()>& work, const tune_options& options);

}  // namespace warpnest::tuning
