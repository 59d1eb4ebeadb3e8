#pragma once

#include <string>

#include "tuning/search.hpp"
#include "tuning/workload.hpp"

namespace warpnest::tuning {

struct tune_options {
  search_options search;
  std::string out;        ///< The table's folder. Empty means the user's own.
  std::string json_file;  ///< Where every candidate's time goes, if anywhere.
};

/// Tunes each problem in a worker process, merges its winner into this GPU's table at once, and prints its gain.
/// The caller must not have used CUDA. Returns whether every problem was tuned.
bool tune_workload(const workload& problems, const tune_options& options);

}  // namespace warpnest::tuning
