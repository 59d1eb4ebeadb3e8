#pragma once

#include "tuning/campaign.hpp"

namespace warpnest::tuning {

/// Tunes each problem, merges its winner into this GPU's table at once, and prints its gain. It leaves out those that
/// the table already serves, unless `again`. Returns false if any could not be tuned.
bool tune_workload(const workload& problems, const campaign_options& options, bool again);

}  // namespace warpnest::tuning
