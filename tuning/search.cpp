#include "tuning/search.hpp"

#include <algorithm>
#include <set>

#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "tuning/parallel.hpp"
#include "tuning/trial.hpp"

namespace warpnest::tuning {
namespace {

constexpr std::size_t finalist_count = 5;
constexpr int final_rounds = 9;
/// A candidate that the model puts this many times behind its favourite cannot win, and may take seconds to run.
constexpr double benefit_of_the_doubt = 4;

bool is_vendor(const measurement& each) { return each.design.kernel->sort == kernel_sort::vendor; }

std::vector<measurement> shortlist(std::vector<core::design> ranking, const search_options& options) {
  std::vector<measurement> list;
  std::set<const core::solver*> seen;
  bool has_our_own = false;
  const double best = ranking.at(0).microseconds;
  for (core::design& each : ranking) {
    const bool ours = each.kernel->sort != kernel_sort::vendor;
    const bool leads_its_solver = seen.insert(each.kernel).second;
    const bool plausible = each.microseconds < benefit_of_the_doubt * best;
    if ((ours && !has_our_own) || (plausible && (list.size() < options.candidates || leads_its_solver))) {
      has_our_own = has_our_own || ours;
      const auto fatal = options.fatal.find(each.name());
      list.push_back({std::move(each), 0, fatal == options.fatal.end() ? "" : fatal->second});
    }
  }
  return list;
}

std::vector<std::shared_ptr<const core::plan_state>> build_plans(const context& gpu,
                                                                 const std::shared_ptr<const core::problem>& task,
                                                                 std::vector<measurement>& list) {
  std::vector<std::shared_ptr<const core::plan_state>> plans(list.size());
  in_parallel(list.size(), [&](std::size_t i) {
    try {
      if (list[i].failure.empty()) plans[i] = gpu.state().plan(task, {.pin = list[i].design.name()});
    } catch (const error& cause) {
      list[i].failure = cause.what();
    }
  });
  return plans;
}

core::table_entry entry_for(const measurement& winner, const std::string& line, double model_microseconds) {
  const core::solver& kernel = *winner.design.kernel;
  core::table_entry entry{line, std::string(kernel.name), kernel.revision, {}, winner.microseconds, model_microseconds};
  for (std::size_t i = 0; i < kernel.parameter_names.size(); ++i) {
    entry.values.emplace_back(kernel.parameter_names[i], winner.design.values[i]);
  }
  return entry;
}

}  // namespace

search_result search(const context& gpu, const std::shared_ptr<const core::problem>& task,
                     const search_options& options, const worker_link& link) {
  const core::runtime& where = *gpu.state().where;
  std::vector<core::design> ranking = core::ranked_designs(*task, where.device, core::allowed_by(where.options));
  search_result result{
      .listed = ranking.size(), .tried = shortlist(std::move(ranking), options), .entries = {}, .winner = {}};
  std::vector<measurement>& tried = result.tried;
  trial data(gpu, *task);
  const auto plans = build_plans(gpu, task, tried);
  const auto watch = [&](std::size_t i) {
    link.watch(tried[i].design.name(), options.timeout_seconds + 100 * tried[i].design.microseconds / 1e6);
  };

  std::vector<std::size_t> ours;
  std::vector<std::size_t> vendors;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    if (!plans[i]) continue;
    watch(i);
    const auto run = data.runner(plans[i]);
    tried[i].failure = data.check(run);
    if (!tried[i].failure.empty()) continue;
    tried[i].microseconds = time_microseconds(data.stream(), run, 3);
    (is_vendor(tried[i]) ? vendors : ours).push_back(i);
  }
  link.stop_watching();
  if (ours.empty()) {
    throw error(errc::cuda_failure,
                core::cat("no candidate is right; ", tried.back().design.name(), ": ", tried.back().failure));
  }

  // The finalists take turns, so that a drift in the GPU's clock favours none.
  const auto time_of = [&](std::size_t i) { return tried[i].microseconds; };
  const std::size_t models_choice = ours.front();
  std::ranges::stable_sort(ours, {}, time_of);
  while (ours.size() > finalist_count) ours.pop_back();
  if (std::ranges::count(ours, models_choice) == 0) ours.push_back(models_choice);
  std::vector<std::size_t> finalists = ours;
  finalists.insert(finalists.end(), vendors.begin(), vendors.end());
  std::vector<std::function<void()>> runners;
  std::vector<timed_graph> graphs;
  for (const std::size_t i : finalists) {
    watch(i);
    graphs.emplace_back(data.stream(), runners.emplace_back(data.runner(plans[i])));
  }
  for (int round = 0; round < final_rounds; ++round) {
    for (std::size_t f = 0; f < finalists.size(); ++f) {
      watch(finalists[f]);
      graphs[f].replay();
      tried[finalists[f]].microseconds = graphs[f].microseconds();
    }
  }
  link.stop_watching();

  std::vector<std::size_t> winners{std::ranges::min(ours, {}, time_of)};
  for (const std::size_t i : vendors) {
    if (time_of(i) * core::vendor_margin < time_of(winners.front())) winners.push_back(i);
  }
  for (const std::size_t i : winners)
    result.entries.push_back(entry_for(tried[i], task->key().line, time_of(models_choice)));
  result.winner = tried[winners.back()].design.name();
  return result;
}

}  // namespace warpnest::tuning
