#include "host/core/thin.hpp"

#include <numeric>

#include "host/core/launch_model.hpp"

namespace warpnest::core {
namespace {

using kernels::ceil_div;
using kernels::warp_lanes;

constexpr int most_held_bytes = 640;

}  // namespace

std::vector<parameters> propose_thin(const thin_problem& task) {
  std::vector<parameters> proposals;
  const int most_columns = static_cast<int>(std::min<index_t>(task.columns, 1024));
  for (const int held : {1, 2, 4}) {
    if (held < task.widest && 2 * held * task.terms * task.element_bytes < most_held_bytes / 2) continue;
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

std::optional<thin_design> design_thin(const thin_problem& task, const device_info& device, const parameters& values) {
  if (std::ranges::min(values) < 1 || std::ranges::max(values) > max_block || task.terms < 1 ||
      task.terms > most_held_bytes / task.element_bytes / values[0] || values[3] % warp_lanes != 0 ||
      values[3] % values[1] != 0) {
    return std::nullopt;
  }
  kernels::thin_shape s{
      static_cast<int>(task.terms), values[0], std::gcd(values[0], task.widest), values[1], values[2], values[3], 0};
  const int words = task.element_bytes / 4, shared_bytes = s.shared_bytes(task.element_bytes);
  const int registers = kernels::round_up((s.held * (s.terms + 2) + 8) * words + 2 * s.held / s.width + 28, 8);
  if (registers > 255) return std::nullopt;
  s.min_blocks = resident_blocks(device, {s.threads, registers, 0, shared_bytes});
  const index_t tiles_m = ceil_div<index_t>(task.rows, s.rows()), tiles_n = ceil_div<index_t>(task.columns, s.columns);
  if (s.min_blocks == 0) return std::nullopt;

  const double warps = static_cast<double>(s.threads) / warp_lanes, products = s.held * s.terms;
  const double columns = static_cast<double>(task.columns) / static_cast<double>(tiles_n);
  const double rows = static_cast<double>(task.rows) / static_cast<double>(tiles_m);
  const double steps = std::ceil(columns * s.lanes / s.threads), reads = ceil_div(s.terms * words, 4);
  const double longest = std::ceil(std::min<double>(task.columns, s.columns) * s.lanes / s.threads);
  const double run = task.coalesced ? std::min(rows, 1.0 * s.rows()) * task.element_bytes : task.element_bytes;
  const double stores = static_cast<double>(s.held) / s.width;
  const double lanes = arithmetic_lanes(device, task.element_bytes);
  piece_cost cost{.bytes = (rows * columns * (1 + 61 / run + (s.width * task.element_bytes < 16 ? 0.067 : 0)) +
                            (rows + columns) * s.terms) *
                           task.element_bytes,
                  .round_trips = 0.48 + 0.3 * std::ceil(columns / s.threads) + 0.0036 * products +
                                 longest * (0.0033 * s.terms + 0.014)};
  cost.add({.instructions = 60 + 6.6 * products, .access_cycles = 1.2 * products}, warps);
  cost.add({.instructions = 20 + 3.7 * s.terms, .access_cycles = 9.4 * s.terms}, std::ceil(columns / warp_lanes));
  cost.add({.instructions = products + reads + 1.2 * s.held + 5.2 * stores + 2.6,
            .access_cycles = 1.6 * reads + 1 + 0.97 * stores + s.held * words * (task.coalesced ? 1.1 : 16),
            .math_cycles = products * warp_lanes / lanes},
           warps * steps);
  return thin_design{s,
                     tiles_m,
                     tiles_n,
                     registers,
                     {.threads = s.threads,
                      .shared_bytes = shared_bytes,
                      .pieces = task.batch * tiles_m * tiles_n,
                      .cost = cost,
                      .memory_bytes = task.bytes,
                      .overlaps_previous = true}};
}

}  // namespace warpnest::core
