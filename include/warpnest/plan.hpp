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
#include "warpnest/scalar.hpp"
#include "warpnest/stream.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace core {
class constant_data;
class plan_state;
}  // namespace core

/// What the caller decides about a plan.
struct plan_options {
  /// A candidate, such as "staged:tile_m=4,tile_n=4". The launch model chooses the parameters that it leaves out.
  std::string pin{};
  bool allow_vendor = true;  ///< False forbids cuBLAS's kernels.
};

/// How a kernel comes about.
enum class kernel_sort {
  plain,        ///< One thread an output. Legal for every problem.
  general,      ///< Precompiled, with run-time sizes.
  specialised,  ///< Compiled for these sizes when planning.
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
  double occupancy = 0;   ///< The share of an SM's threads that those blocks take.
  double waves = 0;       ///< The grid over the blocks that the whole GPU holds at once.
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
  std::size_t constant_bytes = 0;  ///< Of the form that it keeps its tables or its filter in.
};

/// What every run takes. Where a plan takes options of its own, they end with these two members.
struct run_options {
  stream_ref stream = nullptr;
  void* workspace = nullptr;  ///< `workspace_bytes()` of the caller's memory. Null borrows from the context.
};

/// The same for the operations that compute `out = alpha * result + beta * out`.
template <class T>
struct scaled_options {
  scalar<T> alpha = 1;  ///< At 0, the inputs do not count, even if they are NaN.
  scalar<T> beta = 0;   ///< At 0, the output is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
using constants = std::shared_ptr<const core::constant_data>;

/// The options of a run, without their types.
struct any_options {
  any_scalar alpha{};
  any_scalar beta{};
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  const void* closure = nullptr;  ///< The caller's own functions or constant data, for the operations that take them.
};

inline any_options erased(const run_options& options, const void* closure = nullptr) {
  return {{}, {}, options.stream, options.workspace, closure};
}

/// For any options that end as `scaled_options` does.
template <class Options>
any_options erased(const Options& options, const void* closure = nullptr) {
  return {options.alpha.erased(), options.beta.erased(), options.stream, options.workspace, closure};
}
}  // namespace detail

/// What the plans of all operations share. A plan is immutable, cheap to copy, and may run on many streams and threads
/// at once. A graph that captured a run keeps what that run needs.
class plan {
 public:
  /// Plans the problem of a line, such as "gemm type=f64 m=8 n=8 k=8 batch=1e6", to inspect it or to warm the cache.
  plan(const context& where, std::string_view problem_line, const plan_options& options = {});

  /// The kernel, grid, block, occupancy and waves, and who chose them.
  [[nodiscard]] std::string explain() const;
  /// The same as data.
  [[nodiscard]] const plan_report& report() const noexcept;
  /// The memory that a run needs. Pass it in the run's options, 256-byte aligned, or the context lends it.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept { return report().workspace_bytes; }
  /// Every candidate for this plan's problem, the launch model's favourite first.
  [[nodiscard]] std::vector<candidate> candidates() const;

 protected:
  explicit plan(std::shared_ptr<const core::plan_state> state) : state_(std::move(state)) {}

  void run(const detail::any_view* operands, std::size_t count, const detail::any_options& options) const;
  void run(std::initializer_list<detail::any_view> operands, const detail::any_options& options) const {
    run(operands.begin(), operands.size(), options);
  }

 private:
  std::shared_ptr<const core::plan_state> state_;
};

/// Every candidate for the problem of a line, the launch model's favourite first. Compiles nothing.
std::vector<candidate> candidates(const context& where, std::string_view problem_line);

}  // namespace warpnest
