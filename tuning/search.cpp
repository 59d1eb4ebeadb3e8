#include "tuning/search.hpp"

#include <algorithm>
#include <set>

#include "host/support/parallel.hpp"
#include "host/support/text.hpp"
#include "tuning/timer.hpp"

namespace warpnest::tuning {
namespace {

constexpr std::size_t finalist_count = 5;
constexpr int first_rounds = 3;
constexpr int final_rounds = 9;
/// A candidate estimated to be this many times slower than the best is skipped: it cannot win, and may take seconds.
constexpr double benefit_of_the_doubt = 4;

bool is_vendor(const measurement& each) { return each.solution.solver->sort == kernel_sort::vendor; }

std::vector<core::shared_plan> build_plans(const context& gpu, const std::shared_ptr<const core::problem>& task,
                                           std::vector<measurement>& list) {
  std::vector<core::shared_plan> plans(list.size());
  core::in_parallel(list.size(), [&](std::size_t i) {
    try {
      if (list[i].failure.empty()) plans[i] = gpu.state().plan(task, {.pin = list[i].solution.name()});
    } catch (const error& cause) {
      list[i].failure = cause.what();
    }
  });
  return plans;
}

/// False if JIT compilation was switched off, or failed for every kernel.
bool had_compiler(const core::runtime& rt, const std::vector<measurement>& tried,
                  const std::vector<core::shared_plan>& plans) {
  bool was_needed = false;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    if (tried[i].solution.solver->sort != kernel_sort::specialised) continue;
    if (plans[i]) return true;
    was_needed = true;
  }
  return rt.options.allow_jit && !was_needed;
}

core::table_entry entry_for(const measurement& winner, const std::string& line, double model_microseconds) {
  const core::solver& method = *winner.solution.solver;
  core::table_entry entry{line, method.name, method.revision, {}, winner.microseconds, model_microseconds};
  for (std::size_t i = 0; i < method.parameter_names.size(); ++i) {
    entry.values.emplace_back(method.parameter_names[i], winner.solution.values[i]);
  }
  return entry;
}

}  // namespace

search_result shortlist(const core::runtime& rt, const core::problem& task, const search_options& options) {
  std::vector<core::solution> ranking = core::ranked_solutions(task, rt.device, core::allowed_by(rt.options));
  if (ranking.empty()) core::refuse("no kernel can run \"{}\" on {}", task.key().line, rt.device.name);
  search_result result{.listed = ranking.size()};
  std::vector<measurement>& list = result.tried;
  const auto add = [&](core::solution&& one) {
    const auto fatal = options.fatal.find(one.name());
    list.push_back({std::move(one), 0, fatal == options.fatal.end() ? "" : fatal->second});
  };
  std::set<const core::solver*> seen;
  bool has_our_own = false;
  const double best = ranking.front().microseconds;
  for (core::solution& each : ranking) {
    const bool ours = each.solver->sort != kernel_sort::vendor;
    const bool leads_its_solver = seen.insert(each.solver).second;
    const bool plausible = task.op().is_callers_own || each.microseconds < benefit_of_the_doubt * best;
    if ((ours && !has_our_own) || (plausible && (list.size() < options.candidates || leads_its_solver))) {
      has_our_own = has_our_own || ours;
      add(std::move(each));
    }
  }
  for (const std::string& name : options.incumbents) {
    if (std::ranges::none_of(list, [&](const measurement& each) { return each.solution.name() == name; }))
      add(core::pinned_solution(task, rt.device, name));
  }
  return result;
}

search_result search(const context& gpu, const std::shared_ptr<const core::problem>& task, const test_bed& bed,
                     const search_options& options, const watcher& watch) {
  search_result result = shortlist(*gpu.state().runtime, *task, options);
  std::vector<measurement>& tried = result.tried;
  const auto plans = build_plans(gpu, task, tried);
  const auto announce = [&](std::size_t i) {
    if (watch) watch(tried[i].solution.name(), options.timeout_seconds + 100 * tried[i].solution.microseconds / 1e6);
  };
  // The samples are interleaved, so that a drift in the GPU's clock favours no candidate.
  const auto time_in_turns = [&](const std::vector<std::size_t>& group, int rounds) {
    std::vector<std::function<double()>> stopwatches;
    std::vector<std::vector<double>> samples(group.size());
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t turn = 0; turn < group.size(); ++turn) {
        announce(group[turn]);
        if (round == 0) stopwatches.push_back(bed.stopwatch(plans[group[turn]]));
        samples[turn].push_back(stopwatches[turn]());
        tried[group[turn]].microseconds = median(samples[turn]);
      }
    }
    if (watch) watch("", 0);
  };

  std::vector<std::size_t> ours, vendors;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    if (!plans[i]) continue;
    announce(i);
    tried[i].failure = bed.check(plans[i]);
    if (!tried[i].failure.empty()) continue;
    time_in_turns({i}, first_rounds);
    (is_vendor(tried[i]) ? vendors : ours).push_back(i);
  }
  if (watch) watch("", 0);
  if (ours.empty()) {
    core::throw_error(errc::cuda_failure, "no candidate is right; {}: {}", tried.back().solution.name(),
                      tried.back().failure);
  }

  const auto time_of = [&](std::size_t i) { return tried[i].microseconds; };
  const std::size_t models_choice = ours.front();
  std::ranges::stable_sort(ours, {}, time_of);
  const auto is_out = [&](std::size_t i) {
    return i != models_choice && std::ranges::count(options.incumbents, tried[i].solution.name()) == 0;
  };
  ours.erase(std::remove_if(ours.begin() + std::min(finalist_count, ours.size()), ours.end(), is_out), ours.end());
  std::vector<std::size_t> finalists = ours;
  finalists.insert(finalists.end(), vendors.begin(), vendors.end());
  time_in_turns(finalists, final_rounds);

  std::vector<std::size_t> winners{std::ranges::min(ours, {}, time_of)};
  for (const std::size_t i : vendors) {
    if (time_of(i) * core::vendor_margin < time_of(winners.front())) winners.push_back(i);
  }
  for (const std::size_t i : winners) {
    result.entries.push_back(entry_for(tried[i], task->key().line, time_of(models_choice)));
    result.entries.back().precompiled_only = !had_compiler(*gpu.state().runtime, tried, plans);
  }
  result.winner = tried[winners.back()].solution.name();
  return result;
}

}  // namespace warpnest::tuning
