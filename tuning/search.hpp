/// The autotuner's search: it finds a problem's fastest correct candidate.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/plan/context_state.hpp"

namespace warpnest::tuning {

struct search_options {
  std::size_t candidates = 24;  ///< How many of the launch model's top-ranked candidates to try.
  double timeout_seconds = 10;  ///< The least that a candidate gets before it counts as hung.
  /// Candidates that always reach the final timing rounds, wherever the model ranks them.
  std::vector<std::string> incumbents;
  /// Candidates that have already crashed or hung a worker process, each with the cause.
  std::map<std::string, std::string> fatal;
};

/// What a search runs its candidates on.
struct test_bed {
  /// Runs a plan once. Returns what is wrong with its result, or nothing.
  std::function<std::string(const core::shared_plan&)> check;
  /// Returns a function that gives one more sample of a plan's time, in microseconds.
  std::function<std::function<double()>(const core::shared_plan&)> stopwatch;
};

/// A watchdog, called with the candidate that is about to run and its timeout. An empty name means that none runs.
using watcher = std::function<void(const std::string& candidate, double seconds)>;

struct measurement {
  core::solution solution;
  double microseconds = 0;  ///< 0 if it failed.
  std::string failure;
};

struct search_result {
  std::size_t listed = 0;
  /// In the model's order.
  std::vector<measurement> tried;
  /// Our fastest kernel; then the vendor's, if that is clearly faster still.
  std::vector<core::table_entry> entries;
  /// The name of the last entry's candidate.
  std::string winner;
};

/// A result that lists the candidates worth trying, with nothing measured yet.
search_result shortlist(const core::runtime& rt, const core::problem& task, const search_options& options);

/// Throws if none of our own candidates gives a correct result.
search_result search(const context& gpu, const std::shared_ptr<const core::problem>& task, const test_bed& bed,
                     const search_options& options = {}, const watcher& watch = {});

}  // namespace warpnest::tuning
