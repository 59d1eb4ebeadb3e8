/// The solver that launches `term_helmholtz` and `term_planar`.
#include "host/ops/spectral/solvers/slab.hpp"

#include "host/ops/spectral/terms/solvers.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using kernels::term_slab_shape;

/// The 3D operator whose slabs do much the same work. A slab has one component of an element, or n elements in 2D.
spectral::form like_slabs(const form& f) {
  const spectral_op op = f.op == term_op::sum_2d        ? spectral_op::sum
                         : f.op == term_op::gradient_2d ? spectral_op::gradient
                                                        : spectral_op::laplacian;
  const auto n = static_cast<int>(f.n);
  const strides packed{f.n * f.n * f.n, f.n * f.n, f.n, 1};
  return {.type = f.type,
          .op = op,
          .n = n,
          .q = n,
          .elements = kernels::is_planar(f.op) ? ceil_div(f.count, f.n) : f.count * f.components,
          .fields = std::vector(op == spectral_op::laplacian ? 2 + kernels::factor_count : 4, packed)};
}

bool has_slabs(const form& f) {
  return (f.op == term_op::helmholtz || (kernels::is_planar(f.op) && f.op != term_op::interpolate_2d)) &&
         fits_shape(f, most_slab_points);
}

std::vector<slab_parameters> propose_slabs(const form& f, const core::device_info& /*device*/) {
  std::vector<slab_parameters> proposals;
  if (!has_slabs(f)) return proposals;
  for (const int rows : {1, 2}) {
    const auto slabs = static_cast<int>(f.n * ceil_div<index_t>(f.n, rows) * f.components);
    for (const int threads : {32, 64, 128, 256}) {
      const index_t elements = std::min<index_t>(std::max(1, threads / slabs) * f.components, like_slabs(f).elements);
      proposals.push_back({static_cast<int>(elements), rows, 1});
    }
    proposals.push_back({1, rows, 1});
  }
  return proposals;
}

/// A thread holds rows of D, and for the Helmholtz operator two columns along k and a plane's geometry for each of its
/// `rows`.
int slab_registers(const form& f, int rows) {
  const auto n = static_cast<int>(f.n);
  const int values = f.op == term_op::helmholtz ? n * (1 + 3 * rows) + (f.is_trilinear ? 16 * rows + 10 : 14 * rows)
                     : f.op == term_op::laplacian_2d ? n * (1 + 2 * rows) + 8 * rows
                                                     : n * (1 + rows) + 8 * rows;
  return std::min(core::max_registers, round_up(values * core::registers_of(f.type) + 32 + 8 * rows, 8));
}

std::optional<term_slab_shape> slab_shape_of(const form& f, const core::device_info& device, const slab_parameters& p) {
  const spectral::form like = like_slabs(f);
  term_slab_shape s{slab_layout(like, {p.elements, p.rows, 1}, false), constants_of(f)};
  const int registers = slab_registers(f, p.rows);
  if (p.rows > f.n || s.threads > core::max_block || (registers == core::max_registers && p.rows > 1))
    return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads, registers, 0, slab_shared_bytes(s, like)});
  if (f.is_trilinear && !f.list) s.wave = s.min_blocks * device.sm_count * s.elements / f.components;
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::recipe slab_recipe(const form& f, const core::device_info& device, const term_slab_shape& s) {
  const spectral::form like = like_slabs(f);
  const index_t blocks = ceil_div<index_t>(like.elements, s.elements);
  core::block_counts counts = count_slab(like, device, s);
  counts.bytes = f.bytes() / static_cast<double>(blocks) * (s.elements % f.components == 0 ? 1 : 2);
  if (f.is_trilinear) {
    const double products = 32.0 * static_cast<double>(f.n) * s.rows + 140.0 * s.rows;
    counts.add({.unit = counts.unit,
                .products = products * s.threads,
                .events = {{f.type == dtype::f64 ? "spectral.slab.fma_f64" : "spectral.slab.fma_f32",
                            products * s.threads / warp_lanes}}});
  } else if (f.op == term_op::helmholtz) {
    // Factors that are read a plane at a time get less of the memory's bandwidth, the more planes there are.
    counts.add({.unit = counts.unit,
                .events = {{"spectral.slab.factors", 1}, {"spectral.slab.factor_plane", static_cast<double>(f.n)}}});
  }
  const bool is_planar = kernels::is_planar(f.op);
  if (is_planar) counts.products = f.products() * static_cast<double>(f.n) * s.elements;
  return recipe_of(
      f, {.source =
              core::specialisation{is_planar ? "cuda/spectral/terms/planar.cuh" : "cuda/spectral/terms/helmholtz.cuh",
                                   is_planar ? "term_planar" : "term_helmholtz", f.type, "term_slab_shape",
                                   core::members_of(s), slab_registers(f, s.rows)},
          .threads = s.threads,
          .shared_bytes = slab_shared_bytes(s, like),
          .pieces = blocks,
          .counts = counts,
          .dependent_launch = true});
}

}  // namespace

core::solver slab_solver() {
  using P = slab_parameters;
  return core::tuned_solver<problem, P, term_slab_shape>{
      .name = "slab",
      .parameters = {{"elements", &P::elements, 1, core::max_block}, {"rows", &P::rows, 1, 2}},
      .propose = propose_slabs,
      .is_legal = [](const form& f, const core::device_info& /*device*/, const P& /*p*/) { return has_slabs(f); },
      .shape = slab_shape_of,
      .recipe = slab_recipe};
}

}  // namespace warpnest::ops::spectral::terms
