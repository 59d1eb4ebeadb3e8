/// The solvers that launch `lines_segments`: straight from global memory, through shared memory, or in block clusters.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/ops/lines/solvers.hpp"
#include "host/ops/lines/solvers/tiling.hpp"

namespace warpnest::ops::lines {
namespace {

using kernels::lines_shape;

constexpr int most_segments = 256;
/// Below this length a single block holds enough lines, so clusters are not proposed.
constexpr int least_length_for_clusters = 800;

struct segment_parameters {
  int lines;    ///< The lines of a block or a cluster.
  int segment;  ///< The rows that a thread solves.
};

/// Gives each block of a cluster about ten segments, to keep the serial carry short. They must fill whole warps, start
/// on a vector boundary of the tables, and outnumber the band's width. False if that leaves only one block.
bool share_out(lines_shape& s, const core::device_info& device) {
  const int wanted = std::max({10, s.structure.width + 1, ceil_div(s.segments, device.most_cluster_blocks())});
  const int even = std::max(s.structure.width + 1, ceil_div(s.segments, ceil_div(s.segments, wanted)));
  const int slots = round_up(even, std::max(2, warp_lanes / std::gcd(s.lines(), warp_lanes)));
  s.blocks = ceil_div(s.segments, slots);
  s.threads = slots * s.lines();
  return s.blocks > 1;
}

/// The estimate is generous, to avoid register spills.
int registers_needed(const lines_shape& s, dtype type) {
  return round_up(s.segment * core::registers_of(type) + 8 * s.structure.width + 2 * s.structure.border +
                      (s.table_pitch > 0 ? 32 : 48),
                  8);
}

/// A cluster synchronises so often that a second resident block on the SM is worth a few spilled registers.
int registers_allowed(const lines_shape& s, const core::device_info& device, dtype type) {
  constexpr int most_given_up = 24, schedulers = 4;
  const int needed = registers_needed(s, type);
  const int for_two = device.registers_per_sm / round_up(2 * s.threads, schedulers * warp_lanes) / 8 * 8;
  return s.blocks > 1 && needed - for_two <= most_given_up ? std::min(needed, for_two) : needed;
}

/// Puts the tables in shared memory unless they would crowd out the tile. Returns the shared elements used in all.
int place_tables(lines_shape& s, int element_bytes) {
  const int row = kernels::line_bytes / element_bytes;
  s.tables_at = round_up(s.exchange_at + s.exchanged() * s.lines(), row);
  const int pitch = round_up(s.table_parts_before(4), row) + widest_access / element_bytes;  // Avoids bank conflicts.
  const index_t all = index_t{pitch} * s.structure.operators;
  if (all * element_bytes >
      std::clamp(4 * s.lines() * s.structure.length / s.blocks * element_bytes, 16 << 10, 80 << 10))
    return s.tables_at;
  s.table_pitch = pitch;
  return s.tables_at + static_cast<int>(all);
}

/// The cycles for a warp's read of one number from the table.
double table_cycles(const lines_shape& s, int element_bytes) {
  std::array<int, warp_lanes> offsets{};
  for (int lane = 0; lane < warp_lanes; ++lane)
    offsets[lane] = (lane / s.lines() % s.segments * s.segment * s.structure.row_pitch() +
                     lane % s.lines() % s.structure.operators * 16 / element_bytes) *
                    element_bytes;
  return core::shared_access_cycles(offsets, 2 * element_bytes) / 2.0;
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const tile_kernel& kernel) {
  const lines_shape& s = kernel.shape;
  const kernels::line_structure& op = s.structure;
  const double warps = static_cast<double>(s.threads) / warp_lanes, passes = s.segments > 1 ? 4 : 2;
  const double products =
      s.segment * (passes * op.width + 1 + 2 * op.border) + 2.0 * op.edge_rows() * op.edge_rows() / s.segments;
  const double table_bytes = 1.0 * s.table_parts_before(4) * op.operators * f.element_bytes();
  const bool stages_table = s.table_pitch > 0;
  core::block_counts all{
      .bytes = table_bytes,
      .unit = core::unit_of(f.type),
      .products = s.threads * products,
      .events = {{"lines.segments.block", 1},
                 {"lines.segments.staged_table_byte", stages_table ? table_bytes : 0},
                 {stages_table ? "lines.segments.serial_row" : "lines.segments.serial_row_of_global_table",
                  passes * s.segment},
                 {"lines.segments.carry", s.blocks > 1     ? 2.0 * s.slots() + s.blocks
                                          : s.segments > 1 ? s.segments
                                                           : 0},
                 {"lines.segments.warp", warps},
                 {"lines.segments.fma", warps * products},
                 {"lines.segments.table_cycle", warps * products * table_cycles(s, f.element_bytes())}}};
  if (s.segments > 1) {
    all.add("lines.segments.exchange", warps * op.width);
    all.add("lines.segments.carried_state", 1.0 * s.slots() * ceil_div(s.lines(), warp_lanes) * op.width);
  }
  if (s.staged == 0) all.add("lines.segments.serial_direct_word", s.segment * f.element_bytes() / 4.0);
  if (s.blocks > 1) all.add("lines.segments.cluster");
  if (op.edge > 0) {
    all.add("lines.segments.edge");
    all.add("lines.segments.edge_term", 1.0 * op.edge_rows() * op.edge_rows() / s.segments);
  }
  if (s.staged != 0) {
    all.add("lines.segments.staged_block");
    all.add("lines.segments.staged_warp", warps);
    all.add("lines.segments.staged_row", warps * s.segment);
  }
  all.add(kernel.moving);
  return all;
}

core::block_counts direct_cost(const form& f, const lines_shape& s) {
  const double bytes = filled_share(s, f) * s.lines() * s.structure.length * f.element_bytes() / s.blocks;
  core::block_counts cost{.events = {{"lines.segments.direct_byte", bytes}}};
  for (const int array : {kernels::line_in, kernels::line_out}) {
    // A warp's access is coalesced only across the adjacent lines of its tile, at one row.
    const double run = std::abs(f.across[0].stride[array]) == 1 ? std::min(s.inner, warp_lanes) * f.element_bytes()
                                                                : f.element_bytes();
    cost.add({.bytes = bytes,
              .events = {{"lines.segments.direct_run", bytes / run},
                         {"lines.segments.direct_access", 1.0 * s.segment * s.threads / warp_lanes},
                         {"lines.segments.direct_line", bytes / kernels::line_bytes}}});
    if (array == kernels::line_out && std::fmod(run, core::sector_bytes) != 0)
      cost.add("lines.segments.stored_part_of_sector", bytes / run);
  }
  return cost;
}

std::vector<segment_parameters> propose(const problem& task, const core::device_info& /*device*/) {
  std::vector<segment_parameters> proposals;
  const form& f = task;
  if (task.canonical().size() > 1 || f.lines() == 0) return proposals;
  const int length = f.structure.length, inner = static_cast<int>(std::min<index_t>(f.across[0].extent, 1024));
  for (const int longest : {8, 12, 18, 25, 32, 40}) {
    const int even = std::max(kernels::shortest_segment, ceil_div(length, ceil_div(length, longest)));
    // Segments of an odd length start in different banks.
    for (const int segment : {even, even < length ? even | 1 : even}) {
      const int segments = ceil_div(length, segment);
      for (const int lines : {1, 2, 4, 8, 16, 32, 64, 128, 256}) {
        // A short inner loop, such as that over the variables, is not split unless it would need too many threads.
        const bool keeps_inner = inner < 16 && (lines >= 8 || inner * segments <= 256);
        const int held = tile_of(f, keeps_inner ? ceil_div(lines, inner + 1) * inner : lines).lines();
        if ((held * segments >= 48 || lines == 256) && held * segments <= 640) proposals.push_back({held, segment});
      }
    }
  }
  return proposals;
}

std::vector<segment_parameters> propose_clusters(const problem& task, const core::device_info& /*device*/) {
  std::vector<segment_parameters> proposals;
  const form& f = task;
  const int length = f.structure.length;
  if (task.canonical().size() > 1 || f.lines() == 0 || length < least_length_for_clusters) return proposals;
  for (const int longest : {18, 25, 32, 40}) {
    for (const int lines : {8, 16, 32})
      proposals.push_back({tile_of(f, lines).lines(), ceil_div(length, ceil_div(length, longest))});
  }
  return proposals;
}

enum class route { registers, tiles, clusters };

bool is_legal(const problem& task, const core::device_info& /*device*/, const segment_parameters& /*p*/) {
  const form& f = task;
  return task.canonical().size() == 1 && f.lines() > 0 && f.structure.is_banded();
}

template <route Route>
std::optional<tile_kernel> shape_of(const form& f, const core::device_info& device, const segment_parameters& p) {
  const int lines = p.lines, segment = p.segment;
  lines_shape s = tile_of(f, lines);
  s.segment = segment;
  s.segments = ceil_div(f.structure.length, segment);
  s.threads = round_up(s.lines() * s.segments, warp_lanes);
  if (Route == route::clusters && !share_out(s, device)) return std::nullopt;
  if (s.segments > most_segments || s.threads > core::max_block) return std::nullopt;
  const core::block_counts moving =
      Route != route::tiles ? direct_cost(f, s) : stage_tile(s, f, segment, [&](int lane) {
        return std::pair(lane % s.lines(), lane / s.lines() % s.segments * segment);
      });
  const int shared_elements = place_tables(s, f.element_bytes());
  return if_resident(
      f, device,
      {s, "cuda/lines/segments.cuh", "lines_segments", registers_allowed(s, device, f.type), shared_elements, moving});
}

template <route Route>
core::solver solver_named(std::string_view name) {
  using P = segment_parameters;
  return core::tuned_solver<problem, P, tile_kernel>{
      .name = name,
      .parameters = {{"lines", &P::lines, 1, core::max_block},
                     {"segment", &P::segment, kernels::shortest_segment, kernels::longest_segment}},
      .propose = Route == route::clusters ? propose_clusters : propose,
      .is_legal = is_legal,
      .shape = shape_of<Route>,
      .recipe = tile_recipe,
      .counts = counts_of};
}

}  // namespace

core::solver registers_solver() { return solver_named<route::registers>("registers"); }
core::solver tiles_solver() { return solver_named<route::tiles>("tiles"); }
core::solver clusters_solver() { return solver_named<route::clusters>("clusters"); }

}  // namespace warpnest::ops::lines
