/// The solvers on `reduce_segments`. A plan knows only the mean length, so the kernel deals with the spread.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "host/core/launch_model.hpp"
#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {
namespace {

using kernels::ceil_div;
using kernels::reduce_threads;
using kernels::segment_unroll;
using kernels::warp_lanes;

constexpr int warps_per_block = reduce_threads / warp_lanes;
constexpr index_t shortest_span = 256;
/// A group takes at most this many turns over a segment; a longer one goes to the whole warp.
constexpr int most_steps = 8;

double mean_length(const form& f) {
  return static_cast<double>(f.length()) / static_cast<double>(std::max<index_t>(f.results(), 1));
}

core::piece_cost block_cost(const form& f, const kernels::segment_geometry& g) {
  const double mean = mean_length(f);
  const double lanes = 1 << g.lanes_log2;
  const auto longest = static_cast<double>(g.longest);
  const double elements = static_cast<double>(g.span) * mean / (mean + 1);
  const double segments = std::max(1.0, static_cast<double>(g.span) / (mean + 1));
  const double rounds = std::ceil(segments * lanes / warp_lanes);
  // The lengths are taken to be exponential. A round lasts as long as its longest short segment.
  const double long_share = std::exp(-longest / std::max(mean, 1.0));
  const double slowest = std::min(longest, mean * (1 + std::log(warp_lanes / lanes)));
  const double short_steps = rounds * (1 - long_share) * (0.5 + slowest / (lanes * segment_unroll));
  const double long_steps =
      long_share * (segments + elements * (1 + longest / (mean + 1)) / (2 * segment_unroll * warp_lanes));
  const double per_load = 8 * f.inputs() + instructions_per_term(f);
  return {.bytes = f.bytes() / static_cast<double>(g.warps) * warps_per_block,
          .instructions = warps_per_block * (200 + rounds * (60 + 6 * g.lanes_log2) + long_share * segments * 60 +
                                             (short_steps + 2 * long_steps) * segment_unroll * per_load),
          .access_cycles =
              warps_per_block * short_steps * segment_unroll *
              std::min(warp_lanes / lanes, 1 + warp_lanes / lanes * mean * f.element_bytes() / kernels::line_bytes),

          .round_trips = 4 + rounds + short_steps + long_steps};
}

core::recipe recipe_for(const form& f, int lanes, index_t span, bool shares_long) {
  kernels::segment_geometry cuts{};
  cuts.span = span;
  cuts.warps = std::max<index_t>(1, ceil_div(f.length() + f.results(), span));
  cuts.lanes_log2 = std::countr_zero(static_cast<unsigned>(lanes));
  cuts.longest = shares_long ? lanes * segment_unroll * most_steps : std::numeric_limits<index_t>::max();

  const kernels::reducer_kernels code = f.code();
  const index_t blocks = ceil_div<index_t>(cuts.warps, warps_per_block);
  core::recipe steps;
  steps.launches.push_back({code.segments, reduce_threads, 0, blocks, false, block_cost(f, cuts), f.bytes(), true});
  if (shares_long) {
    const double parts = std::min(static_cast<double>(cuts.warps), mean_length(f) / static_cast<double>(span));
    steps.workspace_bytes = cuts.warps * code.carry_bytes;
    steps.launches.push_back({code.finish_segments,
                              reduce_threads,
                              0,
                              blocks,
                              false,
                              {.instructions = 400, .round_trips = 1 + parts / 128},
                              static_cast<double>(steps.workspace_bytes),
                              true});
  }
  steps.enqueue = [f, cuts, shares_long](std::span<const core::launch> launches, const core::call& args) {
    kernels::segment_geometry g = f.bind_segments(args);
    g.span = cuts.span;
    g.warps = cuts.warps;
    g.lanes_log2 = cuts.lanes_log2;
    g.longest = cuts.longest;
    g.carries = shares_long ? args.workspace : nullptr;
    const kernels::reduce_inputs inputs = f.bind_inputs(args);
    const kernels::extremum_mode mode = mode_of(f.op);
    for (const core::launch& each : launches) each.with_addresses({&g, &inputs, &mode}, args.stream);
  };
  return steps;
}

std::vector<core::parameters> propose(const problem& task, const core::device_info& device) {
  std::vector<core::parameters> proposals;
  const form& f = task.canonical();
  if (!f.segments) return proposals;
  const int resident = core::resident_blocks(device, {reduce_threads, f.code().segments.registers, 0, 0});
  for (int lanes = 1; lanes <= warp_lanes; lanes *= 2) {
    if (lanes > std::max(1.0, mean_length(f) / segment_unroll) ||
        (lanes < warp_lanes / 2 && 64 * lanes < mean_length(f)))
      continue;
    proposals.push_back({lanes, resident});
  }
  return proposals;
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const form& f = task.canonical();
  const int lanes = values[0], blocks_per_sm = values[1];
  if (!f.segments || !std::has_single_bit(static_cast<unsigned>(lanes)) || lanes > warp_lanes || blocks_per_sm < 1 ||
      blocks_per_sm > 64)
    return std::nullopt;
  const index_t warps = index_t{blocks_per_sm} * device.sm_count * warps_per_block;
  return recipe_for(f, lanes, std::max(shortest_span, ceil_div(f.length() + f.results(), warps)), true);
}

}  // namespace

std::optional<core::recipe> design_plain_segments(const form& f) {
  const index_t warps = std::max<index_t>(1, ceil_div<index_t>(f.results(), warp_lanes));
  core::recipe steps = recipe_for(f, 1, std::max<index_t>(1, ceil_div(f.length() + f.results(), warps)), false);
  // One segment may hold every element, and then a single thread sums them all.
  steps.launches.front().cost.round_trips += static_cast<double>(f.length()) / segment_unroll;
  return steps;
}

core::solver segments_solver() {
  return {"segments",
          1,
          kernel_sort::general,
          {"lanes", "blocks_per_sm"},
          core::downcasting(propose),
          core::downcasting(design)};
}

}  // namespace warpnest::ops::reduce
