/// The entries behind lines.hpp.
#include "host/core/context_state.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "host/ops/lines/problem.hpp"

namespace warpnest {
namespace {

using core::refuse;
using ops::lines::sweep_structure;

/// Refuses operators that do not belong with this context and state. The problem checks the rest.
std::vector<sweep_structure> structures_of(const context& where, dtype type, const std::vector<line_sweep>& sweeps,
                                           const layout& state, std::optional<int> variable_axis) {
  std::vector<sweep_structure> all;
  for (const line_sweep& sweep : sweeps) {
    const auto fault = [&](const auto&... parts) { refuse("lines: the operator of sweep ", all.size(), parts...); };
    core::check_constants(core::cat("lines: the operator of sweep ", all.size()), sweep.operators.get(), where, type);
    const ops::lines::operator_set& set = *sweep.operators;
    const index_t variables = std::ssize(set.operator_of);
    if (variables > 1 && !variable_axis)
      fault(" has ", variables, " variables, so variable_axis must say where they lie");
    if (variables > 1 && variable_axis && *variable_axis >= 0 && *variable_axis < state.rank() &&
        state.extent(*variable_axis) != variables)
      fault(" has ", variables, " variables, but axis ", *variable_axis, " of in has ", state.extent(*variable_axis));
    all.push_back({sweep.axis, set.structure});
  }
  return all;
}

}  // namespace

std::shared_ptr<const core::plan_state> detail::plan_lines(const context& where, dtype type,
                                                           const std::vector<line_sweep>& sweeps,
                                                           const lines_problem& problem, const plan_options& options) {
  return where.state().plan(std::make_shared<const ops::lines::problem>(
                                type, structures_of(where, type, sweeps, problem.in, problem.variable_axis), problem.in,
                                problem.out, problem.variable_axis, problem.alignment),
                            options);
}

void detail::solve_lines(const context& where, const std::vector<line_sweep>& sweeps, any_view in, any_view out,
                         const lines_options& options) {
  // The kept plan depends on the operators' structure alone. Their values come with each call.
  const std::vector<sweep_structure> structures =
      structures_of(where, in.type, sweeps, *in.shape, options.variable_axis);
  std::string variant =
      core::variant_of('l', structures.size(), options.variable_axis.has_value(), options.variable_axis.value_or(0));
  variant.append(reinterpret_cast<const char*>(structures.data()), structures.size() * sizeof(sweep_structure));
  where.state().run_kept(variant, std::array{in, out},
                         {.stream = options.stream, .workspace = options.workspace, .closure = &sweeps},
                         [&](int alignment) {
                           return std::make_shared<const ops::lines::problem>(
                               in.type, structures, *in.shape, *out.shape, options.variable_axis, alignment);
                         });
}

}  // namespace warpnest
