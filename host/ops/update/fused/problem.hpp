#pragma once

#include <array>

#include "cuda/update/fused/args.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::update {

/// The descriptor has an operand for each of the kernel's arrays, in their order, and then this one.
inline constexpr int result_slot = kernels::fused_arrays;

struct fused_form {
  static constexpr int absent = -1;

  dtype type;
  index_t count;
  int steps = 0;
  std::array<int, result_slot + 1> operand{};  ///< The position of each of the descriptor's operands in a call.
  kernels::fused_places places{};

  [[nodiscard]] bool has(int slot) const { return operand[slot] != absent; }
  /// Those that a run reads or writes, with each y twice.
  [[nodiscard]] int transfers() const {
    return steps +
           static_cast<int>(std::count_if(operand.begin(), operand.end() - 1, [](int i) { return i != absent; }));
  }

  /// The call's checks have made sure that an array which starts where a y does is the same view.
  template <class T>
  [[nodiscard]] kernels::fused_args<T> bind(const core::call& args) const {
    kernels::fused_args<T> bound{.count = count, .steps = steps};
    for (int array = 0; array < kernels::fused_arrays; ++array) {
      bound.source[array] = has(array) ? kernels::from_memory : kernels::all_ones;
      if (!has(array)) continue;
      bound.array[array] = static_cast<T*>(args.data[operand[array]]);
      for (int step = 0; step < std::min(steps, array / 3); ++step) {
        if (bound.array[kernels::y_array(step)] == bound.array[array]) bound.source[array] = step;
      }
    }
    if (!has(kernels::partner_array)) bound.source[kernels::partner_array] = steps - 1;
    const auto factor = [&](int number) {
      return args.more_factors != nullptr ? core::typed<T>(args.more_factors[number])
                                          : kernels::scalar_arg<T>{1, nullptr, nullptr};
    };
    for (int step = 0; step < steps; ++step) {
      bound.alpha[step] = factor(2 * step);
      bound.beta[step] = factor(2 * step + 1);
    }
    if (has(result_slot)) bound.partials = static_cast<T*>(args.workspace);
    return bound;
  }
};

class fused_problem final : public core::problem_with<fused_form> {
 public:
  explicit fused_problem(core::specification given);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
};

std::vector<core::solver> fused_solvers();

}  // namespace warpnest::ops::update
