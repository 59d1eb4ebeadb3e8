#pragma once

#include "host/ops/banded/problem.hpp"

namespace warpnest::ops::banded {

/// The threads that solve lines with pivots, and the workspace for their factors.
struct pivot_team {
  /// As many as fit a bounded workspace, or else one. Each stores this many rows of its window.
  pivot_team(const form& f, const core::device_info& device, index_t lines, index_t rows);

  int workers;
  std::size_t bytes;

  [[nodiscard]] index_t blocks() const { return ceil_div(workers, kernels::banded_pivot_threads); }
};

core::solver registers_solver();
core::solver tiles_solver();
core::solver plain_solver();

}  // namespace warpnest::ops::banded
