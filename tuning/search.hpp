#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "host/core/table.hpp"
#include "tuning/worker.hpp"

namespace warpnest::tuning {

struct search_options {
  std::size_t candidates = 24;  ///< How many of the model's favourites to try.
  double timeout_seconds = 10;  ///< The least that a candidate gets before it counts as hung.
  /// Candidates that have already brought a worker down, and how.
  std::map<std::string, std::string> fatal;
};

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

/// Finds a problem's fastest right candidate on the current GPU, on data of its own. Throws if none is right.
search_result search(const context& gpu, const std::shared_ptr<const core::problem>& task,
                     const search_options& options, const worker_link& link);

}  // namespace warpnest::tuning
