/// The descriptor of `update`, and its problem line.
#include "host/ops/update/fused/problem.hpp"
#include "host/plan/line_reader.hpp"
#include "warpnest/fused_update.hpp"

namespace warpnest::ops::update {
namespace {

static_assert(max_update_steps == kernels::fused_steps && 2 * max_update_steps <= core::max_more_factors);

std::shared_ptr<const core::problem> fused_from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"n", "shape", "steps", "factors", "dot", "weight", "partner"});
  if (line.has("shape") && line.has("n")) refuse("update: give n or shape, not both");
  const layout packed = row_major(line.has("shape") ? line.extents("shape") : std::vector{line.count("n")});
  const int steps = line.small_count("steps", 1);
  detail::check_update_steps(steps);
  const std::vector<index_t> factors = line.has("factors") ? line.integers("factors") : std::vector<index_t>{};
  for (const index_t step : factors) {
    if (step < 0 || step >= steps) refuse("update: factors has {}, but the {} steps count from 0", step, steps);
  }
  const auto add_if = [&](bool is_there, const layout& shape) { reader.add(std::vector(is_there ? 1 : 0, shape)); };
  for (int step = 0; step < kernels::fused_steps; ++step) {
    add_if(step < steps, packed);
    add_if(std::ranges::count(factors, step) > 0, packed);
    add_if(step < steps, packed);
  }
  add_if(line.flag("weight"), packed);
  add_if(line.flag("partner"), packed);
  add_if(line.flag("dot"), layout());
  return std::make_shared<const fused_problem>(reader.specify());
}

std::vector<core::operand_spec> fused_operands() {
  std::vector<core::operand_spec> all;
  for (const std::string_view name : {"x0", "factor0", "y0", "x1", "factor1", "y1", "x2", "factor2", "y2", "x3",
                                      "factor3", "y3", "weight", "partner"}) {
    all.push_back({.name = name,
                   .access = name.starts_with('y') ? core::role::in_out : core::role::in,
                   .least = name == "x0" || name == "y0" ? 1U : 0U,
                   .has_extents_of_first = true});
  }
  all.push_back({.name = "result", .access = core::role::out, .least = 0, .alignment = core::alignment_rule::ignored});
  return all;
}

}  // namespace
}  // namespace warpnest::ops::update

void warpnest::detail::check_update_steps(std::size_t count) {
  if (count == 0) core::refuse("update: no steps came");
  if (count > max_update_steps)
    core::throw_error(errc::limit_exceeded, "update: {} steps came, and the limit is {}", count, max_update_steps);
}

const warpnest::core::operation& warpnest::detail::update_operation() {
  using namespace ops::update;
  static const core::operation op{.name = "update",
                                  .types = core::real_types::all(),
                                  .operands = fused_operands(),
                                  .more_factors = {{"alpha0", 1},
                                                   {"beta0", 1},
                                                   {"alpha1", 1},
                                                   {"beta1", 1},
                                                   {"alpha2", 1},
                                                   {"beta2", 1},
                                                   {"alpha3", 1},
                                                   {"beta3", 1}},
                                  .from_call = core::construct<fused_problem>,
                                  .from_line = fused_from_line,
                                  .solvers = fused_solvers(),
                                  .run_time_size = core::every_extent};
  return op;
}
