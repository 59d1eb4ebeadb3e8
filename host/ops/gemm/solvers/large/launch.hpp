/// The launch of `gemm_large`, and its counts of work.
#pragma once

#include "host/ops/gemm/solvers/large/shape.hpp"

namespace warpnest::ops::gemm {

/// How the persistent blocks share the tiles. Those of a partial last wave may use split-K, to keep every block busy.
struct schedule {
  index_t whole, split, grid;
  int splits;

  schedule(const form& f, const core::device_info& device, const kernels::large_shape& s, int parts) : splits(parts) {
    const index_t tiles = f.batch * s.a.tiles() * s.b.tiles(), wave = index_t{s.min_blocks} * device.sm_count;
    split = splits > 1 ? tiles % wave : 0;
    whole = tiles - split;
    grid = std::min(wave, units());
  }
  [[nodiscard]] index_t units() const { return whole + split * splits; }
};

core::launch_spec large_launch(const form& f, const core::device_info& device, const kernels::large_shape& s,
                               const schedule& plan);

/// Gives a launch from `large_launch` another schedule.
void reschedule(core::launch_spec& spec, const form& f, const core::device_info& device, const kernels::large_shape& s,
                const schedule& plan);

}  // namespace warpnest::ops::gemm
