#pragma once

#include "host/ops/field/problem.hpp"

namespace warpnest::ops::field {

core::solver plain_solver();
core::solver block_solver();
core::solver tiled_solver();
core::solver cufft_solver();
core::solver fused_solver();

/// Runs the recipe for `f.one_sample()` on each sample in turn. That suits the direct sums, which only win on few
/// cells.
inline core::recipe for_each_sample(const form& f, core::recipe of_one) {
  if (!f.is_batch()) return of_one;
  for (core::launch_spec& each : of_one.launches) each.repeats = f.samples;
  of_one.enqueue = [f, enqueue = std::move(of_one.enqueue)](std::span<const core::launch> launches,
                                                            const core::call& args) {
    for (index_t sample = 0; sample < f.samples; ++sample) enqueue(launches, f.sample_of(args, sample));
  };
  return of_one;
}

inline core::launch launch_over(const kernels::instance& kernel, index_t items) {
  return core::launch_over(kernel, items, kernels::field_threads);
}

}  // namespace warpnest::ops::field
