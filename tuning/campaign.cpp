#include "tuning/campaign.hpp"

#include <cstdlib>
#include <iostream>
#include <utility>

#include "tuning/precompile.hpp"
#include "tuning/progress.hpp"
#include "tuning/time_export.hpp"

namespace warpnest::tuning {
namespace {

using core::json;

/// The CPU compiles the kernels of this many later problems while the GPU times one.
constexpr std::size_t problems_ahead = 3;

/// Compiling a problem's kernels and working out its right result may take this many times a candidate's timeout.
constexpr double timeouts_to_prepare = 60;

/// Runs in the worker process, for each job from `first` on. With `alone`, nothing is compiled ahead during the first.
void search_from(std::size_t first, bool alone, const std::vector<job>& jobs, const std::filesystem::path& table,
                 campaign_options options, const worker_link& link) {
  unsetenv("WARPNEST_RECORD");
  const context gpu = options.on.open({.use_tables = false, .config_dir = options.out});
  const core::runtime& rt = *gpu.state().runtime;
  std::vector<std::future<void>> compiled;
  for (std::size_t i = first; i < jobs.size(); ++i) {
    const listed_problem& problem = jobs[i].problem;
    show_progress(i, jobs.size(), problem.line);
    const auto start = std::chrono::steady_clock::now();
    link.watch("", timeouts_to_prepare * options.search.timeout_seconds);
    while (first + compiled.size() < std::min(i + 1 + (alone && i == first ? 0 : problems_ahead), jobs.size()))
      compiled.push_back(compile_in_background(gpu, jobs[first + compiled.size()].problem.task, options.search));
    compiled[i - first].wait();

    options.search.incumbents = jobs[i].incumbents;
    const search_result result = search(gpu, problem.task, options.on.bed(gpu, *problem.task), options.search,
                                        std::bind_front(&worker_link::watch, link));
    if (!table.empty())
      core::merge_into_table(table, rt.device, *problem.task, result.entries, core::allowed_by(rt.options));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    link.report(to_json(problem.line, result, taken.count()));
    options.search.fatal.clear();
    options.search.incumbents.clear();
  }
}

}  // namespace

campaign::campaign(campaign_options options)
    : options_(std::move(options)), settings_(core::read_settings({.config_dir = options_.out})) {
  const worker_end end = run_in_worker(
      [&](const worker_link& link) {
        link.report(core::describe(options_.on.open({.use_tables = false}).state().runtime->device, ""));
      },
      [&](const json& description) { device_ = core::parse_device(description.get<std::string>(), "this GPU"); });
  if (!end.cause.empty()) throw std::runtime_error(end.cause);
}

campaign_end campaign::run(const std::vector<job>& jobs, const std::filesystem::path& table,
                           const std::function<void(std::size_t, const json&)>& receive) const {
  campaign_options current = options_;
  time_export times(options_.json_file, device_);
  campaign_end outcome;
  std::size_t retried = jobs.size();
  for (std::size_t next = 0; next < jobs.size();) {
    const worker_end end =
        run_in_worker([&](const worker_link& link) { search_from(next, next == retried, jobs, table, current, link); },
                      [&](const json& result) {
                        clear_progress();
                        times.add(result);
                        receive(next++, result);
                        current.search.fatal.clear();
                      },
                      options_.end);
    clear_progress();
    if (end.out_of_time || next == jobs.size()) {
      outcome.left = jobs.size() - next;
      break;
    }
    // Retry once after a signal, which may come from compiling a later problem or from another job on the node.
    if (end.by_signal && std::exchange(retried, next) != next) continue;
    if (!end.suspect.empty()) {
      current.search.fatal[end.suspect] = end.cause;
      continue;
    }
    std::cerr << core::formatted("warpnest-tune: could not time \"{}\": {}\n", jobs[next++].problem.line, end.cause);
    current.search.fatal.clear();
    ++outcome.failed;
  }
  return outcome;
}

}  // namespace warpnest::tuning
