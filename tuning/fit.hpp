/// Fits the launch model's coefficients to measured times. It needs no GPU.
#pragma once

#include <span>
#include <vector>

#include "host/model/device.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/recipe.hpp"
#include "host/support/json.hpp"

namespace warpnest::tuning {

struct timed_recipe {
  core::recipe steps;
  double microseconds;
  bool is_vendor;
};

/// The candidates of one problem.
using timed_problem = std::vector<timed_recipe>;

/// From the results of a `time_export`. It skips problems and candidates that this version does not have.
std::vector<timed_problem> timed_problems(const core::json& results, const core::device_info& device,
                                          const ops::operation_list& known = ops::operations());

/// How well a model chooses. A problem's share is the fastest time of our own kernels over that of the model's choice.
struct ranking_quality {
  double mean_share, least_share;  ///< The mean is geometric.
};

ranking_quality quality_of(std::span<const timed_problem> problems, const core::device_info& device);

/// Starts from the device's model, and stays near it where the times say little. The memory bandwidth is left alone.
core::coefficients fit(std::span<const timed_problem> problems, const core::device_info& device);

}  // namespace warpnest::tuning
