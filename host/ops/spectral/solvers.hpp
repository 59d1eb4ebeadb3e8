#pragma once

#include "host/ops/spectral/problem.hpp"

namespace warpnest::ops::spectral {

core::solver slab_solver();
core::solver mma_solver();
core::solver pencils_solver();
core::solver chained_solver();
core::solver sweeps_solver();
core::solver cubes_solver();
core::solver plain_solver();

/// One launch of a kernel that takes `spectral_args`.
core::recipe single_launch(const form& f, const core::launch_spec& spec);

struct shaped_kernel {
  std::string_view header, name;
  int registers, shared_bytes;
  index_t blocks;
  core::piece_cost cost;
  double memory_factor = 1;  ///< The time that memory takes, as a multiple of that for each field once.
};

/// One launch of a specialised kernel.
core::recipe shaped_launch(const form& f, const kernels::spectral_shape& s, const shaped_kernel& kernel);

/// The constants that the specialised kernels share. Nothing if there is no work, n is above `most_points`, or an
/// element's offsets do not fit an int.
std::optional<kernels::spectral_shape> common_shape(const form& f, int most_points);

/// The L1 cache's cycles for a warp's accesses to all the fields at 32 points, given those for a contiguous field.
double field_cycles(const form& f, double contiguous);

}  // namespace warpnest::ops::spectral
