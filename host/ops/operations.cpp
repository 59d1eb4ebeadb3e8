#include "host/ops/operations.hpp"

#include "host/plan/context_state.hpp"
#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/warpnest.hpp"

namespace warpnest {
namespace {

std::shared_ptr<const core::problem> plannable(std::string_view line) {
  std::shared_ptr<const core::problem> task = ops::parse_problem(line);
  if (task->op().is_callers_own)
    core::refuse("{} runs code of a program's own, so only its call can plan it", core::quote(line));
  return task;
}

}  // namespace

const ops::operation_list& ops::operations() {
  static const operation_list all = [] {
    operation_list list;
    const auto add = [&](const core::operation& op) { list.push_back(&op); };
    const auto add_up_to = [&]<class Variant>(Variant last, const core::operation& (*descriptor)(Variant)) {
      for (int i = 0; i <= static_cast<int>(last); ++i) add(descriptor(static_cast<Variant>(i)));
    };
    add(detail::gemm_operation());
    add(detail::unequal_gemm_operation());
    add_up_to(reduce_op::argmax, detail::reduce_operation);
    add(detail::contract_operation());
    add_up_to(detail::spectral_op::interpolate, detail::spectral_operation);
    add_up_to(spectral::term::interpolate_2d, detail::term_operation);
    add_up_to(detail::gather_stage::unpack, detail::gather_scatter_operation);
    add(detail::lines_operation());
    add(detail::banded_operation());
    add_up_to(linalg::op::eigvalsh, detail::linalg_operation);
    add(detail::field_operation());
    add(detail::conv_operation());
    add(detail::fill_operation());
    add(detail::axpby_operation());
    add(detail::update_operation());
    add(detail::nest_operation());
    add(detail::transform_reduce_operation());
    add(detail::launch_operation());
    return list;
  }();
  return all;
}

std::shared_ptr<const core::problem> ops::parse_problem(std::string_view line, const operation_list& known) {
  return core::parse(core::problem_line(line), known);
}

plan::plan(const context& ctx, std::string_view problem_line, const plan_options& options)
    : state_(ctx.state().plan(plannable(problem_line), options)) {}

std::vector<candidate> candidates(const context& ctx, std::string_view problem_line) {
  return core::list_candidates(*ctx.state().runtime, *plannable(problem_line));
}

}  // namespace warpnest
