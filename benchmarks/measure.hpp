#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuning/workload.hpp"
#include "warpnest/plan.hpp"

namespace warpnest::bench {

/// Code that gives a wrong result is not timed.
struct timing {
  std::string name;
  std::optional<double> microseconds;
  std::string failure;
};

struct result {
  plan_report plan;
  timing ours;
  std::vector<timing> peers;
};

/// Checks our plan and any baselines on the same random data, then times the correct ones in interleaved rounds.
result measure(const context& gpu, const tuning::listed_problem& problem, const plan_options& options, bool with_peers);

}  // namespace warpnest::bench
