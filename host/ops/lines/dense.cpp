/// The solver on `lines_dense`.
#include <algorithm>

#include "host/core/launch_model.hpp"
#include "host/ops/lines/solvers.hpp"
#include "host/ops/lines/tiling.hpp"

namespace warpnest::ops::lines {
namespace {

using kernels::ceil_div;
using kernels::warp_lanes;

constexpr int lines_of_warp = 16;

/// How far apart the lines of a tile are that surely have one operator.
int cycle_of(const form& f) { return f.across[0].stride[kernels::line_variable] != 0 ? f.variables : 1; }

std::vector<core::parameters> propose(const problem& task, const core::device_info& /*device*/) {
  const int cycle = cycle_of(task.canonical().front());
  std::vector<core::parameters> proposals;
  for (const int warps : {2, 4, 7, 8, 14}) proposals.push_back({ceil_div(warps, cycle) * cycle});
  return proposals;
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const form& f = task.canonical().front();
  const int warps = values[0], length = f.structure.length;
  if (task.canonical().size() > 1 || f.lines() == 0 || f.type != dtype::f64 || device.fp64_matrix_lanes_per_sm() == 0 ||
      length > kernels::most_dense_length || warps < 1 || warps > core::max_block / warp_lanes ||
      warps % cycle_of(f) != 0) {
    return std::nullopt;
  }
  kernels::lines_shape s = tile_of(f, warps * lines_of_warp);
  if (s.lines() != warps * lines_of_warp || (s.outer > 1 && f.across[1].stride[kernels::line_variable] != 0))
    return std::nullopt;
  s.cycle = cycle_of(f);
  s.threads = warps * warp_lanes;
  const int blocks = ceil_div(length, 8);
  core::piece_cost cost =
      stage_tile(s, f, 4 * blocks, [&](int lane) { return std::pair(lane / 4 * s.cycle, lane % 4 * 2); });
  const double products = 2.0 * blocks * blocks;
  cost.add({.instructions = 110 + 24 * products,
            .access_cycles = 2.0 * products,
            .math_cycles = products * 16 * 8 * 4 / device.fp64_matrix_lanes_per_sm()},
           warps);
  cost.round_trips = 1.4 + 0.16 * blocks;
  cost.bytes *= 1.3;
  return tile_recipe(f, device, s,
                     {"cuda/lines/dense.cuh", "lines_dense", kernels::round_up(std::max(64, 12 * blocks + 32), 8),
                      s.exchange_at, cost});
}

}  // namespace

core::solver dense_solver() {
  return {"dense", 1, kernel_sort::specialised, {"warps"}, core::downcasting(propose), core::downcasting(design)};
}

}  // namespace warpnest::ops::lines
