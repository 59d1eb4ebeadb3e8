/// The solvers for batches of unequal sizes. They count the work of a product of the batch's mean sizes.
#include <algorithm>
#include <cmath>

#include "host/ops/gemm/unequal/problem.hpp"

namespace warpnest::ops::gemm {
namespace {

using kernels::piece_side;
using kernels::unequal_shape;

/// The sizes of the average piece, which is the part of an output that one warp computes.
struct mean_piece {
  double rows, columns, k, terms;

  explicit mean_piece(const batch_summary& all) {
    const auto ratio = [](double x, double y) { return y > 0 ? x / y : 0; };
    const double m = ratio(all.multiply_adds, all.elements[1]), n = ratio(all.multiply_adds, all.elements[0]);
    const double area = std::max(1.0, ratio(all.elements[2], static_cast<double>(all.pieces)));
    const double shape = m > 0 ? std::min<double>(m, piece_side) / std::min<double>(n, piece_side) : 1;
    rows = std::clamp<double>(std::sqrt(area * shape), 1, piece_side);
    columns = area / rows;
    terms = ratio(static_cast<double>(all.products), static_cast<double>(all.outputs));
    k = ratio(all.multiply_adds, all.elements[2] * terms);
  }
};

core::recipe launching(const unequal_form& f, core::launch_spec spec) {
  spec.pieces = std::max<index_t>(spec.pieces, 1);
  spec.memory_bytes = f.bytes() + static_cast<double>(f.summary.products * sizeof(kernels::unequal_term) +
                                                      f.summary.outputs * sizeof(kernels::unequal_output));
  return core::inexact_types::dispatch(f.type, [&]<class T>(T) { return core::single_launch<T>(f, std::move(spec)); });
}

core::recipe plain_unequal_recipe(const unequal_form& f, const core::device_info& /*device*/) {
  constexpr int threads = kernels::unequal_plain_threads;
  const kernels::instance kernel =
      core::inexact_types::dispatch(f.type, []<class T>(T) { return kernels::unequal_instances<T>::plain(); });
  return launching(f, {kernel, threads, 0, ceil_div<index_t>(f.summary.pieces * f.plain_lanes(), threads), true});
}

core::block_counts count_plain_unequal(const unequal_form& f, const core::device_info& /*device*/) {
  const mean_piece mean(f.summary);
  const double pieces = static_cast<double>(kernels::unequal_plain_threads) / f.plain_lanes();
  const double elements = std::ceil(mean.rows * mean.columns / f.plain_lanes()), steps = elements * mean.terms * mean.k;
  return {.bytes = pieces * f.element_bytes() *
                   (mean.terms * mean.k * (mean.rows + mean.columns) + mean.rows * mean.columns),
          .unit = core::unit_of(f.type),
          .products = kernels::unequal_plain_threads * steps * core::products_in(f.type),
          .events = {{"gemm.unequal_plain.block", 1},
                     {"gemm.unequal_plain.element", elements * std::max(1.0, mean.terms)},
                     {"gemm.unequal_plain.term", steps}}};
}

/// The members mean the same as in `unequal_shape`.
struct warp_parameters {
  int rows, columns, chunk, warps, run;
};

/// The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
int warp_registers(const warp_parameters& p, dtype type) {
  const int rows = p.rows / unequal_shape::lanes_m, columns = p.columns / unequal_shape::lanes_n;
  return round_up((rows * columns + rows + columns) * core::registers_of(type) + 40 + 8 * core::parts_in(type), 8);
}

std::vector<warp_parameters> propose_warps(const unequal_form& f, const core::device_info& /*device*/) {
  const auto covering = [&](std::size_t axis, index_t most) {
    return static_cast<int>(
        round_up<index_t>(std::clamp<index_t>(f.summary.largest[axis], 1, most), unequal_shape::granule));
  };
  std::vector<warp_parameters> proposals;
  for (const auto& [rows, columns] : {std::pair{32, 32}, {32, 16}, {16, 16}}) {
    for (const int chunk : {8, 16, 32}) {
      for (const auto& [warps, run] : {std::pair{1, 4}, {1, 8}, {2, 1}, {2, 4}})
        proposals.push_back({covering(0, rows), covering(1, columns), covering(2, chunk), warps, run});
    }
  }
  return proposals;
}

bool is_legal_warps(const unequal_form& f, const core::device_info& /*device*/, const warp_parameters& p) {
  return f.summary.multiply_adds > 0 && p.rows % unequal_shape::granule == 0 && p.columns % unequal_shape::granule == 0;
}

struct warp_grid {
  unequal_shape shape;
  int registers, shared_bytes;
};

std::optional<warp_grid> warp_grid_of(const unequal_form& f, const core::device_info& device,
                                      const warp_parameters& p) {
  warp_grid grid{
      {p.rows, p.columns, p.chunk, p.warps, p.run, 0, f.inputs[0].transposed ? 1 : 0, f.inputs[1].transposed ? 1 : 0},
      warp_registers(p, f.type)};
  grid.shared_bytes = p.warps * grid.shape.warp_elements() * f.element_bytes();
  if (grid.registers > core::max_registers) return std::nullopt;
  grid.shape.min_blocks = core::resident_blocks(device, {p.warps * warp_lanes, grid.registers, 0, grid.shared_bytes});
  return grid.shape.min_blocks > 0 ? std::optional(grid) : std::nullopt;
}

core::recipe warp_recipe(const unequal_form& f, const core::device_info& /*device*/, const warp_grid& grid) {
  const unsigned conjugated = (f.inputs[0].conjugated ? 1U : 0U) | (f.inputs[1].conjugated ? 2U : 0U);
  return launching(f, {core::specialisation{"cuda/gemm/unequal/warp.cuh", "gemm_unequal", f.type, "unequal_shape",
                                            core::members_of(grid.shape), grid.registers, conjugated},
                       grid.shape.warps * warp_lanes, grid.shared_bytes,
                       ceil_div<index_t>(f.summary.pieces, grid.shape.warps * grid.shape.run)});
}

core::block_counts count_warps(const unequal_form& f, const core::device_info& /*device*/, const warp_grid& grid) {
  const unequal_shape& s = grid.shape;
  const mean_piece mean(f.summary);
  // The mean number of parts that a length is cut into, if lengths spread evenly around their mean up to the largest.
  const auto parts = [](double length, index_t largest, int part) {
    return largest <= part ? 1 : std::max(1.0, length / part + 0.5);
  };
  const auto in_piece = [&](std::size_t axis) { return std::min<index_t>(f.summary.largest[axis], piece_side); };
  const double down = parts(mean.rows, in_piece(0), s.rows), across = parts(mean.columns, in_piece(1), s.columns);
  const double chunks = down * across * mean.terms * parts(mean.k, f.summary.largest[2], s.chunk);
  const double steps = mean.terms * mean.k, copied = steps * (mean.rows * across + mean.columns * down);
  const double rows = parts(mean.rows, in_piece(0), s.granule) * s.granule / s.lanes_m;
  const double columns = parts(mean.columns, in_piece(1), s.granule) * s.granule / s.lanes_n;
  const double multiply_adds = steps * rows * columns * core::products_in(f.type);

  core::block_counts all{
      .events = {{"gemm.unequal.serial_piece", 1.0 * s.run}, {"gemm.unequal.serial_chunk", s.run * chunks}}};
  all.add({.bytes = f.element_bytes() * (copied + mean.rows * mean.columns),
           .cached_bytes = f.element_bytes() * copied,
           .unit = core::unit_of(f.type),
           .products = multiply_adds * warp_lanes,
           .events = {{"gemm.unequal.tile", down * across},
                      {"gemm.unequal.sum", down * across * s.rows * s.columns / warp_lanes},
                      {"gemm.unequal.chunk", chunks},
                      {"gemm.unequal.copy", copied / warp_lanes + chunks},
                      {"gemm.unequal.read", steps * (rows * across + columns * down)},
                      {"gemm.unequal.fma", multiply_adds}}},
          s.warps * s.run);
  return all;
}

}  // namespace

std::vector<core::solver> unequal_solvers() {
  using P = warp_parameters;
  return {
      core::tuned_solver<unequal_problem, P, warp_grid>{
          .name = "warp",
          .parameters = {{"rows", &P::rows, unequal_shape::granule, piece_side},
                         {"columns", &P::columns, unequal_shape::granule, piece_side},
                         {"chunk", &P::chunk, 1, 64},
                         {"warps", &P::warps, 1, 8},
                         {"run", &P::run, 1, 64}},
          .propose = propose_warps,
          .is_legal = is_legal_warps,
          .shape = warp_grid_of,
          .recipe = warp_recipe,
          .counts = count_warps},
      core::untuned_solver<unequal_problem>{
          .name = "plain", .sort = kernel_sort::plain, .recipe = plain_unequal_recipe, .counts = count_plain_unequal}};
}

}  // namespace warpnest::ops::gemm
