#include "host/ops/operations.hpp"

#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/conv/problem.hpp"
#include "host/ops/field/problem.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/ops/lines/problem.hpp"
#include "host/ops/reduce/problem.hpp"
#include "host/ops/spectral/problem.hpp"
#include "host/ops/update/problem.hpp"

namespace warpnest {

const ops::operation_list& ops::operations() {
  static const operation_list all{&gemm::operation(),     &reduce::operation(),      &contract::operation(),
                                  &spectral::operation(), &lines::operation(),       &field::operation(),
                                  &conv::operation(),     &update::fill_operation(), &update::axpby_operation()};
  return all;
}

std::shared_ptr<const core::problem> ops::parse_problem(std::string_view line, const operation_list& known) {
  const core::problem_line words(line);
  std::vector<std::string_view> names;
  for (const core::operation* op : known) {
    if (op->name == words.operation()) return op->parse(words);
    names.push_back(op->name);
  }
  core::refuse("there is no operation ", core::quote(words.operation()), "; the operations are ",
               core::join(names, ", "));
}

plan::plan(const context& where, const std::string& problem_line, const plan_options& options)
    : plan(where.state().plan(ops::parse_problem(problem_line), options)) {}

std::vector<candidate> candidates(const context& where, const std::string& problem_line) {
  return core::list_candidates(*where.state().where, *ops::parse_problem(problem_line));
}

}  // namespace warpnest
