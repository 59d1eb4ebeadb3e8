#include "tuning/tune_workload.hpp"

#include <cmath>
#include <iostream>
#include <set>

#include "host/support/text.hpp"
#include "tuning/table_check.hpp"
#include "tuning/timer.hpp"

namespace warpnest::tuning {
namespace {

using core::formatted;
using core::json;

double gain_of(const json& result) {
  return result["model_microseconds"].get<double>() / result["microseconds"].get<double>();
}

void print(const json& result) {
  std::cout << result["problem"].get<std::string>() << '\n';
  for (const json& each : result["candidates"]) {
    if (each.contains("failure")) {
      std::cout << "  skipped " << each["kernel"].get<std::string>() << ": " << each["failure"].get<std::string>()
                << '\n';
    }
  }
  std::cout << formatted(
                   "  {}{}{:.2f} us, {:.3f} times as fast as the model's choice; {} of {} candidates in {:.1f} s\n",
                   result["kernel"].get<std::string>(), result["vendor"] == true ? " (vendor)\n  " : "\n  ",
                   result["microseconds"].get<double>(), gain_of(result), result["candidates"].size(),
                   result["listed"].get<std::size_t>(), result["seconds"].get<double>())
            << std::flush;
}

/// Whether an entry makes tuning unnecessary: it is for one of our kernels, and these settings could have produced it.
bool serves(const reviewed_entry& held, const core::settings& settings) {
  return held.sort != kernel_sort::vendor && is_usable(held, settings) &&
         !(settings.allow_jit && held.entry->precompiled_only);
}

}  // namespace

bool tune_workload(const workload& problems, const campaign_options& options, bool again) {
  const campaign workers(options);
  const std::filesystem::path path = core::table_path(workers.settings(), workers.device());
  const core::table table = core::open_for_merging(path, workers.device());
  ops::operation_list in_use;
  for (const listed_problem& each : problems) {
    if (std::ranges::count(in_use, &each.task->op()) == 0) in_use.push_back(&each.task->op());
  }
  table_review held = review(table, workers.device(), in_use);

  std::vector<job> jobs;
  std::set<std::string> distinct;
  for (const listed_problem& each : problems) {
    if (each.task->is_empty()) {
      std::cout << formatted("\"{}\" has no results, and needs no tuning\n", each.line);
      continue;
    }
    const auto [line, is_new] = distinct.insert(each.task->key().line);
    const std::vector<reviewed_entry>& entries = held.by_problem[*line].current;
    const bool is_served =
        std::ranges::any_of(entries, [&](const auto& entry) { return serves(entry, workers.settings()); });
    if (is_new && (again || !is_served)) jobs.push_back(job_for(each, entries, workers.settings()));
  }
  if (distinct.size() > jobs.size())
    std::cout << formatted("{} of {} problems are already tuned in {}; --force tunes them again\n",
                           distinct.size() - jobs.size(), distinct.size(), path.string());
  if (!jobs.empty())
    std::cout << formatted("Each result goes into {} at once, so a stopped run can resume\n", path.string());

  double log_gain = 0;
  std::vector<double> seconds;
  const campaign_end end = workers.run(jobs, path, [&](std::size_t /*job*/, const json& result) {
    print(result);
    log_gain += std::log(gain_of(result));
    seconds.push_back(result["seconds"]);
  });
  if (seconds.size() > 1) {
    std::cout << formatted("{} problems, with a mean gain of {:.3f} over the model and a median of {:.2f} s each\n",
                           seconds.size(), std::exp(log_gain / static_cast<double>(seconds.size())), median(seconds));
  }
  if (end.left > 0)
    std::cout << formatted("The time is up, with {} of {} problems left for another run\n", end.left, jobs.size());
  return end.failed == 0;
}

}  // namespace warpnest::tuning
