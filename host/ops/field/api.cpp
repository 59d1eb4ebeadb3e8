/// The entries behind field.hpp.
#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/field/problem.hpp"

namespace warpnest {
namespace {

const ops::field::table_set& checked(const core::constant_data* tables, const context& where, dtype type) {
  return static_cast<const ops::field::table_set&>(
      core::constant_values::checked("field: the set of tables", tables, where, type));
}

std::shared_ptr<const core::problem> problem_of(const ops::field::table_set& tables, const field_problem& layouts) {
  const auto task = std::make_shared<const ops::field::problem>(tables.type, tables.symmetry, layouts);
  task->check_reach(tables);
  return task;
}

}  // namespace

std::shared_ptr<const core::plan_state> detail::plan_field(const context& where, dtype type, const constants& tables,
                                                           const field_problem& problem, const plan_options& options) {
  const ops::field::table_set& set = checked(tables.get(), where, type);
  auto made = where.state().plan(problem_of(set, problem), options);
  made->derive_from(set);
  return made;
}

void detail::field_call::expect(std::size_t components, bool scaled) const {
  if (sources != components || targets != components)
    core::refuse("field: m has ", sources, " components and h has ", targets, ", but the tables are for ", components);
  if (scaled != (operands.size() > sources + targets))
    core::refuse(scaled ? "field: no scale came, but the plan is for one"
                        : "field: a scale came, but the plan has none");
}

void detail::field_sum(const context& where, const field_call& call) {
  const ops::field::table_set& set =
      checked(static_cast<const core::constant_data*>(call.options.closure), where, call.type);
  const bool scaled = call.operands.size() > call.sources + call.targets;
  call.expect(set.symmetry.components(), scaled);
  // The kept plan depends on the tables' structure alone. Their values come with each call.
  const std::string variant = core::variant_of('d', set.symmetry, set.extent);
  where.state().run_kept(variant, call.operands, call.options, [&](int /*alignment*/) {
    field_problem layouts;
    for (const any_view& each : std::span(call.operands).first(call.sources)) layouts.m.push_back(*each.shape);
    for (const any_view& each : std::span(call.operands).last(call.targets)) layouts.h.push_back(*each.shape);
    if (scaled) layouts.scale = *call.operands[call.sources].shape;
    return problem_of(set, layouts);
  });
}

}  // namespace warpnest
