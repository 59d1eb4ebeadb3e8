#include "tuning/tune_workload.hpp"

#include <chrono>
#include <cmath>
#include <iostream>

#include "host/core/context_state.hpp"
#include "host/core/files.hpp"
#include "tuning/progress.hpp"
#include "tuning/timer.hpp"

namespace warpnest::tuning {
namespace {

using core::cat;
using core::fixed;
using core::json;

json to_json(const listed_problem& problem, const search_result& result, double seconds) {
  json candidates = json::array();
  for (const measurement& each : result.tried) {
    json& item = candidates.emplace_back(
        json{{"kernel", each.design.name()}, {"estimated_microseconds", each.design.microseconds}});
    if (each.failure.empty()) {
      item["microseconds"] = each.microseconds;
    } else {
      item["failure"] = each.failure;
    }
  }
  return {{"problem", problem.line},
          {"kernel", result.winner},
          {"vendor", result.entries.size() > 1},
          {"microseconds", result.entries.back().microseconds},
          {"model_microseconds", result.entries.back().model_microseconds},
          {"listed", result.listed},
          {"seconds", seconds},
          {"candidates", candidates}};
}

/// The worker's part. It first reports the table, then each problem from `first` on.
void tune_from(std::size_t first, const workload& problems, tune_options options, const worker_link& link) {
  const context gpu({.use_tables = false, .config_dir = options.out});
  const core::runtime& where = *gpu.state().where;
  if (where.options.config_dir.empty()) core::refuse("HOME is not set, so give the table's folder with --out");
  const std::filesystem::path path = core::table_path(where.options.config_dir, where.device);
  core::require_mergeable(path, where.device);
  link.report({{"table", path.string()}, {"device", gpu.name()}});

  for (std::size_t i = first; i < problems.size(); ++i) {
    show_progress(i, problems.size(), problems[i].line);
    const auto start = std::chrono::steady_clock::now();
    const search_result result = search(gpu, problems[i].task, options.search, link);
    core::merge_into_table(path, where.device, *problems[i].task, result.entries, core::allowed_by(where.options));
    link.report(
        to_json(problems[i], result, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()));
    options.search.fatal.clear();
  }
}

double gain_of(const json& result) {
  return result["model_microseconds"].get<double>() / result["microseconds"].get<double>();
}

void print(const json& result) {
  clear_progress();
  std::cout << result["problem"].get<std::string>() << '\n';
  for (const json& each : result["candidates"]) {
    if (each.contains("failure")) {
      std::cout << "  skipped " << each["kernel"].get<std::string>() << ": " << each["failure"].get<std::string>()
                << '\n';
    }
  }
  std::cout << cat("  ", result["kernel"].get<std::string>(), result["vendor"] == true ? " (vendor)\n  " : "\n  ",
                   fixed(result["microseconds"], 2), " us, ", fixed(gain_of(result), 3),
                   " times as fast as the model's choice; ", result["candidates"].size(), " of ",
                   result["listed"].get<std::size_t>(), " candidates in ", fixed(result["seconds"], 1), " s\n")
            << std::flush;
}

void print_summary(const json& results, const std::string& table) {
  double log_gain = 0;
  std::vector<double> seconds;
  for (const json& result : results) {
    log_gain += std::log(gain_of(result)) / static_cast<double>(results.size());
    seconds.push_back(result["seconds"]);
  }
  if (results.size() > 1) {
    std::cout << cat(results.size(), " problems, with a mean gain of ", fixed(std::exp(log_gain), 3),
                     " over the model and a median of ", fixed(median(seconds), 2), " s each\n");
  }
  if (!results.empty()) std::cout << "saved in " << table << '\n';
}

}  // namespace

bool tune_workload(const workload& problems, const tune_options& options) {
  tune_options current = options;
  json setting;
  json results = json::array();
  for (std::size_t next = 0; next < problems.size();) {
    bool started = false;
    const std::size_t first = next;
    const worker_end end = run_in_worker([&](const worker_link& link) { tune_from(first, problems, current, link); },
                                         [&](const json& report) {
                                           if (!std::exchange(started, true)) {
                                             setting = report;
                                             return;
                                           }
                                           print(results.emplace_back(report));
                                           current.search.fatal.clear();
                                           ++next;
                                         });
    if (!started) throw std::runtime_error(end.cause);
    if (next == problems.size()) break;
    if (!end.suspect.empty()) {
      current.search.fatal[end.suspect] = end.cause;
      continue;
    }
    clear_progress();
    std::cerr << cat("warpnest-tune: could not tune \"", problems[next++].line, "\": ", end.cause, '\n');
    current.search.fatal.clear();
  }
  print_summary(results, setting["table"]);
  if (!options.json_file.empty()) {
    const json file{{"device", setting["device"]}, {"toolkit", core::toolkit_version()}, {"results", results}};
    core::replace_file(options.json_file, file.dump(1) + '\n');
  }
  return results.size() == problems.size();
}

}  // namespace warpnest::tuning
