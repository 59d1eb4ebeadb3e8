/// Runs a list of searches in worker processes, and goes on after any that faults or hangs.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/support/json.hpp"
#include "tuning/ceilings.hpp"
#include "tuning/search.hpp"
#include "tuning/trial.hpp"
#include "tuning/worker.hpp"
#include "tuning/workload.hpp"

namespace warpnest::tuning {

/// How a worker opens its context, makes its test bed and measures the GPU. Tests replace these.
struct rig {
  std::function<context(const context_options&)> open = [](const context_options& options) { return context(options); };
  std::function<test_bed(const context&, const core::problem&)> bed = random_data_bed;
  std::function<tuning::ceilings(const context&)> ceilings = measure_ceilings;
};

struct campaign_options {
  search_options search;
  std::string out;        ///< The table's folder. Empty means the user's own.
  std::string json_file;  ///< Where every candidate's time goes, if anywhere.
  deadline end = deadline::max();
  rig on;
};

struct job {
  listed_problem problem;
  std::vector<std::string> incumbents;
};

struct campaign_end {
  std::size_t failed = 0;  ///< Each was reported on standard error.
  std::size_t left = 0;    ///< The jobs that were not done when the time ran out.
};

/// It forks its workers, so the calling process must not have initialised CUDA. It never needs to.
class campaign {
 public:
  /// Asks a worker which GPU there is.
  explicit campaign(campaign_options options);

  [[nodiscard]] const core::device_info& device() const { return device_; }
  [[nodiscard]] const core::settings& settings() const { return settings_; }

  /// Calls `receive` with each job's index and JSON result. If there is a `table`, the winner is saved in it by then.
  campaign_end run(const std::vector<job>& jobs, const std::filesystem::path& table,
                   const std::function<void(std::size_t, const core::json&)>& receive) const;

 private:
  campaign_options options_;
  core::settings settings_;
  core::device_info device_;
};

}  // namespace warpnest::tuning
