#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "host/core/plan_state.hpp"
#include "tuning/check_kernels.hpp"
#include "tuning/search.hpp"
#include "tuning/timer.hpp"
#include "warpnest/buffer.hpp"

namespace warpnest::tuning {

/// What a call takes for an operand by pointers, whose element 0 is at `first`.
std::vector<void*> pointers_into(const core::operand& operand, void* first);

/// A problem on the current GPU with random inputs of its own and their right results, to check and time kernels on.
class trial {
 public:
  trial(const context& gpu, const core::problem& task);

  /// The operands, an alpha of 1, a beta of 0, and the trial's stream.
  [[nodiscard]] const core::call& args() const { return args_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// What enqueues one run of a plan on this trial, with a workspace that is already allocated and holds poison.
  [[nodiscard]] std::function<void()> runner(std::shared_ptr<const core::plan_state> plan) const;

  /// Poisons the outputs, runs `enqueue`, and checks every element and the bytes between and round them.
  /// Returns what is wrong, or nothing. `leniency` multiplies the tolerance, for code that is not ours.
  [[nodiscard]] std::string check(const std::function<void()>& enqueue, double leniency = 1);

 private:
  struct output {
    dtype type;
    void* begin;  ///< Of the guard before it.
    index_t count;
    buffer<double> value;
    buffer<double> tolerance;
  };

  void poison(void* memory, std::size_t bytes) const;

  context gpu_;
  cuda_owner<cudaStream_t> stream_;
  std::vector<buffer<std::byte>> storage_;
  core::uploads pointers_;
  std::vector<output> outputs_;
  buffer<mismatches> found_;
  std::shared_ptr<const void> constants_;
  core::call args_;
};

/// Checks and times candidates on a trial.
test_bed random_data_bed(const context& gpu, const core::problem& task);

}  // namespace warpnest::tuning
