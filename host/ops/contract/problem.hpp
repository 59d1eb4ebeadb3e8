#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "host/ops/contract/nesting.hpp"
#include "host/ops/contract/order.hpp"
#include "host/plan/composition.hpp"
#include "warpnest/contract.hpp"

namespace warpnest::ops::contract {

/// The contraction as a GEMM or as a reduction, or nothing if it is not one.
std::optional<core::translation> gemm_translation(const form& f);
std::optional<core::translation> reduce_translation(const form& f);

class problem final : public core::problem_with<form> {
 public:
  /// Throws if the subscripts are not valid, or the layouts do not fit them.
  problem(core::specification given, std::string_view subscripts);
  problem(dtype type, const contract_problem& given)
      : problem(core::specify(detail::request_for(given), {{type, given.alignment}}), given.subscripts) {}
  /// A step of another contraction. It has no operands of its own.
  explicit problem(const form& part);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
  [[nodiscard]] const order& cheapest() const { return cheapest_; }
  [[nodiscard]] const std::optional<core::translation>& as_gemm() const { return translations().as_gemm; }
  [[nodiscard]] const std::optional<core::translation>& as_reduction() const { return translations().as_reduction; }
  [[nodiscard]] const std::vector<std::shared_ptr<const core::problem>>& nestings() const {
    return translations().nestings;
  }

 private:
  struct restatements {
    std::optional<core::translation> as_gemm, as_reduction;
    std::vector<std::shared_ptr<const core::problem>> nestings;
  };

  /// They are made on first use, since a call that shares the kernel of other sizes seldom needs them.
  [[nodiscard]] const restatements& translations() const {
    std::call_once(translated_, [this] {
      translations_ = {gemm_translation(form_), reduce_translation(form_), nestings_of(form_)};
    });
    return translations_;
  }

  order cheapest_ = cheapest_order(form_);
  mutable std::once_flag translated_;
  mutable restatements translations_;
};

/// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
double error_factor(const form& f);

}  // namespace warpnest::ops::contract
