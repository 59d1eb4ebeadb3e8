#include "host/ops/gemm/solvers/large/shape.hpp"

#include <algorithm>
#include <bit>

#include "host/model/launch_model.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::large_side;

constexpr index_t largest_size = 1 << 30, small_input_bytes = 64 << 10;

bool is_power_of_two(int value, int most) { return value <= most && std::has_single_bit(static_cast<unsigned>(value)); }

/// Whether FP32 inputs are converted for the FP64 tensor cores.
bool widens(int unit, dtype type) { return unit == kernels::fp64_matrices && type == dtype::f32; }

/// The kernel holds all sizes and strides as ints, except those of the batch.
bool fits(const form& f) {
  return !f.is_trivial() && std::max({f.m, f.n, f.k, std::abs(f.a[1]), std::abs(f.a[2]), std::abs(f.b[1]),
                                      std::abs(f.b[2]), std::abs(f.c[1]), std::abs(f.c[2])}) <= largest_size;
}

/// Sets an input's shared-memory layout and copy widths. Its rows and depth must already be set.
void lay_out(large_side& side, const form& f, matrix which, const kernels::large_shape& s) {
  const strides& input = f.of(which);
  const int pack = widest_access / f.element_bytes();
  const bool matrices = s.unit != kernels::multiply_adds;
  side.row_stride = static_cast<int>(input[1]);
  side.k_stride = static_cast<int>(input[2]);
  side.copies_along_k = runs_along_k(input) ? 1 : 0;
  side.is_small = input[0] == 0 && f.k * side.extent <= small_input_bytes / f.element_bytes() ? 1 : 0;
  side.along_k = matrices || side.depth > 1 ? side.copies_along_k : 0;
  // These paddings keep the reads, and the copies that transpose a tile, free of bank conflicts.
  side.pitch = side.along_k == 0 ? side.block() + 4 : s.chunk + (matrices ? 4 * side.depth : pack);
  // A partial last chunk is copied element by element, so k itself need not be a multiple of the vector width.
  side.copy_width = side.turns()        ? 1
                    : side.along_k != 0 ? access_width(f, which, 2, s.chunk)
                                        : access_width(f, which, 1, side.extent);
  const int copies = (side.copies_along_k != 0 ? s.chunk : side.block()) / side.copy_width;
  side.copy_lanes = std::min(copies & -copies, side.turns() ? 2 * pack : s.threads());
}

/// Sets `interleave` where the rows are one vector, then some steps of another loop, and then the next vector.
void interleave_copies(large_side& side, const kernels::index_map& rows) {
  const int width = side.copy_width, between = rows.extent[1];
  if (side.copies_along_k != 0 || width == 1 || width < side.spread.group || rows.loops < 3 ||
      rows.extent[0] != width || rows.stride[2] != width || !is_power_of_two(between, side.copy_lanes / 2) ||
      side.spread.of_warp() % (between * width) != 0)
    return;
  side.interleave = between;
  side.pitch = round_up(between * side.run_pitch(), warp_lanes) + 4;
}

}  // namespace

bool is_legal_large(const form& f, const large_parameters& p, kernels::gemm_unit unit) {
  const int pack = widest_access / f.element_bytes();
  const bool matrices = unit != kernels::multiply_adds;
  const auto is_depth = [&](int depth, const strides& input) {
    return is_power_of_two(depth, !matrices && runs_along_k(input) ? pack : 1);
  };
  const int multiple = matrices && !widens(unit, f.type) ? 2 : pack;
  return fits(f) && (p.tile_m % multiple == 0 || (matrices && f.type == dtype::f64)) &&
         p.tile_n % (matrices ? multiple : 2) == 0 && is_power_of_two(p.warps_m, 8) &&
         is_power_of_two(p.warps_n, 16 / p.warps_m) && p.chunk % (unit > kernels::fp64_matrices ? 16 : 8) == 0 &&
         is_depth(p.depth_a, f.a) && is_depth(p.depth_b, f.b);
}

int registers_needed(const kernels::large_shape& s, dtype type) {
  const int sums = s.result().tile * s.b.spread.tile;
  const auto fragments = [&](const large_side& side) {
    const int one = side.spread.tile * side.depth;
    return s.unit == kernels::split_tf32_matrices               ? 3 * one
           : s.unit == kernels::multiply_adds && side.depth > 1 ? 3 * one / 2
                                                                : 2 * one;
  };
  const auto decoded_rows = [&](const large_side& side) {
    return side.copies_along_k != 0 ? ceil_div(side.block() * side.copy_lanes, s.threads())
                                    : side.block() / (side.copy_width * side.copy_lanes);
  };
  const int checks = s.is_nested()                              ? 6 + decoded_rows(s.a) + decoded_rows(s.b)
                     : s.k % s.chunk != 0 || s.by_pointers != 0 ? 8
                                                                : 0;
  const int words = core::registers_of(s.unit == kernels::fp64_matrices ? dtype::f64 : type);
  return round_up((sums + fragments(s.a) + fragments(s.b)) * words + 32 + checks, 8);
}

std::optional<kernels::large_shape> large_shape(const form& f, const core::device_info& device,
                                                const large_parameters& p, kernels::gemm_unit unit) {
  const int pack = widest_access / f.element_bytes();
  const bool matrices = unit != kernels::multiply_adds, in_groups = !matrices || widens(unit, f.type);
  kernels::large_shape s{.k = static_cast<int>(f.k),
                         .chunk = p.chunk,
                         .stages = p.stages,
                         .unit = unit,
                         .c_row_stride = static_cast<int>(f.c[1]),
                         .c_column_stride = static_cast<int>(f.c[2]),
                         .c_width = std::min(access_width(f, matrix::c, 1, f.m), in_groups ? pack : 2),
                         .by_pointers = f.by_pointers ? 1 : 0,
                         .maps = f.nest ? *f.nest : kernels::product_maps{}};
  const int terms = unit == kernels::fp64_matrices ? 1 : 2;
  // Vector reads along rows need a thread's rows to be adjacent. With reads along k, only the vector stores do.
  s.a = {.extent = static_cast<int>(f.m),
         .warps = p.warps_m,
         .spread = {8,
                    !in_groups      ? 1
                    : p.depth_a > 1 ? s.c_width
                                    : pack,
                    p.tile_m},
         .depth = matrices ? terms : p.depth_a};
  s.b = {.extent = static_cast<int>(f.n),
         .warps = p.warps_n,
         .spread = {matrices ? 8 : 4, !in_groups || p.depth_b > 1 ? 1 : std::min(pack, p.tile_n & -p.tile_n), p.tile_n},
         .depth = matrices ? terms : p.depth_b};
  lay_out(s.a, f, matrix::a, s);
  lay_out(s.b, f, matrix::b, s);
  interleave_copies(s.a, s.maps.a.rows);
  const int registers = registers_needed(s, f.type);
  if (registers > core::max_registers + 1) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {s.threads(), std::min(registers, core::max_registers), 0,
                                                s.stages * s.stage_elements() * f.element_bytes()});
  // Higher occupancy than this hides no more latency, so the registers are better spent on fewer warps.
  s.min_blocks = std::min(s.min_blocks, std::max(1, (registers > 128 ? 8 : 16) * warp_lanes / s.threads()) +
                                            (registers > 128 && registers <= 168 ? 128 / s.threads() : 0));
  return s.min_blocks > 0 ? std::optional(s) : std::nullopt;
}

}  // namespace warpnest::ops::gemm
