/// The solver that launches `term_advect`.
#include "host/ops/spectral/terms/solvers.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using kernels::advect_shape;

struct advect_parameters {
  int warps, together;
};

std::vector<advect_parameters> propose_advect(const form& f, const core::device_info& /*device*/) {
  const auto for_a_plane = static_cast<int>(ceil_div<index_t>(f.q * f.q, warp_lanes));
  std::vector<advect_parameters> proposals;
  for (const int together : {1, f.components}) {
    for (const int warps : {for_a_plane, ceil_div(for_a_plane, 2), for_a_plane + 1})
      proposals.push_back({warps, together});
  }
  return proposals;
}

/// A thread holds a row of J, and for each component three columns and their result.
int advect_registers(const form& f, int together) {
  const auto values = static_cast<int>(std::max((4 * f.n + 3) * together + f.n + 9, (f.q + 5) * together + 7));
  return round_up(values * core::registers_of(f.type) + 24, 8);
}

std::optional<advect_shape> advect_shape_of(const form& f, const core::device_info& device,
                                            const advect_parameters& p) {
  constexpr int most_points = 24;
  if (f.op != term_op::advect || !fits_shape(f, most_points) || f.components % p.together != 0) return std::nullopt;
  if (p.together > 1 && advect_registers(f, p.together) > core::max_registers) return std::nullopt;
  const int n = static_cast<int>(f.n), q = static_cast<int>(f.q), width = widest_access / f.element_bytes();
  advect_shape s{n, q, p.warps * warp_lanes, 0, p.together, round_up(n, width), round_up(q, width), constants_of(f)};
  s.min_blocks =
      core::resident_blocks(device, {s.threads, std::min(core::max_registers, advect_registers(f, p.together)), 0,
                                     s.shared_numbers() * f.element_bytes()});
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::recipe advect_recipe(const form& f, const core::device_info& /*device*/, const advect_shape& s) {
  // A stage takes as long as the warps that have its last tasks.
  const auto [n, q] = std::pair(s.n, s.q);
  double issued = 0, in_turn = 0;
  for (const auto& [tasks, products] :
       {std::pair(2 * n * n, n * q), {3 * n * q, n * q}, {q * q, q * (4 * n + 3)}, {n * q, n * q}, {n * n, n * q}}) {
    issued += 1.0 * ceil_div(tasks, warp_lanes) * products * f.components;
    in_turn += 1.0 * ceil_div(tasks, s.threads) * products * f.components;
  }
  return recipe_of(f, {.source = core::specialisation{"cuda/spectral/terms/advect.cuh", "term_advect", f.type,
                                                      "advect_shape", core::members_of(s),
                                                      std::min(core::max_registers, advect_registers(f, s.together))},
                       .threads = s.threads,
                       .shared_bytes = s.shared_numbers() * f.element_bytes(),
                       .pieces = f.count,
                       .grid_stride = true,
                       .counts = {.bytes = f.components * (3.0 * q * q * q + 2.0 * n * n * n) * f.element_bytes(),
                                  .unit = core::unit_of(f.type),
                                  .products = issued * warp_lanes,
                                  .events = {{"spectral.advect.component", 1.0 * f.components / s.together},
                                             {"spectral.advect.matrix_load", issued / s.together},
                                             {"spectral.advect.fma", issued},
                                             {"spectral.advect.serial_fma", in_turn}}},
                       .dependent_launch = true});
}

}  // namespace

core::solver columns_solver() {
  using P = advect_parameters;
  return core::tuned_solver<problem, P, advect_shape>{
      .name = "columns",
      .parameters = {{"warps", &P::warps, 1, 32}, {"together", &P::together, 1, 3}},
      .propose = propose_advect,
      .shape = advect_shape_of,
      .recipe = advect_recipe};
}

}  // namespace warpnest::ops::spectral::terms
