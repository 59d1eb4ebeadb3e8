#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "host/plan/plan_state.hpp"
#include "tuning/check_kernels.hpp"
#include "tuning/search.hpp"
#include "tuning/timer.hpp"
#include "warpnest/buffer.hpp"

namespace warpnest::tuning {

/// The array of pointers for a batch that is passed by pointers, whose element 0 is at `first`.
std::vector<void*> pointers_into(const core::operand& operand, void* first);

/// Random inputs and expected results for one problem on the current GPU, to check and time kernels with.
class trial {
 public:
  trial(const context& gpu, const core::problem& task);

  /// The operands, an alpha of 1, a beta of 0, and the trial's stream.
  [[nodiscard]] const core::call& args() const { return args_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Returns a function that enqueues one run of a plan, with a workspace that is preallocated and poisoned.
  [[nodiscard]] std::function<void()> runner(std::shared_ptr<const core::plan_state> plan) const;

  /// Poisons the outputs, or gives those that are also read their first values again.
  void reset_outputs() const;

  /// Resets the outputs, runs `enqueue`, and checks every element, the gaps between them and the guard zones.
  /// Returns what is wrong, or an empty string. `leniency` multiplies the tolerance, for code that is not ours.
  [[nodiscard]] std::string check(const std::function<void()>& enqueue, double leniency = 1);

 private:
  struct output {
    dtype type;
    void* begin;  ///< The start of the guard zone before it.
    index_t count;
    buffer<double> value;
    buffer<double> tolerance;
    std::optional<buffer<std::byte>> first_values{};  ///< Only for an output that is also read.
  };

  void poison(void* memory, std::size_t bytes) const;

  context gpu_;
  cuda_owner<cudaStream_t> stream_;
  std::vector<buffer<std::byte>> storage_;
  core::uploads pointers_;
  std::vector<output> outputs_;
  buffer<mismatches> found_;
  core::residual_check by_residual_;
  std::vector<core::constant_use> constants_;
  core::call args_;
};

/// Checks and times candidates on a trial.
test_bed random_data_bed(const context& gpu, const core::problem& task);

}  // namespace warpnest::tuning
