/// The solver that launches `term_helmholtz_mma`, `term_advect_mma` and `term_planar_mma`, on FP64 tensor cores.
#include "host/ops/spectral/terms/solvers.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using kernels::term_mma_shape;

struct mma_parameters {
  int warps;
};

/// The numbers that a lane holds of a `spread_matrix`.
int items(index_t rows, index_t columns) {
  return static_cast<int>(ceil_div<index_t>(rows, 8) * ceil_div<index_t>(columns, 4));
}

int registers_needed(const form& f) {
  if (f.op == term_op::laplacian_2d) return round_up(18 * items(f.n, f.n) + 20, 8);
  const int coarse = items(f.n, f.n), fields = (f.arrays[kernels::h1_role] ? 1 : 0) +
                                               (f.arrays[kernels::h2_role] ? 1 : 0) + (f.has_mass_term ? 1 : 0);
  const int values = f.op == term_op::advect ? 5 * items(f.q, f.q) + 3 * items(f.q, f.n) + items(f.n, f.q) + coarse + 14
                                             : coarse * (6 + fields + (f.is_trilinear ? 14 : kernels::factor_count)) +
                                                   (!f.is_trilinear ? 0
                                                    : f.n % 8 == 0  ? 10
                                                                    : 26);
  return std::max(80, round_up(2 * values + 24, 8));
}

std::vector<mma_parameters> propose(const form& f, const core::device_info& /*device*/) {
  std::vector<mma_parameters> proposals;
  for (int turns = 1; turns <= 8 && f.q >= 5; ++turns) proposals.push_back({ceil_div(static_cast<int>(f.q), turns)});
  return proposals;
}

bool is_legal(const form& f, const core::device_info& device, const mma_parameters& p) {
  constexpr int most_points = 24;
  return (f.op == term_op::helmholtz || f.op == term_op::advect || f.op == term_op::laplacian_2d) &&
         f.type == dtype::f64 && device.has(core::arithmetic_unit::fp64_tensor) && fits_shape(f, most_points) &&
         p.warps <= f.q && registers_needed(f) <= core::max_registers;
}

std::optional<term_mma_shape> shape_of(const form& f, const core::device_info& device, const mma_parameters& p) {
  term_mma_shape s{static_cast<int>(f.n), static_cast<int>(f.q), p.warps * warp_lanes, 0, constants_of(f)};
  s.min_blocks =
      core::resident_blocks(device, {s.threads, registers_needed(f), 0, s.shared_numbers() * f.element_bytes()});
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

/// The 8x8x4 products that take as long as the product of these sizes.
double product_steps(const core::device_info& device, int rows, int columns, int terms) {
  return 1.0 * round_up(ceil_div(rows, 8), device.can().fp64_mma_tiles) * ceil_div(columns, 8) * ceil_div(terms, 4);
}

/// Each warp has a 2D element, and makes four products.
core::block_counts planar_counts(const form& f, const core::device_info& device, const term_mma_shape& s) {
  const int n = s.n, warps = s.threads / warp_lanes;
  const double steps = 4 * product_steps(device, n, n, n) * warps, accesses = 10.0 * warps * items(n, n);
  return {.bytes = f.bytes() / static_cast<double>(f.count) * warps,
          .unit = core::arithmetic_unit::fp64_tensor,
          .products = steps * 8 * 8 * 4,
          .events = {{"spectral.planes.block", 1},
                     {"spectral.planes.warp", 1.0 * warps},
                     {"spectral.planes.instruction", steps / device.can().fp64_mma_tiles},
                     {"spectral.planes.shared_access", accesses},
                     {"spectral.planes.ragged_access", n % 4 != 0 ? accesses : 0}}};
}

core::block_counts counts_of(const form& f, const core::device_info& device, const term_mma_shape& s) {
  if (kernels::is_planar(f.op)) return planar_counts(f, device, s);
  const int n = s.n, q = s.q, warps = s.threads / warp_lanes, tiles = device.can().fp64_mma_tiles;
  const auto steps = [&](int rows, int columns, int terms) { return product_steps(device, rows, columns, terms); };
  const bool advects = f.op == term_op::advect;
  const double at_j = advects ? 2 * steps(q, n, n) + steps(n, n, q) : 2 * steps(n, n, n);
  const double at_k = advects ? 3 * steps(q, n, n) + 3 * steps(q, q, n) + steps(n, q, q) + steps(n, n, q) : 2 * at_j;
  const double at_each_point = advects ? 3 : f.is_trilinear ? 32 : 13;
  const double fmas = items(q, q) * (at_each_point * q * f.components + (f.is_trilinear ? 140 * warps : 0));
  const double all_steps = (n * at_j + q * at_k) * f.components;
  const double accesses = (advects ? 3 * n * items(q, n) + 3 * q * items(n, n) : 12 * n * items(n, n)) * f.components;
  const double turns = ceil_div(q, warps);
  return {.bytes = f.bytes() / static_cast<double>(f.count),
          .unit = core::arithmetic_unit::fp64_tensor,
          .products = all_steps * 8 * 8 * 4 + fmas * warp_lanes * tiles,
          .events = {{"spectral.planes.block", 1},
                     {"spectral.planes.warp", 1.0 * warps},
                     {"spectral.planes.instruction", all_steps / tiles + fmas},
                     {"spectral.planes.shared_access", accesses},
                     {"spectral.planes.wait", f.is_trilinear ? 0 : turns},
                     {"spectral.planes.factors_in_turns", !advects && !f.is_trilinear && turns > 1 ? 1.0 : 0.0},
                     {"spectral.planes.turn", turns * f.components},
                     {"spectral.planes.ragged_access", n % 4 != 0 ? accesses : 0},
                     {"spectral.planes.ragged_turn", n % 8 != 0 ? turns * (2 + f.components) : 0}}};
}

core::recipe mma_recipe(const form& f, const core::device_info& /*device*/, const term_mma_shape& s) {
  using source = std::pair<std::string_view, std::string_view>;
  const bool is_planar = kernels::is_planar(f.op);
  const auto [header, kernel] = is_planar ? source("cuda/spectral/terms/planar_mma.cuh", "term_planar_mma")
                                : f.op == term_op::advect
                                    ? source("cuda/spectral/terms/advect_mma.cuh", "term_advect_mma")
                                    : source("cuda/spectral/terms/helmholtz_mma.cuh", "term_helmholtz_mma");
  return recipe_of(f, {.source = core::specialisation{header, kernel, f.type, "term_mma_shape", core::members_of(s),
                                                      registers_needed(f)},
                       .threads = s.threads,
                       .shared_bytes = s.shared_numbers() * f.element_bytes(),
                       .pieces = is_planar ? ceil_div<index_t>(f.count, s.threads / warp_lanes) : f.count,
                       .dependent_launch = true});
}

}  // namespace

core::solver mma_solver() {
  return core::tuned_solver<problem, mma_parameters, term_mma_shape>{
      .name = "mma",
      .parameters = {{"warps", &mma_parameters::warps, 1, 32}},
      .propose = propose,
      .is_legal = is_legal,
      .shape = shape_of,
      .recipe = mma_recipe,
      .counts = counts_of};
}

}  // namespace warpnest::ops::spectral::terms
