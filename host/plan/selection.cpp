#include "host/plan/selection.hpp"

#include <algorithm>
#include <utility>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// A nearby entry's parameters can fit badly, as a tile of 4 does when a size goes from 16 to 17. The model checks.
constexpr double tolerated_excess_over_model = 1.05;
/// The cap on `misjudgement_of`. A measurement that contradicts the model by more says too little about other sizes.
constexpr double largest_misjudgement = 1.4;
/// A fallback seldom runs, so it adds a workspace to its plan only if it would be this many times slower without one.
constexpr double tolerated_slowness_without_workspace = 200;

/// The model's error on an entry's own problem: its estimate for the measured winner over that for its first choice.
double misjudgement_of(const table_entry& entry, const operation& op, const device_info& device,
                       const solver_filter& allowed) {
  if (entry.model_microseconds < tolerated_excess_over_model * entry.microseconds) return 1;
  const std::shared_ptr<const problem> theirs = op.from_line(op, problem_line(entry.problem));
  const std::optional<solution> winner =
      assess(*theirs, device, *op.find_solver(entry.kernel), parameters_of(entry, op));
  const std::vector<solution> ranking = ranked_solutions(*theirs, device, allowed);
  return winner && !ranking.empty()
             ? std::clamp(winner->microseconds / ranking.front().microseconds, 1.0, largest_misjudgement)
             : 1;
}

/// Nothing if the entry is of no use here.
std::optional<solution> usable(const table_index::match& found, const problem& task, const device_info& device,
                               const solver_filter& allowed) {
  try {
    const solver* method = task.op().find_solver(found.entry->kernel);
    if (method != nullptr && !allowed(*method)) return std::nullopt;
    const auto was_missed = [&](const solver& each) { return each.sort == kernel_sort::specialised && allowed(each); };
    if (found.entry->precompiled_only && std::ranges::any_of(task.op().solvers, was_missed)) return std::nullopt;
    if (found.exact && device.fits_clusters) return solution_of(*found.entry, task, device);
    const parameters values = parameters_of(*found.entry, task.op());
    return assess(task, device, *method, values);
  } catch (const error& cause) {
    warn_of_entry(*found.source, *found.entry, cause.what());
    return std::nullopt;
  }
}

}  // namespace

parameters parameters_of(const table_entry& entry, const operation& op) {
  const solver* method = op.find_solver(entry.kernel);
  if (method == nullptr) refuse("there is no kernel {}", quote(entry.kernel));
  if (method->revision != entry.revision)
    refuse("it is for revision {} of {}, which is now at {}", entry.revision, method->name, method->revision);
  parameters values;
  for (const std::optional<int>& value : arrange(*method, entry.values)) {
    if (!value) refuse("the parameter {} is missing", method->parameter_names[values.size()]);
    values.push_back(*value);
  }
  return values;
}

solution solution_of(const table_entry& entry, const problem& task, const device_info& device) {
  const parameters values = parameters_of(entry, task.op());
  std::optional<solution> legal = assess(task, device, *task.op().find_solver(entry.kernel), values);
  if (!legal) refuse("its parameters for {} are not legal on {}", entry.kernel, device.name);
  return std::move(*legal);
}

void merge_into_table(const std::filesystem::path& path, const device_info& device, const problem& task,
                      const std::vector<table_entry>& entries, const solver_filter& tried) {
  const operation& op = task.op();
  const std::string line = task.key().line;
  // An entry that cannot be parsed, or whose solver is unknown, may belong to another version, so it stays.
  replace_entries(path, device, entries, [&](const table_entry& entry) {
    const solver* method = op.find_solver(entry.kernel);
    try {
      return method != nullptr && (!tried || tried(*method)) &&
             parse(problem_line(entry.problem), {&op})->key().line == line;
    } catch (const error&) {
      return false;
    }
  });
}

solver_filter allowed_by(const settings& options) {
  return [jit = options.allow_jit, vendor = options.allow_vendor](const solver& method) {
    return (jit || method.sort != kernel_sort::specialised) && (vendor || method.sort != kernel_sort::vendor);
  };
}

choice choose(const problem& task, const device_info& device, const table_index& tables, const solver_filter& allowed) {
  std::vector<solution> ranking;
  const auto favourite = [&]() -> solution& {
    if (ranking.empty()) ranking = ranked_solutions(task, device, allowed);
    if (ranking.empty()) refuse("no kernel can run \"{}\" on {}", task.key().line, device.name);
    return ranking.front();
  };

  // Only the first entry that fails the test gets an allowance for the model's error, which costs another ranking.
  bool is_nearest = true;
  const auto seems_to_fit = [&](const solution& lent, const table_entry& entry) {
    const double excess = lent.microseconds / (tolerated_excess_over_model * favourite().microseconds);
    return excess <= 1 ||
           (std::exchange(is_nearest, false) && excess <= misjudgement_of(entry, task.op(), device, allowed));
  };

  for (const table_index::match& found : tables.lookup(task.op().name, task.key())) {
    std::optional<solution> legal = usable(found, task, device, allowed);
    if (!legal) continue;
    const table_entry& entry = *found.entry;
    if (found.exact) {
      return {std::move(*legal), chooser::table,
              formatted("{} has it at {:.1f} us, against {:.1f} us for the model's choice", found.source->origin,
                        entry.microseconds, entry.model_microseconds)};
    }
    // The model can only guess what the caller's own code costs, so it does not overrule a measurement of that.
    if (task.op().is_callers_own || seems_to_fit(*legal, entry)) {
      return {std::move(*legal), chooser::nearest,
              formatted("{} has it for {}", found.source->origin, quote(entry.problem))};
    }
  }
  solution best = std::move(favourite());
  std::string reason =
      formatted("the first of {} candidates, at an estimated {:.1f} us", ranking.size(), best.microseconds);
  return {std::move(best), chooser::model, std::move(reason)};
}

solution choose_fallback(const problem& task, const device_info& device, bool has_workspace) {
  std::vector<solution> ranking = ranked_solutions(task, device, [](const solver& method) {
    return method.sort == kernel_sort::plain || method.sort == kernel_sort::general;
  });
  std::erase_if(ranking,
                [](const solution& each) { return each.steps.alignment > 1 || each.steps.accepts != nullptr; });
  if (ranking.empty()) refuse("no precompiled kernel can run \"{}\" on {}", task.key().line, device.name);
  const auto frugal = std::ranges::find(ranking, 0U, [](const solution& each) { return each.steps.workspace_bytes; });
  const bool goes_without = !has_workspace && frugal != ranking.end() &&
                            frugal->microseconds < tolerated_slowness_without_workspace * ranking.front().microseconds;
  return std::move(goes_without ? *frugal : ranking.front());
}

}  // namespace warpnest::core
