#pragma once

#include <optional>

#include "host/arrays/loops.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::update {

/// An axpby, or a fill if there is no x.
class problem final : public core::problem {
 public:
  explicit problem(core::specification given);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] bool is_fill() const { return operands().size() == 1; }
  /// That of x is the problem's own.
  [[nodiscard]] dtype y_type() const { return operands().back().type; }
  /// Array 0 is y, and array 1 is x.
  [[nodiscard]] const core::loops& nest() const { return nest_; }

 private:
  core::loops nest_;
};

std::vector<core::solver> solvers();

}  // namespace warpnest::ops::update
