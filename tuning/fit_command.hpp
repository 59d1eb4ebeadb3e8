/// `warpnest-tune --fit`. Each function saves the model only if it is no worse than the built-in one.
#pragma once

#include "tuning/campaign.hpp"

namespace warpnest::tuning {

/// The default budget for timing, which leaves the fit itself the rest of five minutes.
inline constexpr double fit_timing_seconds = 270;

/// Measures the GPU's ceilings, times the problems until `options.end`, and fits to those times and to any that
/// `options.json_file` already has. Returns false if a problem could not be timed.
bool fit_on_gpu(const workload& problems, const campaign_options& options, const ops::operation_list& known);

/// Fits to the times in `options.json_file`, with no GPU.
void fit_described(const std::string& device_file, const campaign_options& options, const ops::operation_list& known);

}  // namespace warpnest::tuning
