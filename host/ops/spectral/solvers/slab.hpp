/// The layout and the counts of a block of slabs, for every kernel whose threads are `slab_planes`.
#pragma once

#include "cuda/spectral/shapes.hpp"
#include "host/ops/spectral/problem.hpp"

namespace warpnest::ops::spectral {

inline constexpr int most_slab_points = 32;

struct slab_parameters {
  int elements, rows, splits;
};

/// All of the shape but its `min_blocks`.
kernels::slab_shape slab_layout(const form& f, const slab_parameters& p, bool gathers);
int slab_shared_bytes(const kernels::slab_shape& s, const form& f);
core::block_counts count_slab(const form& f, const core::device_info& device, const kernels::slab_shape& s);

}  // namespace warpnest::ops::spectral
