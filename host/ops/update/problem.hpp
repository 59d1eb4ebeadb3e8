#pragma once

#include <optional>

#include "host/core/loops.hpp"
#include "host/core/operation.hpp"

namespace warpnest::ops::update {

const core::operation& fill_operation();
const core::operation& axpby_operation();

/// An axpby, or a fill if there is no x.
class problem final : public core::problem {
 public:
  problem(dtype type, const std::optional<layout>& x, const layout& y, int alignment);

  [[nodiscard]] const core::operation& op() const override { return is_fill() ? fill_operation() : axpby_operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return alignment_; }
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] bool is_fill() const { return operands_.size() == 1; }
  [[nodiscard]] dtype type() const { return operands_.front().type; }
  /// Array 0 is y, and array 1 is x.
  [[nodiscard]] const core::loops& nest() const { return nest_; }

 private:
  core::loops nest_;
  int alignment_ = 0;
};

std::vector<core::solver> solvers();

}  // namespace warpnest::ops::update
