/// The solvers of the terms.
#include <cmath>

#include "host/ops/contract/solvers.hpp"
#include "host/ops/spectral/solvers.hpp"
#include "host/ops/spectral/solvers/slab.hpp"
#include "host/ops/spectral/terms/problem.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using kernels::advect_shape;
using kernels::term_slab_shape;

/// The recipe of one kernel, and of the one that adds up its blocks' dot products. The workspace starts with those.
core::recipe recipe_of(const form& f, core::launch_spec spec, std::size_t scratch_bytes = 0) {
  spec.memory_bytes = f.bytes();
  const auto dots_bytes = core::aligned_bytes(f.dot ? spec.pieces * sizeof(double) : 0);
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    core::recipe made{.launches = {spec},
                      .enqueue =
                          [=](std::span<const core::launch> launches, const core::call& args) {
                            kernels::term_args<T> g = f.bind<T>(args);
                            g.partial_dots = static_cast<double*>(args.workspace);
                            g.blocks = static_cast<int>(launches[0].grid);
                            if (scratch_bytes > 0) g.scratch = static_cast<std::byte*>(args.workspace) + dots_bytes;
                            for (const core::launch& each : launches) each(g, args.stream);
                          },
                      .workspace_bytes = dots_bytes + scratch_bytes};
    if (!f.dot) return made;
    const double turns = static_cast<double>(spec.pieces) / kernels::term_threads;
    made.launches.push_back({.source = kernels::term_instances<T>::finish_dot(),
                             .threads = kernels::term_threads,
                             .pieces = 1,
                             .counts = {.events = {{"spectral.dot.load", turns + 16}}},
                             .dependent_launch = true});
    return made;
  });
}

core::recipe plain_recipe(const form& f, const core::device_info& device) {
  constexpr index_t most_workspace = index_t{1} << 28;
  const index_t bytes =
      index_t{kernels::term_scratch(f.op, static_cast<int>(f.n), static_cast<int>(f.q))} * f.element_bytes();
  const bool fits = bytes + kernels::line_bytes <= device.shared_bytes_per_block;
  const index_t most_blocks =
      fits ? index_t{16} * device.sm_count : std::min<index_t>(device.sm_count, most_workspace / bytes);
  const index_t blocks = std::clamp<index_t>(f.count, 1, most_blocks);
  // Every point scales a whole matrix of factors, and a trilinear one makes it from the corners.
  const double at_each_point = f.op == term_op::advect ? 3 : f.is_trilinear ? 250 : f.arrays[kernels::g_role] ? 25 : 2;
  const double products = (f.products() + at_each_point * std::pow(f.q, f.axes())) * f.components *
                          static_cast<double>(ceil_div(f.count, blocks));
  return recipe_of(
      f,
      {.source = core::real_types::dispatch(f.type, []<class T>(T) { return kernels::term_instances<T>::plain(); }),
       .threads = kernels::term_threads,
       .shared_bytes = fits ? static_cast<int>(bytes) : 0,
       .pieces = blocks,
       .counts = {.bytes = f.bytes() / static_cast<double>(blocks),
                  .unit = core::unit_of(f.type),
                  .products = products,
                  .events = {{"spectral.general.block", 1},
                             {"spectral.general.term", 2 * products / warp_lanes},
                             {"spectral.general.serial_load", 2 * products / kernels::term_threads}}}},
      fits ? 0 : blocks * bytes);
}

/// Whether there is work, n and q are at most `most_points`, an element's offsets fit an int, and each component has
/// the first one's strides within an element.
bool fits_shape(const form& f, int most_points) {
  const auto within = [&](int role) { return std::span(f.arrays[role].value().stride).subspan(1); };
  for (const std::optional<form::array>& array : f.arrays) {
    if (array && !has_int_offsets(array->stride, most_points)) return false;
  }
  for (int component = 1; component < f.components; ++component) {
    for (const int role : {kernels::u_role, kernels::out_role}) {
      if (!std::ranges::equal(within(role), within(role + component))) return false;
    }
  }
  return f.count > 0 && std::max(f.n, f.q) <= most_points;
}

kernels::term_form constants_of(const form& f) {
  kernels::term_form made{static_cast<int>(f.op), f.components, f.is_trilinear ? 1 : 0, f.list ? 1 : 0, f.dot ? 1 : 0};
  for (int role = 0; role < kernels::role_count; ++role) {
    const std::optional<form::array>& array = f.arrays[role];
    if (!array) continue;
    const auto [e, k, j, i] = array->stride;
    made.present |= 1 << role;
    made.strides[role] = {static_cast<int>(k), static_cast<int>(j), static_cast<int>(i)};
  }
  return made;
}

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
  const int values = f.op == term_op::helmholtz ? n * (1 + 3 * rows) + (f.is_trilinear ? 20 * rows + 12 : 14 * rows)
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
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

core::recipe slab_recipe(const form& f, const core::device_info& device, const term_slab_shape& s) {
  const spectral::form like = like_slabs(f);
  const index_t blocks = ceil_div<index_t>(like.elements, s.elements);
  core::block_counts counts = count_slab(like, device, s);
  counts.bytes = f.bytes() / static_cast<double>(blocks) * (s.elements % f.components == 0 ? 1 : 2);
  if (f.is_trilinear) {
    const double products = 55.0 * static_cast<double>(f.n) * s.rows + 100.0 * s.rows;
    counts.add({.unit = counts.unit,
                .products = products * s.threads,
                .events = {{f.type == dtype::f64 ? "spectral.slab.fma_f64" : "spectral.slab.fma_f32",
                            products * s.threads / warp_lanes}}});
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

struct advect_parameters {
  int warps;
};

std::vector<advect_parameters> propose_advect(const form& f, const core::device_info& /*device*/) {
  const auto for_a_plane = static_cast<int>(ceil_div<index_t>(f.q * f.q, warp_lanes));
  return {{for_a_plane}, {ceil_div(for_a_plane, 2)}, {for_a_plane + 1}};
}

/// A thread holds three columns, their result, and a row of J.
int advect_registers(const form& f) {
  const auto values = static_cast<int>(std::max(5 * f.n + 12, f.q + 12));
  return std::min(core::max_registers, round_up(values * core::registers_of(f.type) + 24, 8));
}

std::optional<advect_shape> advect_shape_of(const form& f, const core::device_info& device,
                                            const advect_parameters& p) {
  constexpr int most_points = 24;
  if (f.op != term_op::advect || !fits_shape(f, most_points)) return std::nullopt;
  const int n = static_cast<int>(f.n), q = static_cast<int>(f.q), width = widest_access / f.element_bytes();
  advect_shape s{n, q, p.warps * warp_lanes, 0, round_up(n, width), round_up(q, width), constants_of(f)};
  s.min_blocks =
      core::resident_blocks(device, {s.threads, advect_registers(f), 0, s.shared_numbers() * f.element_bytes()});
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
                                                      "advect_shape", core::members_of(s), advect_registers(f)},
                       .threads = s.threads,
                       .shared_bytes = s.shared_numbers() * f.element_bytes(),
                       .pieces = f.count,
                       .grid_stride = true,
                       .counts = {.bytes = f.components * (3.0 * q * q * q + 2.0 * n * n * n) * f.element_bytes(),
                                  .unit = core::unit_of(f.type),
                                  .products = issued * warp_lanes,
                                  .events = {{"spectral.advect.component", 1.0 * f.components},
                                             {"spectral.advect.fma", issued},
                                             {"spectral.advect.serial_fma", in_turn}}},
                       .dependent_launch = true});
}

std::optional<core::translation> as_contraction(const core::problem& task) {
  if (op_of(task.op()) != term_op::interpolate_2d) return std::nullopt;
  const std::vector<core::operand>& given = task.operands();
  const contract_problem sum{
      "ai,bj,eji->eba", {given[0].shape, given[0].shape, given[1].shape}, given[2].shape, core::size_of(task.type())};
  return core::translation{std::make_shared<const contract::problem>(task.type(), sum), {{0}, {0}, {1}, {2}}};
}

}  // namespace

std::vector<core::solver> solvers() {
  using S = slab_parameters;
  using A = advect_parameters;
  return {
      core::tuned_solver<problem, S, term_slab_shape>{
          .name = "slab",
          .parameters = {{"elements", &S::elements, 1, core::max_block}, {"rows", &S::rows, 1, 2}},
          .propose = propose_slabs,
          .is_legal = [](const form& f, const core::device_info& /*device*/, const S& /*p*/) { return has_slabs(f); },
          .shape = slab_shape_of,
          .recipe = slab_recipe},
      core::tuned_solver<problem, A, advect_shape>{.name = "columns",
                                                   .parameters = {{"warps", &A::warps, 1, 32}},
                                                   .propose = propose_advect,
                                                   .shape = advect_shape_of,
                                                   .recipe = advect_recipe},
      chained_solver(as_contraction),
      core::untuned_solver<problem>{.name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe}};
}

}  // namespace warpnest::ops::spectral::terms
