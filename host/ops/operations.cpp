#include "host/ops/operations.hpp"

#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/conv/problem.hpp"
#include "host/ops/field/problem.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/ops/launch/problem.hpp"
#include "host/ops/lines/problem.hpp"
#include "host/ops/reduce/problem.hpp"
#include "host/ops/spectral/problem.hpp"
#include "host/ops/update/problem.hpp"

namespace warpnest {
namespace {

std::shared_ptr<const core::problem> plannable(std::string_view line) {
  std::shared_ptr<const core::problem> task = ops::parse_problem(line);
  if (task->op().is_callers_own)
    core::refuse(core::quote(line), " runs code of a program's own, so only its call can plan it");
  return task;
}

}  // namespace

const ops::operation_list& ops::operations() {
  static const operation_list all{&gemm::operation(),
                                  &reduce::operation(),
                                  &contract::operation(),
                                  &spectral::operation(),
                                  &lines::operation(),
                                  &field::operation(),
                                  &conv::operation(),
                                  &update::fill_operation(),
                                  &update::axpby_operation(),
                                  &reduce::nest_operation(),
                                  &reduce::transform_reduce_operation(),
                                  &launch::operation()};
  return all;
}

std::shared_ptr<const core::problem> ops::parse_problem(std::string_view line, const operation_list& known) {
  const core::problem_line words(line);
  return core::find_operation(words, known).parse(words);
}

plan::plan(const context& where, std::string_view problem_line, const plan_options& options)
    : plan(where.state().plan(plannable(problem_line), options)) {}

std::vector<candidate> candidates(const context& where, std::string_view problem_line) {
  return core::list_candidates(*where.state().where, *plannable(problem_line));
}

}  // namespace warpnest
