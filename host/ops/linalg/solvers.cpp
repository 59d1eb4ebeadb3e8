/// The solvers for batches of small matrices.
#include <bit>

#include "host/ops/linalg/problem.hpp"

namespace warpnest::ops::linalg {
namespace {

using kernels::linalg_shape;

constexpr int most_lanes = 2 * warp_lanes;

double bytes_of_each(const problem& task) {
  return task.work().bytes / static_cast<double>(std::max<index_t>(task.canonical().batch.count, 1));
}

/// The right-hand sides that a matrix is solved for.
double columns_of(const form& f) { return f.op == linalg_op::inverse ? f.n : static_cast<double>(f.sides); }

/// The rotations of the QL iterations, which take about 1.7 sweeps for each eigenvalue.
double rotations_of(const form& f) { return is_eigenproblem(f.op) ? 0.85 * f.n * f.n : 0; }

int plain_threads(const form& f) {
  return std::min(round_up(std::max(f.n * f.n / 4, 1), warp_lanes), kernels::linalg_plain_threads);
}

core::recipe plain_recipe(const problem& task, const core::device_info& device) {
  constexpr index_t most_workspace = index_t{1} << 30;
  const form& f = task;
  const int bytes = kernels::scratch_sizes::of(f.op, f.n, warp_lanes, 1).bytes(1, f.element_bytes());
  const bool fits = bytes <= device.shared_bytes_per_block;
  const index_t most_blocks =
      fits ? core::max_grid : std::min<index_t>(index_t{2} * device.sm_count, most_workspace / bytes);
  const index_t blocks = std::clamp<index_t>(f.batch.count, 1, most_blocks);
  return matrix_types::dispatch(f.type, [&]<class T>(T) {
    return core::recipe{.launches = {{.source = kernels::linalg_instances<T>::plain(),
                                      .threads = plain_threads(f),
                                      .shared_bytes = fits ? bytes : 0,
                                      .pieces = blocks,
                                      .memory_bytes = task.work().bytes}},
                        .enqueue =
                            [f, fits](std::span<const core::launch> launches, const core::call& args) {
                              kernels::linalg_args<T> g = f.bind<T>(args);
                              g.workspace = fits ? nullptr : static_cast<char*>(args.workspace);
                              launches[0](g, args.stream);
                            },
                        .workspace_bytes = fits ? 0 : static_cast<std::size_t>(blocks * bytes)};
  });
}

core::block_counts count_plain(const problem& task, const core::device_info& /*device*/) {
  const form& f = task;
  const double warps = static_cast<double>(plain_threads(f)) / warp_lanes,
               products = f.products() * core::products_in(f.type);
  return {.bytes = bytes_of_each(task),
          .unit = core::unit_of(f.type),
          .products = products,
          .events = {{"linalg.plain.block", 1},
                     {"linalg.plain.step", warps * f.n * (1 + std::min(columns_of(f), f.n / 8.0))},
                     {"linalg.plain.search", warps * f.n * f.n / 2},
                     {"linalg.plain.product", products / warp_lanes},
                     {"linalg.plain.rotated_product", rotations_of(f) > 0 ? products / warp_lanes : 0},
                     {"linalg.rotation", rotations_of(f)}}};
}

struct row_parameters {
  int lanes, warps;
};

std::vector<row_parameters> propose_rows(const form& /*f*/, const core::device_info& /*device*/) {
  std::vector<row_parameters> proposals{{most_lanes, 2}};
  for (int lanes = 1; lanes <= warp_lanes; lanes *= 2) {
    for (const int warps : {1, 2}) proposals.push_back({lanes, warps});
  }
  return proposals;
}

bool is_legal_rows(const form& f, const core::device_info& /*device*/, const row_parameters& p) {
  constexpr int most_rows = 8;
  return f.n >= 1 && f.n <= most_lanes && f.batch.count > 0 && std::has_single_bit(static_cast<unsigned>(p.lanes)) &&
         p.lanes < 2 * f.n && f.n <= most_rows * p.lanes && (p.lanes < most_lanes || p.warps == 2);
}

std::pair<kernels::walk_order, bool> walk_of(const form& f, const std::optional<form::array>& array) {
  if (!array || array->rows != f.n || array->columns != f.n) return {kernels::columns_first, false};
  const index_t row = std::abs(array->row), column = std::abs(array->column), step = std::abs(array->step[0]);
  if (step != 0 && step < std::min(row, column)) return {kernels::batch_first, false};
  const bool is_packed =
      f.batch.loops == 1 && array->step[0] == index_t{f.n} * f.n &&
      (f.n == 1 || (std::min(array->row, array->column) == 1 && std::max(array->row, array->column) == f.n));
  return {row < column ? kernels::rows_first : kernels::columns_first, is_packed};
}

/// The widest copy that stays within a line of a padded tile. An odd n has no padding, so a copy may span a warp's
/// tiles.
int copy_width(const form& f, int lanes) {
  const int run = f.n % 2 == 0 ? f.n : std::max(1, warp_lanes / lanes);
  return std::min(run & -run, kernels::widest_access / f.element_bytes());
}

struct row_grid {
  linalg_shape shape;
  int registers, shared_bytes;
};

std::optional<row_grid> row_grid_of(const form& f, const core::device_info& device, const row_parameters& p) {
  const auto [a_order, a_is_packed] = walk_of(f, f.parts[a_part]);
  const auto [out_order, out_is_packed] = walk_of(f, has_sides(f.op) ? std::nullopt : f.parts[out_part]);
  const bool eliminates = factors_by_lu(f.op) || factors_by_cholesky(f.op);
  const bool carries_side = eliminates && has_sides(f.op) && f.sides == 1;
  const bool by_columns = has_sides(f.op) && !carries_side && 3 * f.sides > p.lanes;
  linalg_shape s{.op = static_cast<int>(f.op),
                 .n = f.n,
                 .lanes = p.lanes,
                 .warps = p.warps,
                 .a_order = a_order,
                 .out_order = out_order,
                 .a_is_packed = a_is_packed ? 1 : 0,
                 .out_is_packed = out_is_packed ? 1 : 0,
                 .by_columns = by_columns ? 1 : 0,
                 .carries_side = carries_side ? 1 : 0,
                 .copy_width = a_is_packed && eliminates ? copy_width(f, p.lanes) : 1,
                 .is_flat = f.batch.loops == 1 ? 1 : 0};
  // The estimate is generous, since even one spilled register costs more than one block fewer of occupancy.
  const int held = eliminates ? s.rows() * (f.n + 1) : by_columns ? f.n : 0, words = core::registers_of(f.type);
  const bool needs_few_temporaries = (f.op == linalg_op::lu || is_determinant(f.op)) && s.copy_width > 1;
  const int others = !eliminates || by_columns ? 56 : needs_few_temporaries ? 16 : 32;
  const int registers = round_up((held + 4 * core::parts_in(f.type)) * words + 6 * s.rows() + others, 8);
  const int shared_bytes = s.scratch(f.element_bytes()).bytes(s.matrices_in_block(), f.element_bytes());
  if (registers > core::max_registers) return std::nullopt;
  s.min_blocks = core::resident_blocks(device, {p.warps * warp_lanes, registers, 0, shared_bytes});
  return s.min_blocks > 0 ? std::optional(row_grid{s, registers, shared_bytes}) : std::nullopt;
}

core::recipe rows_recipe(const problem& task, const core::device_info& /*device*/, const row_grid& grid) {
  const form& f = task;
  const core::launch_spec spec{
      .source = core::specialisation{"cuda/linalg/rows/kernel.cuh", "linalg_rows", f.type, "linalg_shape",
                                     core::members_of(grid.shape), grid.registers},
      .threads = grid.shape.warps * warp_lanes,
      .shared_bytes = grid.shared_bytes,
      .pieces = ceil_div<index_t>(f.batch.count, grid.shape.matrices_in_block()),
      .memory_bytes = task.work().bytes};
  return matrix_types::dispatch(f.type, [&]<class T>(T) { return core::single_launch<T>(f, spec); });
}

/// Counts the instructions of one warp, whose teams run side by side.
core::block_counts count_rows(const problem& task, const core::device_info& /*device*/, const row_grid& grid) {
  const form& f = task;
  const linalg_shape& s = grid.shape;
  const double n = f.n, rows = s.rows(), words = core::registers_of(f.type), half_square = n * n / 2;
  const double packs = half_square / s.pack(f.element_bytes());
  const bool by_columns = s.by_columns != 0 || f.op == linalg_op::inverse;
  const double passes = by_columns ? std::ceil(columns_of(f) / s.lanes) : columns_of(f);
  const double matrices_moved = has_sides(f.op) || is_determinant(f.op) || f.op == linalg_op::eigvalsh ? 1 : 2;

  const bool eliminates = factors_by_lu(f.op) || factors_by_cholesky(f.op), is_pivoted = factors_by_lu(f.op);
  const bool divides_once_a_row = s.carries_side != 0 || f.op == linalg_op::inverse;

  double products = passes * (by_columns ? n * n : 2 * n * rows), divisions = divides_once_a_row ? rows : passes * n;
  double accesses = s.carries_side != 0 ? n * (1 + rows) : passes * words * (by_columns ? n * n / 4 : 6 * n * rows);
  const double pivot_reads = eliminates ? packs + n : 0, pivot_writes = is_pivoted ? rows * packs : 0;
  if (eliminates) {
    products += rows * half_square + 4 * rows * n;
    accesses += words * rows * n * (s.carries_side != 0 ? 1 : 2);
  }
  if (is_eigenproblem(f.op)) {
    const double in_rows = rows * (f.op == linalg_op::eigh ? 5 * half_square + 4 * rotations_of(f) : 3 * half_square);
    products += in_rows + 2 * half_square + 20 * rotations_of(f);
    accesses += words * (1.5 * in_rows + 3 * half_square);
    divisions += 5 * n;
  }
  core::block_counts all{.bytes = bytes_of_each(task) * s.matrices_in_block(),
                         .events = {{"linalg.rows.block", has_sides(f.op) ? 2.0 : 1.0}}};
  all.cached_bytes = s.copy_width * f.element_bytes() < kernels::widest_access ? all.bytes / matrices_moved : 0;
  const double shuffles = is_pivoted && s.lanes < warp_lanes ? n * std::log2(s.lanes) : 0;
  all.add("linalg.rows.serial_step", n + shuffles / 4);
  all.add("linalg.rows.serial_access", accesses + pivot_reads + pivot_writes);
  all.add("linalg.rows.serial_rotation", rotations_of(f));
  // Unrolled code of this many instructions no longer fits the instruction cache.
  constexpr double cached_instructions = 6000;
  const double length =
      eliminates ? products * core::products_in(f.type) + pivot_reads + pivot_writes + 24 * rows * n : 0;
  all.add({.unit = core::unit_of(f.type),
           .products = (products * core::products_in(f.type) + 8 * divisions * core::parts_in(f.type)) * warp_lanes,
           .events = {{s.a_is_packed != 0 ? "linalg.rows.copy" : "linalg.rows.strided_copy",
                       matrices_moved * n * n / s.lanes / s.copy_width},
                      {"linalg.rows.step", n},
                      {"linalg.rows.shuffle", shuffles},
                      {"linalg.rows.candidate", is_pivoted ? rows * n : 0},
                      {"linalg.rows.pivot_read", pivot_reads},
                      {"linalg.rows.pivot_write", pivot_writes},
                      {"linalg.rows.uncached_instruction", std::max(0.0, length - cached_instructions)},
                      {"linalg.rows.fma", products * core::products_in(f.type)},
                      {"linalg.rows.division", divisions * words * core::parts_in(f.type)},
                      {"linalg.rows.access", accesses},
                      {"linalg.rotation", rotations_of(f)}}},
          s.warps);
  return all;
}

}  // namespace

std::vector<core::solver> solvers() {
  using P = row_parameters;
  return {core::tuned_solver<problem, P, row_grid>{
              .name = "rows",
              .parameters = {{"lanes", &P::lanes, 1, most_lanes}, {"warps", &P::warps, 1, 8}},
              .propose = propose_rows,
              .is_legal = is_legal_rows,
              .shape = row_grid_of,
              .recipe = rows_recipe,
              .counts = count_rows},
          core::untuned_solver<problem>{
              .name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe, .counts = count_plain}};
}

}  // namespace warpnest::ops::linalg
