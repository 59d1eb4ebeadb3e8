#pragma once

#include "tuning/campaign.hpp"

namespace warpnest::tuning {

/// All of warpnest-tune, for a list of operations. Returns its exit status.
int tune_command(int argc, char** argv, const ops::operation_list& known, const rig& on = {});

}  // namespace warpnest::tuning
