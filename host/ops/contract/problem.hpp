#pragma once

#include <optional>
#include <vector>

#include "host/core/composition.hpp"
#include "host/ops/contract/form.hpp"
#include "host/ops/contract/order.hpp"
#include "warpnest/contract.hpp"

namespace warpnest::ops::contract {

const core::operation& operation();

class problem final : public core::problem {
 public:
  /// Throws if the subscripts are not valid, or the layouts do not fit them.
  problem(dtype type, const contract_problem& given);
  /// A step of another contraction. It has no operands of its own.
  explicit problem(form part);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return form_.alignment; }
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }
  [[nodiscard]] const order& cheapest() const { return cheapest_; }
  [[nodiscard]] const std::optional<core::translation>& as_gemm() const { return as_gemm_; }
  [[nodiscard]] const std::optional<core::translation>& as_reduction() const { return as_reduction_; }

 private:
  form form_;
  order cheapest_;
  std::optional<core::translation> as_gemm_, as_reduction_;
};

std::shared_ptr<const core::problem> parse(const core::problem_line& any_case);

/// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
double error_factor(const form& f);

}  // namespace warpnest::ops::contract
