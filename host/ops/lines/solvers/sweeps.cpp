/// The solver for several sweeps, each with a kernel of its own.
#include <set>

#include "host/ops/lines/solvers.hpp"
#include "host/plan/composition.hpp"

namespace warpnest::ops::lines {
namespace {

using solver_list = std::vector<core::solver>;

/// How many sweeps have tuned kernels, and how many of the launch model's best solutions are proposed for each.
constexpr std::size_t tuned_sweeps = 3;
constexpr std::size_t deepest_choice = 6;
/// Each tuned sweep has three values: its solver's position in the list, and that solver's parameters or zeros.
constexpr std::size_t values_of_sweep = 3;

void set_sweep(core::parameters& values, const solver_list& nested, std::size_t sweep, const core::solution& chosen) {
  const auto mine = std::span(values).subspan(sweep * values_of_sweep, values_of_sweep);
  std::ranges::fill(mine, 0);
  mine[0] = static_cast<int>(std::ranges::find(nested, chosen.solver->name, &core::solver::name) - nested.begin());
  std::ranges::copy(chosen.values, mine.begin() + 1);
}

/// Proposes the launch model's best solution for every sweep, and variations of that with one sweep changed.
std::vector<core::parameters> propose(const solver_list& nested, const core::problem& any,
                                      const core::device_info& device) {
  const auto& task = static_cast<const problem&>(any);
  if (task.canonical().size() < 2) return {};
  core::parameters favourites(tuned_sweeps * values_of_sweep);
  std::vector<std::vector<core::solution>> rankings;
  for (std::size_t i = 0; i < std::min(task.canonical().size(), tuned_sweeps); ++i) {
    if (rankings.emplace_back(core::ranked_solutions(task.sweep(i), device)).empty()) return {};
    set_sweep(favourites, nested, i, rankings[i].front());
  }
  std::vector<core::parameters> proposals;
  for (std::size_t i = 0; i < rankings.size(); ++i) {
    std::set<const core::solver*> seen;
    for (std::size_t place = 0; place < rankings[i].size(); ++place) {
      const core::solution& each = rankings[i][place];
      const bool leads_its_solver = seen.insert(each.solver).second && each.solver->sort != kernel_sort::plain;
      if (leads_its_solver || place < deepest_choice) set_sweep(proposals.emplace_back(favourites), nested, i, each);
    }
  }
  return proposals;
}

std::optional<core::solution> solve_sweep(const solver_list& nested, const problem& task,
                                          const core::device_info& device, const core::parameters& values,
                                          std::size_t sweep) {
  if (sweep >= tuned_sweeps) {
    std::vector<core::solution> ranking = core::ranked_solutions(task.sweep(sweep), device);
    return ranking.empty() ? std::nullopt : std::optional(std::move(ranking.front()));
  }
  const auto mine = values.begin() + static_cast<index_t>(sweep * values_of_sweep);
  if (mine[0] < 0 || mine[0] >= std::ssize(nested)) return std::nullopt;
  const core::solver& method = nested[mine[0]];
  return core::assess(task.sweep(sweep), device, method, {mine + 1, mine + 1 + std::ssize(method.parameter_names)});
}

std::optional<core::recipe> recipe_for(const solver_list& nested, const core::problem& any,
                                       const core::device_info& device, const core::parameters& values) {
  const auto& task = static_cast<const problem&>(any);
  if (task.canonical().size() < 2) return std::nullopt;
  std::vector<core::recipe> parts;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < task.canonical().size(); ++i) {
    std::optional<core::solution> part = solve_sweep(nested, task, device, values, i);
    if (!part) return std::nullopt;
    names.push_back(part->name());
    parts.push_back(std::move(part->steps));
  }
  core::recipe all = one_after_another(task, std::move(parts));
  all.order = core::join(names, ", then ");
  return all;
}

}  // namespace

core::recipe one_after_another(const problem& task, std::vector<core::recipe> parts) {
  std::vector<core::step> steps;
  for (core::recipe& part : parts) steps.push_back({std::move(part), {{steps.empty() ? 0 : 1}, {1}}});
  return core::in_sequence(std::move(steps), task.type());
}

core::solver sweeps_solver(const solver_list& nested) {
  return {"sweeps",
          core::revision_over(2, nested),
          kernel_sort::specialised,
          {"kernel1", "lines1", "segment1", "kernel2", "lines2", "segment2", "kernel3", "lines3", "segment3"},
          std::bind_front(propose, nested),
          std::bind_front(recipe_for, nested)};
}

}  // namespace warpnest::ops::lines
