#pragma once

#include "cuda/spectral/shapes.hpp"
#include "host/ops/spectral/problem.hpp"
#include "host/plan/composition.hpp"

namespace warpnest::ops::spectral {

core::solver slab_solver();
core::solver mma_solver();
core::solver pencils_solver();
core::solver chained_solver();
/// The same for any interpolation that `translate` states as a contraction.
core::solver chained_solver(std::optional<core::translation> (*translate)(const core::problem&));
core::solver sweeps_solver();
core::solver cubes_solver();
core::solver plain_solver();

/// Whether there is work, n and q are at most `most_points`, and an element's offsets fit an int.
bool fits_shape(const form& f, int most_points);
/// Whether the offsets within an element of up to `most_points` a side fit an int.
bool has_int_offsets(const strides& field, int most_points);

kernels::operator_shape operator_shape_of(const form& f);

/// The recipe for one launch of a specialised kernel.
core::recipe shaped_launch(const form& f, core::specialisation kernel, int threads, int shared_bytes, index_t blocks);

/// The L1 cache's cycles for a warp's accesses to all the fields at 32 points, given those for a contiguous field.
double field_cycles(const form& f, double contiguous);

}  // namespace warpnest::ops::spectral
