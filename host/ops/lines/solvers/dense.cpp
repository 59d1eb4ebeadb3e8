/// The solver that launches `lines_dense`, which applies a short line's whole operator as a matrix on tensor cores.
#include <algorithm>

#include "host/ops/lines/solvers.hpp"
#include "host/ops/lines/solvers/tiling.hpp"

namespace warpnest::ops::lines {
namespace {

constexpr int lines_of_warp = 16;

struct dense_parameters {
  int warps;
};

/// The period of the operators across a tile: lines this far apart are sure to share one.
int cycle_of(const form& f) { return f.across[0].stride[kernels::line_variable] != 0 ? f.variables : 1; }

std::vector<dense_parameters> propose(const form& f, const core::device_info& /*device*/) {
  const int cycle = cycle_of(f);
  std::vector<dense_parameters> proposals;
  for (const int warps : {2, 4, 7, 8, 14}) proposals.push_back({ceil_div(warps, cycle) * cycle});
  return proposals;
}

bool is_legal(const problem& task, const core::device_info& device, const dense_parameters& p) {
  const form& f = task;
  return task.canonical().size() == 1 && f.lines() > 0 && f.type == dtype::f64 &&
         device.has(core::arithmetic_unit::fp64_tensor) && f.structure.length <= kernels::most_dense_length &&
         p.warps % cycle_of(f) == 0;
}

std::optional<tile_kernel> shape_of(const form& f, const core::device_info& device, const dense_parameters& p) {
  kernels::lines_shape s = tile_of(f, p.warps * lines_of_warp);
  if (s.lines() != p.warps * lines_of_warp || (s.outer > 1 && f.across[1].stride[kernels::line_variable] != 0))
    return std::nullopt;
  s.cycle = cycle_of(f);
  s.threads = p.warps * warp_lanes;
  const int blocks = ceil_div(f.structure.length, 8), registers = round_up(std::max(64, 12 * blocks + 32), 8);
  const core::block_counts moving =
      stage_tile(s, f, 4 * blocks, [&](int lane) { return std::pair(lane / 4 * s.cycle, lane % 4 * 2); });
  return if_resident(f, device, {s, "cuda/lines/dense.cuh", "lines_dense", registers, s.exchange_at, moving});
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const tile_kernel& kernel) {
  const int blocks = ceil_div(f.structure.length, 8);
  const double warps = 1.0 * kernel.shape.threads / warp_lanes, instructions = warps * 2 * blocks * blocks;
  core::block_counts all{.unit = core::arithmetic_unit::fp64_tensor,
                         .products = instructions * 16 * 8 * 4,
                         .events = {{"lines.dense.block", 1},
                                    {"lines.dense.warp", warps},
                                    {"lines.dense.mma", instructions},
                                    {"lines.dense.serial_mma", 1.0 * blocks},
                                    {"lines.dense.copied_byte", kernel.moving.bytes}}};
  all.add(kernel.moving);
  return all;
}

}  // namespace

core::solver dense_solver() {
  return core::tuned_solver<problem, dense_parameters, tile_kernel>{
      .name = "dense",
      .parameters = {{"warps", &dense_parameters::warps, 1, core::max_block / warp_lanes}},
      .propose = propose,
      .is_legal = is_legal,
      .shape = shape_of,
      .recipe = tile_recipe,
      .counts = counts_of};
}

}  // namespace warpnest::ops::lines
