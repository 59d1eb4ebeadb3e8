/// The solvers that launch `gemm_warpgroup`: one for TF32, 3xTF32 and the 16-bit types, and one for a b that
/// convolution has already split into FP16 parts.
#include <cmath>

#include "cuda/gemm/warpgroup/args.hpp"
#include "host/ops/gemm/solvers.hpp"
#include "host/tiles/tensor_map.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::warpgroup_shape;

struct warpgroup_parameters {
  int columns;  ///< Of a tile, which has 128 rows.
  int stages;
  int swapped;  ///< Whether a and b change places, by computing the transposed product.
};

struct warpgroup_tiling {
  form f;  ///< With a and b in the kernel's places.
  warpgroup_shape shape;
  core::mapped_matrices a, b;
  bool packs;  ///< Whether a first kernel copies b to the workspace.
  index_t tiles_m, tiles_n;

  [[nodiscard]] index_t tiles() const { return f.batch * tiles_m * tiles_n; }
  [[nodiscard]] index_t b_matrices() const { return b.count / shape.parts(); }
  [[nodiscard]] index_t b_bytes() const { return b.count * b.matrix_stride * shape.part_bytes(); }
  [[nodiscard]] index_t pack_tiles() const {
    constexpr index_t side = kernels::pack_shape::side;
    return b_matrices() * ceil_div(f.n, side) * ceil_div(f.k, side);
  }
};

index_t matrices_in(const form& f, const strides& input) { return input[0] == 0 ? 1 : f.batch; }

/// Nothing if TMA cannot read the input where it lies.
std::optional<core::mapped_matrices> in_place(const form& f, const strides& input, index_t rows) {
  const bool along_k = input[2] == 1;
  const core::mapped_matrices map{
      f.type, along_k ? f.k : rows, along_k ? rows : f.k, matrices_in(f, input), input[along_k ? 1 : 2], input[0]};
  return (along_k || input[1] == 1) && f.alignment >= widest_access && map.is_legal() ? std::optional(map)
                                                                                      : std::nullopt;
}

int pairs_of(const form& f) {
  return access_width(f, matrix::c, 1, f.m) > 1   ? kernels::pairs_along_m
         : access_width(f, matrix::c, 2, f.n) > 1 ? kernels::pairs_along_n
                                                  : kernels::no_pairs;
}

std::optional<warpgroup_tiling> tiling_of(form f, const core::device_info& device, const warpgroup_parameters& p,
                                          bool is_presplit) {
  const bool suits = is_presplit || core::is_narrow(f.type) || f.precision != gemm_precision::strict;
  if (!device.has_wgmma() || !suits || f.is_trivial() || f.by_pointers) return std::nullopt;
  if (is_presplit ? f.swapped : p.swapped != 0) f.transpose();
  warpgroup_shape s{.factors = is_presplit                             ? kernels::f16_parts
                               : f.precision == gemm_precision::tf32x3 ? kernels::tf32_parts
                                                                       : kernels::whole_factors,
                    .element_bytes = f.element_bytes(),
                    .columns = p.columns,
                    .stages = p.stages,
                    .a_along_k = f.a[2] == 1 ? 1 : 0,
                    .pairs = pairs_of(f)};
  std::optional<core::mapped_matrices> a = in_place(f, f.a, f.m), b = in_place(f, f.b, f.n);
  if (!a || !std::has_single_bit(static_cast<unsigned>(p.columns)) || p.columns * s.parts() > 256 ||
      s.shared_bytes() > device.shared_bytes_per_block)
    return std::nullopt;

  const bool is_copy = !b || s.parts() > 1 || (f.type == dtype::f32 && f.b[2] != 1);
  if (is_copy) {
    const index_t pitch = round_up<index_t>(f.k, widest_access / s.part_bytes());
    b = {is_presplit ? dtype::f16 : f.type, f.k, f.n, s.parts() * matrices_in(f, f.b), pitch, f.n * pitch};
  }
  s.b_along_k = is_copy || f.b[2] == 1 ? 1 : 0;
  a->box_lines = s.panel_lines();
  b->box_lines = warpgroup_shape::piece_columns;
  a->rounds_to_tf32 = s.factors == kernels::whole_factors;
  b->rounds_to_tf32 = true;
  const warpgroup_tiling tiling{f,
                                s,
                                *a,
                                *b,
                                is_copy && !is_presplit,
                                ceil_div<index_t>(f.m, warpgroup_shape::rows),
                                ceil_div<index_t>(f.n, p.columns)};
  return b->is_legal() && tiling.tiles() <= core::max_grid && tiling.pack_tiles() <= core::max_grid
             ? std::optional(tiling)
             : std::nullopt;
}

std::vector<warpgroup_parameters> propose(const form& f, const core::device_info& device, bool is_presplit) {
  std::vector<warpgroup_parameters> proposals;
  if (!is_presplit && (std::max(f.m, f.n) < 48 || std::min(f.m, f.n) < 16 || f.k < 8)) return proposals;
  for (int swapped = 0; swapped < (is_presplit ? 1 : 2); ++swapped) {
    for (const int columns : {64, 128, 256}) {
      const auto least = tiling_of(f, device, {columns, 2, swapped}, is_presplit);
      if (!least || columns >= 2 * std::max<index_t>(least->f.n, 64)) continue;
      const int stages = 2 * device.shared_bytes_per_block / least->shape.shared_bytes();
      proposals.push_back({columns, std::min(stages, 8), swapped});
    }
  }
  return proposals;
}

core::launch_spec product_launch(const warpgroup_tiling& t, const core::device_info& device) {
  const form& f = t.f;
  const warpgroup_shape& s = t.shape;
  const index_t blocks = std::min<index_t>(t.tiles(), device.sm_count);
  const auto tiles = static_cast<double>(ceil_div(t.tiles(), blocks));
  const double outputs = 1.0 * warpgroup_shape::rows * s.columns;
  // Only what lies inside the matrices is read.
  const double rows = static_cast<double>(f.m) / static_cast<double>(t.tiles_m),
               columns = static_cast<double>(f.n) / static_cast<double>(t.tiles_n);
  const double read = s.chunk() * (rows * s.element_bytes + columns * s.parts() * s.part_bytes());
  const double stores = rows * columns / warp_lanes / (s.pairs == kernels::no_pairs ? 1 : 2);
  const bool is_sectored = (f.c[0] | f.c[s.pairs == kernels::pairs_along_n ? 1 : 2]) * s.element_bytes % 32 == 0;
  return {
      .source = core::specialisation{.header = "cuda/gemm/warpgroup/kernel.cuh",
                                     .kernel = "gemm_warpgroup",
                                     .type = f.type,
                                     .shape = "warpgroup_shape",
                                     .constants = core::members_of(s),
                                     .registers = warpgroup_shape::registers,
                                     .uses_wgmma = true},
      .threads = warpgroup_shape::threads,
      .shared_bytes = s.shared_bytes(),
      .pieces = blocks,
      .counts = {.events = {{"gemm.warpgroup.start", 1},
                            {"gemm.warpgroup.tile", tiles},
                            {"gemm.warpgroup.store", tiles * stores},
                            {is_sectored ? "gemm.warpgroup.stored_byte" : "gemm.warpgroup.unaligned_stored_byte",
                             tiles * rows * columns * s.element_bytes}}},
      .memory_bytes = f.bytes(),
      .persistent = true,
      .loop = {
          .step = {.unit = s.part_bytes() == 2 ? core::arithmetic_unit::f16_tensor : core::arithmetic_unit::tf32_tensor,
                   .events = {{s.parts() > 1 ? "gemm.warpgroup.split_product" : "gemm.warpgroup.product",
                               outputs * s.chunk()},
                              {s.factors == kernels::f16_parts ? "gemm.warpgroup.scaled_step" : "gemm.warpgroup.step",
                               1},
                              {"gemm.warpgroup.byte", read}}},
          .steps = tiles * static_cast<double>(ceil_div<index_t>(f.k, s.chunk())),
          .stages = s.stages}};
}

core::launch_spec pack_launch(const warpgroup_tiling& t) {
  using kernels::pack_shape;
  const pack_shape s{t.shape.parts(), runs_along_k(t.f.b) ? 1 : 0};
  const double bytes = (1.0 + s.parts) * pack_shape::side * pack_shape::side * t.f.element_bytes();
  return {.source = core::specialisation{"cuda/gemm/warpgroup/pack.cuh", "gemm_pack", t.f.type, "pack_shape",
                                         core::members_of(s), pack_shape::registers},
          .threads = pack_shape::threads,
          .pieces = t.pack_tiles(),
          .counts = {.bytes = bytes, .events = {{"gemm.warpgroup.packed_tile", 1}}},
          .memory_bytes = static_cast<double>(t.b_bytes()) * (1 + s.parts) / s.parts};
}

template <class T>
void enqueue(const warpgroup_tiling& t, std::span<const core::launch> launches, const core::call& args) {
  const auto count = [](index_t value) { return static_cast<unsigned>(value); };
  kernels::gemm_warpgroup_args<T> g{{},
                                    {},
                                    t.f.bind<T>(args),
                                    count(t.a.count),
                                    count(t.b_matrices()),
                                    count(t.tiles_m),
                                    count(t.tiles_n),
                                    count(t.tiles())};
  if (!core::is_host_zero(t.f.type, args.alpha)) {
    g.a = t.a.at(g.gemm.a.data);
    g.b = t.b.at(t.packs ? args.workspace : g.gemm.b.data);
  }
  if (t.shape.factors == kernels::f16_parts)
    g.column_scales = reinterpret_cast<const float*>(reinterpret_cast<const char*>(g.gemm.b.data) + t.b_bytes());
  if (t.packs)
    launches[1](kernels::gemm_pack_args<T>{g.gemm, static_cast<T*>(args.workspace), t.b_matrices(), t.b.line_stride},
                args.stream);
  launches[0](g, args.stream);
}

core::recipe recipe_of(const form& /*given*/, const core::device_info& device, const warpgroup_tiling& t) {
  core::recipe made{.launches = {product_launch(t, device)}, .alignment = widest_access};
  if (t.packs) {
    made.launches.push_back(pack_launch(t));
    made.workspace_bytes = t.b_bytes();
  }
  made.enqueue = std::bind_front(t.f.type == dtype::f32   ? enqueue<float>
                                 : t.f.type == dtype::f16 ? enqueue<kernels::float16>
                                                          : enqueue<kernels::bfloat16>,
                                 t);
  return made;
}

core::solver solver_for(bool is_presplit) {
  using P = warpgroup_parameters;
  std::vector<core::parameter<P>> parameters{{"columns", &P::columns, 64, 256}, {"stages", &P::stages, 2, 8}};
  if (!is_presplit) parameters.push_back({"swapped", &P::swapped, 0, 1});
  return core::tuned_solver<problem, P, warpgroup_tiling>{
      .name = "warpgroup",
      .parameters = parameters,
      .propose = [is_presplit](auto& f, auto& device) { return propose(f, device, is_presplit); },
      .shape = [is_presplit](auto& f, auto& device, auto& p) { return tiling_of(f, device, p, is_presplit); },
      .recipe = recipe_of};
}

}  // namespace

core::solver warpgroup_solver() { return solver_for(false); }

const core::solver& presplit_solver() {
  static const core::solver solver = solver_for(true);
  return solver;
}

}  // namespace warpnest::ops::gemm
