/// Finds a problem's fastest right candidate.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/core/context_state.hpp"

namespace warpnest::tuning {

struct search_options {
  std::size_t candidates = 24;  ///< How many of the model's favourites to try.
  double timeout_seconds = 10;  ///< The least that a candidate gets before it counts as hung.
  /// Candidates to time as carefully as the fastest, wherever the model ranks them.
  std::vector<std::string> incumbents;
  /// Candidates that have already brought a worker down, and how.
  std::map<std::string, std::string> fatal;
};

/// What a search runs its candidates on.
struct test_bed {
  /// Runs a plan once. Returns what is wrong with its result, or nothing.
  std::function<std::string(const core::shared_plan&)> check;
  /// Returns a function that gives one more sample of a plan's time, in microseconds.
  std::function<std::function<double()>(const core::shared_plan&)> stopwatch;
};

/// Is told which candidate is about to run, and how many seconds it may take. An empty name stands for none.
using watcher = std::function<void(const std::string& candidate, double seconds)>;

struct measurement {
  core::design design;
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
search_result shortlist(const core::runtime& where, const core::problem& task, const search_options& options);

/// Throws if no candidate is right.
search_result search(const context& gpu, const std::shared_ptr<const core::problem>& task, const test_bed& bed,
                     const search_options& options = {}, const watcher& watch = {});

}  // namespace warpnest::tuning
