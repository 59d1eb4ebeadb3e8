#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/detail/request.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/stream.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace core {
class plan_state;
}  // namespace core

/// What the caller decides about a plan.
struct plan_options {
  /// Forces a candidate, such as "staged:tile_m=4,tile_n=4". The launch model chooses any parameters that it omits.
  std::string pin{};
  bool allow_vendor = true;  ///< False forbids cuBLAS's kernels.
};

/// The kinds of kernel.
enum class kernel_sort {
  plain,        ///< One thread per output. Legal for every problem.
  general,      ///< Precompiled, with run-time sizes.
  specialised,  ///< JIT-compiled with NVRTC for these sizes, when planning.
  vendor,       ///< cuBLAS.
};

/// Who chose a kernel: the caller, the problem's entry in a tuning table, a near entry, or the launch model.
enum class chooser { pinned, table, nearest, model };

/// These give the enumerator's name.
const char* to_string(kernel_sort sort) noexcept;
const char* to_string(chooser who) noexcept;

/// One way to run a problem.
struct candidate {
  std::string name;  ///< The kernel and its parameters, as `plan_options::pin` takes them.
  kernel_sort sort = kernel_sort::plain;
  double estimated_microseconds = 0;  ///< By the launch model.
};

/// One kernel launch of a plan.
struct launch_report {
  index_t grid = 0;
  int block = 0;
  int shared_bytes = 0;
  int registers = 0;
  int blocks_per_sm = 0;  ///< How many blocks an SM holds at once.
  double occupancy = 0;   ///< The fraction of an SM's maximum threads that those blocks use.
  double waves = 0;       ///< The grid size divided by the blocks that the whole GPU holds at once.
};

/// What `plan::explain` says, as data.
struct plan_report {
  std::string problem;  ///< The problem line.
  std::string device;
  candidate kernel;
  chooser chosen_by = chooser::model;
  std::string reason;
  std::string order;  ///< The steps that the problem was split into. May be empty.
  std::vector<launch_report> launches;
  std::string fallback;  ///< The kernel for calls that the first cannot take, such as less aligned ones. May be empty.
  std::size_t workspace_bytes = 0;
  std::size_t constant_bytes = 0;  ///< Device memory for the transformed copies of its tables or filter.
  std::string model;               ///< The launch model that made the estimates. Empty on the reference context.
};

/// What every run takes. Where a plan takes options of its own, they end with these two members.
struct run_options {
  stream_ref stream = nullptr;
  void* workspace = nullptr;  ///< `workspace_bytes()` of the caller's memory. Null uses the context's pool.
};

/// The same for the operations that compute `out = alpha * result + beta * out`.
template <class T>
struct scaled_options {
  scalar<T> alpha = 1;  ///< At 0, the inputs are ignored, even if they are NaN.
  scalar<T> beta = 0;   ///< At 0, the output is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
inline any_options erased(const run_options& options) { return {{}, {}, options.stream, options.workspace}; }

/// For any options struct that has the members of `scaled_options`.
template <class Options>
any_options erased(const Options& options) {
  return {options.alpha.erased(), options.beta.erased(), options.stream, options.workspace};
}

}  // namespace detail

/// The base class of every operation's plan. A plan is immutable, cheap to copy, and may run on many streams and
/// threads at once. A CUDA graph that captured a run keeps the plan and its constant data alive.
class plan {
 public:
  /// Plans the problem of a line, such as "gemm type=f64 m=8 n=8 k=8 batch=1e6", to inspect it or to warm the cache.
  plan(const context& ctx, std::string_view problem_line, const plan_options& options = {});

  /// The kernel, grid, block, occupancy and waves, and who chose them.
  [[nodiscard]] std::string explain() const;
  /// The same as data.
  [[nodiscard]] const plan_report& report() const noexcept;
  /// The scratch memory that a run needs. Pass it in the run's options, 256-byte aligned, or the context provides it.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept { return report().workspace_bytes; }
  /// Every candidate for this plan's problem, fastest first by the launch model's estimate.
  [[nodiscard]] std::vector<candidate> candidates() const;

 protected:
  plan(const context& ctx, const detail::request& call, detail::element_promise elements, const plan_options& options);

  /// Name the list's type in the call: nvcc 13.0 mistranslates a bare braced list here.
  void run(const detail::operand_list& operands, const detail::any_options& options) const;

 private:
  std::shared_ptr<const core::plan_state> state_;
};

/// Every candidate for the problem of a line, fastest first by the launch model's estimate. Compiles nothing.
std::vector<candidate> candidates(const context& ctx, std::string_view problem_line);

}  // namespace warpnest
