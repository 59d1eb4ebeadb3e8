#include "host/core/selection.hpp"

#include <algorithm>
#include <utility>

#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// A neighbour's parameters can fit badly, as a tile of 4 does when 16 becomes 17. The model can tell.
constexpr double tolerated_excess_over_model = 1.05;
/// A measurement that contradicts the model by more says too little about other sizes.
constexpr double largest_misjudgement = 1.4;
/// A fallback is seldom run, so it gives its plan a workspace only to keep a call from seeming to hang.
constexpr double tolerated_slowness_without_workspace = 200;

/// How much longer than its own favourite the model takes an entry to be, on the problem where that entry won.
double misjudgement_of(const table_entry& entry, const operation& op, const device_info& device,
                       const solver_filter& allowed) {
  if (entry.model_microseconds < tolerated_excess_over_model * entry.microseconds) return 1;
  const std::shared_ptr<const problem> theirs = op.parse(problem_line(entry.problem));
  const std::optional<design> winner = assess(*theirs, device, *op.find_solver(entry.kernel), parameters_of(entry, op));
  const std::vector<design> ranking = ranked_designs(*theirs, device, allowed);
  return winner && !ranking.empty()
             ? std::clamp(winner->microseconds / ranking.front().microseconds, 1.0, largest_misjudgement)
             : 1;
}

/// Nothing if the entry is of no use here.
std::optional<design> usable(const table_index::match& found, const problem& task, const device_info& device,
                             const solver_filter& allowed) {
  try {
    const solver* kernel = task.op().find_solver(found.entry->kernel);
    if (kernel != nullptr && !allowed(*kernel)) return std::nullopt;
    const auto was_missed = [&](const solver& each) { return each.sort == kernel_sort::specialised && allowed(each); };
    if (found.entry->precompiled_only && std::ranges::any_of(task.op().solvers, was_missed)) return std::nullopt;
    if (found.exact) return design_of(*found.entry, task, device);
    const parameters values = parameters_of(*found.entry, task.op());
    return assess(task, device, *kernel, values);
  } catch (const error& cause) {
    warn_of_entry(*found.source, *found.entry, cause.what());
    return std::nullopt;
  }
}

}  // namespace

parameters parameters_of(const table_entry& entry, const operation& op) {
  const solver* kernel = op.find_solver(entry.kernel);
  if (kernel == nullptr) refuse("there is no kernel ", quote(entry.kernel));
  if (kernel->revision != entry.revision)
    refuse("it is for revision ", entry.revision, " of ", kernel->name, ", which is now at ", kernel->revision);
  parameters values;
  for (const std::optional<int>& value : arrange(*kernel, entry.values)) {
    if (!value) refuse("the parameter ", kernel->parameter_names[values.size()], " is missing");
    values.push_back(*value);
  }
  return values;
}

design design_of(const table_entry& entry, const problem& task, const device_info& device) {
  const parameters values = parameters_of(entry, task.op());
  std::optional<design> legal = assess(task, device, *task.op().find_solver(entry.kernel), values);
  if (!legal) refuse("its parameters for ", entry.kernel, " are not legal on ", device.name);
  return std::move(*legal);
}

solver_filter allowed_by(const settings& options) {
  return [jit = options.allow_jit, vendor = options.allow_vendor](const solver& kernel) {
    return (jit || kernel.sort != kernel_sort::specialised) && (vendor || kernel.sort != kernel_sort::vendor);
  };
}

choice choose(const problem& task, const device_info& device, const table_index& tables, const solver_filter& allowed) {
  std::vector<design> ranking;
  const auto favourite = [&]() -> design& {
    if (ranking.empty()) ranking = ranked_designs(task, device, allowed);
    if (ranking.empty()) refuse("no kernel can run \"", task.key().line, "\" on ", device.name);
    return ranking.front();
  };

  // Only the nearest entry is allowed for the model's error on it, since finding that takes a ranking of its own.
  bool is_nearest = true;
  const auto seems_to_fit = [&](const design& lent, const table_entry& entry) {
    const double excess = lent.microseconds / (tolerated_excess_over_model * favourite().microseconds);
    return excess <= 1 ||
           (std::exchange(is_nearest, false) && excess <= misjudgement_of(entry, task.op(), device, allowed));
  };

  for (const table_index::match& found : tables.lookup(task)) {
    std::optional<design> legal = usable(found, task, device, allowed);
    if (!legal) continue;
    const table_entry& entry = *found.entry;
    if (found.exact) {
      return {std::move(*legal), chooser::table,
              cat(found.source->origin, " has it at ", fixed(entry.microseconds, 1), " us, against ",
                  fixed(entry.model_microseconds, 1), " us for the model's choice")};
    }
    // The model can only guess what the caller's own code costs, so it does not overrule a measurement of that.
    if (task.op().is_callers_own || seems_to_fit(*legal, entry)) {
      return {std::move(*legal), chooser::nearest, cat(found.source->origin, " has it for ", quote(entry.problem))};
    }
  }
  design best = std::move(favourite());
  std::string reason =
      cat("the first of ", ranking.size(), " candidates, at an estimated ", fixed(best.microseconds, 1), " us");
  return {std::move(best), chooser::model, std::move(reason)};
}

design choose_fallback(const problem& task, const device_info& device, bool has_workspace) {
  std::vector<design> ranking = ranked_designs(task, device, [](const solver& kernel) {
    return kernel.sort == kernel_sort::plain || kernel.sort == kernel_sort::general;
  });
  std::erase_if(ranking, [](const design& each) { return each.steps.alignment > 1 || each.steps.accepts != nullptr; });
  if (ranking.empty()) refuse("no precompiled kernel can run \"", task.key().line, "\" on ", device.name);
  const auto frugal = std::ranges::find(ranking, 0U, [](const design& each) { return each.steps.workspace_bytes; });
  const bool goes_without = !has_workspace && frugal != ranking.end() &&
                            frugal->microseconds < tolerated_slowness_without_workspace * ranking.front().microseconds;
  return std::move(goes_without ? *frugal : ranking.front());
}

}  // namespace warpnest::core
