#pragma once

#include "host/ops/spectral/solvers.hpp"
#include "host/ops/spectral/terms/problem.hpp"

namespace warpnest::ops::spectral::terms {

core::solver slab_solver();
core::solver mma_solver();
core::solver columns_solver();

/// The recipe of one kernel, and of the one that adds up its blocks' dot products. The workspace starts with those.
core::recipe recipe_of(const form& f, core::launch_spec spec, std::size_t scratch_bytes = 0);

/// Whether there is work, n and q are at most `most_points`, an element's offsets fit an int, and each component has
/// the first one's strides within an element.
bool fits_shape(const form& f, int most_points);

kernels::term_form constants_of(const form& f);

}  // namespace warpnest::ops::spectral::terms
