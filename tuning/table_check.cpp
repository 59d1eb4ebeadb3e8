#include "tuning/table_check.hpp"

#include <iostream>
#include <optional>
#include <set>

#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::tuning {
namespace {

using core::formatted;
using core::json;

/// Both margins exceed the run-to-run noise on one GPU.
constexpr double beaten_by = 1.05;
constexpr double slowed_by = 1.15;

/// The user's own tables for this GPU, or else the built-in one.
std::vector<core::table> tables_in_use(const core::settings& settings, const core::device_info& device) {
  const std::filesystem::path path = core::table_path(settings, device);
  core::open_table(path, device);  // Throws if the tuner's own file is invalid. Other files are only skipped.
  for (std::vector<core::table> tables : {core::user_tables(settings.config_dir, device), core::built_in_tables()}) {
    std::erase_if(tables, [&](const core::table& each) { return !each.is_for(device); });
    if (!tables.empty()) return tables;
  }
  core::throw_error(errc::bad_file, "there is no table to check: {} does not exist", path.string());
}

/// What is wrong with an entry, given a new search of its problem, or nothing.
std::string verdict(const reviewed_entry& held, bool has_vendor_entry, const json& result) {
  const json& tried = result["candidates"];
  const json& mine =
      *std::find_if(tried.begin(), tried.end(), [&](const json& each) { return each["kernel"] == held.candidate; });
  if (mine.contains("failure"))
    return formatted("stale: {} fails: {}", held.candidate, mine["failure"].get<std::string>());
  // Where cuBLAS has an entry too, ours serves callers who forbid cuBLAS, so it competes only with our own kernels.
  const double now = mine["microseconds"],
               best =
                   result[has_vendor_entry && held.sort != kernel_sort::vendor ? "own_microseconds" : "microseconds"];
  const std::string takes = formatted("{} takes {:.2f} us", held.candidate, now);
  if (now > beaten_by * best) return formatted("beaten: {}, and the fastest now {:.2f}", takes, best);
  if (now > slowed_by * held.entry->microseconds)
    return formatted("stale: {}, and took {:.2f} when it was tuned", takes, held.entry->microseconds);
  return {};
}

/// Times nothing without `workers`.
bool check_entries(const core::table& table, table_review found, const std::optional<workload>& only,
                   const core::settings& settings, const std::optional<campaign>& workers) {
  std::size_t faults = 0, timed = 0;
  const auto report = [&](int line, const std::string& what) {
    std::cout << formatted("{}:{}: {}\n", table.origin, line, what) << std::flush;
    ++faults;
  };
  if (only) {
    std::set<std::string> wanted;
    for (const listed_problem& each : *only) wanted.insert(each.task->key().line);
    for (const std::string& line : wanted) {
      if (!found.by_problem.contains(line)) std::cout << formatted("\"{}\" has no entry\n", line);
    }
    std::erase_if(found.by_problem, [&](const auto& each) { return !wanted.contains(each.first); });
    found.unreadable.clear();
  }
  for (const auto& [line, why] : found.unreadable) report(line, "stale: " + why);

  std::vector<job> jobs;
  for (auto& [problem, entries] : found.by_problem) {
    for (const auto& [line, why] : entries.stale) report(line, "stale: " + why);
    if (entries.task->op().is_callers_own)
      std::cout << formatted("\"{}\" can only be timed by its own program\n", problem);
    std::erase_if(entries.current, [&](const reviewed_entry& each) { return !is_usable(each, settings); });
    if (entries.current.empty() || entries.task->is_empty()) continue;
    jobs.push_back(job_for({problem, entries.task}, entries.current, settings));
  }
  const auto judge = [&](std::size_t number, const json& result) {
    const std::string& problem = jobs[number].problem.line;
    const std::vector<reviewed_entry>& entries = found.by_problem[problem].current;
    const bool has_vendor_entry = std::ranges::count(entries, kernel_sort::vendor, &reviewed_entry::sort) > 0;
    for (const reviewed_entry& each : entries) {
      ++timed;
      if (const std::string what = verdict(each, has_vendor_entry, result); !what.empty())
        report(each.entry->line, formatted("{}, for \"{}\"", what, problem));
    }
  };
  const campaign_end end = workers ? workers->run(jobs, {}, judge) : campaign_end{};

  std::cout << formatted("{} has {} entries. Timed again: {}. Stale or beaten: {}.\n", table.origin,
                         table.entries.size() + table.malformed.size(), timed, faults);
  if (end.left > 0) std::cout << formatted("The time is up, with {} of {} problems not timed\n", end.left, jobs.size());
  return faults == 0 && end.failed == 0;
}

}  // namespace

table_review review(const core::table& table, const core::device_info& device, const ops::operation_list& known) {
  table_review result{.unreadable = table.malformed};
  for (const core::table_entry& entry : table.entries) {
    std::vector<core::table::fault>* faults = &result.unreadable;
    try {
      const auto task = ops::parse_problem(entry.problem, known);
      table_review::problem_entries& group = result.by_problem[task->key().line];
      group.task = task;
      faults = &group.stale;
      if (task->op().is_callers_own) {
        core::parameters_of(entry, task->op());
      } else {
        const core::solution legal = core::solution_of(entry, *task, device);
        group.current.push_back({&entry, legal.name(), legal.solver->sort});
      }
    } catch (const error& cause) {
      faults->push_back({entry.line, formatted("{}: {}", core::quote(entry.problem), cause.what())});
    }
  }
  return result;
}

job job_for(const listed_problem& problem, const std::vector<reviewed_entry>& entries, const core::settings& settings) {
  job made{problem, {}};
  for (const reviewed_entry& each : entries) {
    if (is_usable(each, settings)) made.incumbents.push_back(each.candidate);
  }
  return made;
}

bool check_table(const std::optional<workload>& only, const campaign_options& options, const std::string& described,
                 const ops::operation_list& known) {
  std::optional<campaign> workers;
  if (described.empty()) workers.emplace(options);
  const core::device_info device = workers ? workers->device() : core::read_device_file(described);
  const core::settings settings = core::read_settings({.config_dir = options.out});
  bool in_order = true;
  for (const core::table& table : tables_in_use(settings, device))
    in_order = check_entries(table, review(table, device, known), only, settings, workers) && in_order;
  return in_order;
}

}  // namespace warpnest::tuning
