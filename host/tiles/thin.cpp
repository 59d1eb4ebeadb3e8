#include "host/tiles/thin.hpp"

#include <numeric>

#include "host/model/launch_model.hpp"

namespace warpnest::core {
namespace {

using kernels::ceil_div;
using kernels::warp_lanes;

constexpr int most_held_bytes = 640;

/// The cache lines that one load of a warp touches, if this many lanes read addresses `step_bytes` apart.
double lines_of_load(double lanes, double step_bytes) {
  const double active = std::clamp<double>(lanes, 1, warp_lanes);
  return std::min(active, 1 + (active - 1) * std::abs(step_bytes) / kernels::line_bytes);
}

}  // namespace

std::vector<thin_parameters> propose_thin(const thin_problem& task) {
  std::vector<thin_parameters> proposals;
  const int most_columns = static_cast<int>(std::min<index_t>(task.columns, 1024));
  for (const int held : {1, 2, 4, 8}) {
    if (held > std::max(4, task.widest)) continue;
    if (held < task.widest && 2 * held * task.terms * 4 * registers_of(task.type) < most_held_bytes / 2) continue;
    const auto across = static_cast<int>(
        std::bit_ceil(static_cast<std::size_t>(std::min<index_t>(ceil_div<index_t>(task.rows, held), 256))));
    for (const int threads : {64, 128, 256}) {
      for (const int lanes : {std::min(across, threads), std::min(across, warp_lanes)}) {
        for (const int each : {8, 16, 32, 64})
          proposals.push_back({held, lanes, std::min(most_columns, each * threads / lanes), threads});
      }
    }
  }
  return proposals;
}

bool is_legal_thin(const thin_problem& task, const thin_parameters& p) {
  return task.terms >= 1 && task.terms <= most_held_bytes / (4 * registers_of(task.type)) / p.held &&
         p.threads % warp_lanes == 0 && p.threads % p.lanes == 0;
}

std::optional<thin_tiling> tile_thin(const thin_problem& task, const device_info& device, const thin_parameters& p) {
  kernels::thin_shape s{
      static_cast<int>(task.terms), p.held, std::gcd(p.held, task.widest), p.lanes, p.columns, p.threads, 0};
  const int values = s.held * (s.terms + 2) + 8;
  const int registers = kernels::round_up(values * registers_of(task.type) + 2 * s.held / s.width + 28, 8);
  if (registers > core::max_registers) return std::nullopt;
  s.min_blocks = resident_blocks(device, {s.threads, registers, 0, s.shared_bytes(size_of(task.type))});
  const index_t tiles_m = ceil_div<index_t>(task.rows, s.rows()), tiles_n = ceil_div<index_t>(task.columns, s.columns);
  if (s.min_blocks == 0 || std::max(tiles_m, tiles_n) > max_grid) return std::nullopt;
  return thin_tiling{task, s, static_cast<unsigned>(tiles_m), static_cast<unsigned>(tiles_n), registers};
}

launch_spec thin_tiling::launch(kernel_source source) const {
  return {.source = std::move(source),
          .threads = shape.threads,
          .shared_bytes = shape.shared_bytes(size_of(task.type)),
          .pieces = task.batch * tiles_m * tiles_n,
          .memory_bytes = task.bytes,
          .dependent_launch = true};
}

block_counts count_thin(const thin_tiling& tiling) {
  const auto& [task, s, tiles_m, tiles_n, registers] = tiling;
  const int element_bytes = size_of(task.type), words = registers_of(task.type);
  const double warps = static_cast<double>(s.threads) / warp_lanes, products = s.held * s.terms;
  const double columns = static_cast<double>(task.columns) / static_cast<double>(tiles_n);
  const double rows = static_cast<double>(task.rows) / static_cast<double>(tiles_m);
  const double steps = std::ceil(columns * s.lanes / s.threads), reads = ceil_div(s.terms * element_bytes, 16);
  const double longest = std::ceil(std::min<double>(task.columns, s.columns) * s.lanes / s.threads);
  const double run = task.coalesced ? std::min(rows, 1.0 * s.rows()) * element_bytes : element_bytes;
  const double stores = static_cast<double>(s.held) / s.width;
  const double written = rows * columns * element_bytes, column_groups = std::ceil(columns / warp_lanes);
  const double row_lines = lines_of_load(std::min<double>(s.lanes, rows / s.width),
                                         static_cast<double>(task.row_step) * s.width * element_bytes);
  const double column_lines = lines_of_load(columns, static_cast<double>(task.column_step) * element_bytes);
  const double column_loads = std::ceil(columns / s.threads);
  block_counts all{.bytes = written + (rows + columns) * s.terms * element_bytes,
                   .events = {{"thin.block", 1},
                              {"thin.run", written / run},
                              {"thin.narrow_store_byte", s.width * element_bytes < 16 ? written : 0},
                              {"thin.column_load", column_loads},
                              {"thin.serial_column_line", column_loads * s.terms * column_lines},
                              {"thin.held_value", products},
                              {"thin.serial_step", longest},
                              {"thin.serial_term", longest * s.terms},
                              {"thin.warp", warps},
                              {"thin.row_load", warps * products},
                              {"thin.row_line", warps * products * row_lines},
                              {"thin.column_group", column_groups},
                              {"thin.column_term", column_groups * s.terms}}};
  all.add({.unit = unit_of(task.type),
           .products = products * products_in(task.type) * warp_lanes,
           .events = {{"thin.step", 1},
                      {"thin.fma", products * products_in(task.type)},
                      {"thin.read", reads},
                      {"thin.output", 1.0 * s.held},
                      {"thin.store", stores},
                      {task.coalesced ? "thin.coalesced_word" : "thin.scattered_word", 1.0 * s.held * words}}},
          warps * steps);
  return all;
}

}  // namespace warpnest::core
