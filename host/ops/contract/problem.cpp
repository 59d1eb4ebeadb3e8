#include "host/ops/contract/problem.hpp"

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/contract/solvers.hpp"
#include "host/ops/contract/subscripts.hpp"

namespace warpnest::ops::contract {
namespace {

std::vector<core::operand> operands_of(dtype type, const contract_problem& given) {
  std::vector<core::operand> operands;
  for (const layout& input : given.inputs)
    operands.push_back({array_name(static_cast<int>(operands.size()) + 1), type, input});
  operands.push_back({array_name(0), type, given.out, true});
  return operands;
}

form validated(dtype type, const contract_problem& given) {
  core::require_real("contract: out", type);
  if (std::ssize(given.inputs) > max_contract_inputs) {
    throw error(errc::limit_exceeded,
                core::cat("contract: ", given.inputs.size(), " inputs came, and the limit is ", max_contract_inputs));
  }
  core::check_operands("contract", operands_of(type, given));
  return {type, static_cast<int>(given.inputs.size()), core::checked_alignment("contract", given.alignment, type),
          loops_of(given)};
}

/// Makes a solver that keeps to the caller's own loop say so, where there was a choice.
void name_fused_order(core::solver& kernel) {
  kernel.design = [design = kernel.design](const core::problem& task, const core::device_info& device,
                                           const core::parameters& values) {
    std::optional<core::recipe> made = design(task, device, values);
    const form& f = static_cast<const problem&>(task).canonical();
    if (made && made->order.empty() && f.inputs > 2) made->order = spelt(f, fused_order(f)) + " as one fused loop";
    return made;
  };
}

}  // namespace

problem::problem(dtype type, const contract_problem& given) : problem(validated(type, given)) {
  operands_ = operands_of(type, given);
  // An input that moves with the output along every loop leaves none to sum over.
  for (int input = 1; input <= form_.inputs; ++input) {
    const auto moves_with_output = [input](const loop& one) {
      return one.is_kept() && one.stride[input] == one.stride[0];
    };
    if (std::ranges::all_of(form_.loops, moves_with_output))
      operands_.back().in_place_of |= 1U << form_.operand_of(input);
  }
}

problem::problem(form part)
    : form_(std::move(part)),
      cheapest_(cheapest_order(form_)),
      as_gemm_(gemm_translation(form_)),
      as_reduction_(reduce_translation(form_)) {}

core::least_work problem::work() const { return {form_.bytes(), flops_of(form_, cheapest_), form_.type}; }

bool problem::reads_inputs(const core::call& args) const {
  return !form_.is_trivial() && !core::is_host_zero(form_.type, args.alpha);
}

const core::operation& operation() {
  static const core::operation op = [] {
    core::operation made{"contract", parse, borrowed_solvers()};
    made.solvers.insert(made.solvers.end(), {staged_solver(), chained_solver(), pairwise_solver(true),
                                             pairwise_solver(false), transposed_solver(), plain_solver()});
    std::ranges::for_each(made.solvers, name_fused_order);
    return made;
  }();
  return op;
}

}  // namespace warpnest::ops::contract
