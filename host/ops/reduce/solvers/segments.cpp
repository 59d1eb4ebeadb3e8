/// The solvers that launch `reduce_segments`. A plan knows only the mean length, so the kernel balances the load.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "host/ops/reduce/solvers.hpp"
#include "host/ops/reduce/solvers/settings.hpp"

namespace warpnest::ops::reduce {
namespace {

using kernels::reduce_threads;
using kernels::segment_unroll;

constexpr int warps_per_block = reduce_threads / warp_lanes;
constexpr index_t shortest_span = 256;
/// A group of lanes spends at most this many iterations on a segment. A longer segment goes to the whole warp.
constexpr int most_steps = 8;

double mean_length(const form& f) {
  return static_cast<double>(f.length()) / static_cast<double>(std::max<index_t>(f.results(), 1));
}

core::block_counts counts_of(const form& f, const core::device_info& /*device*/, const kernels::segment_geometry& g) {
  const double mean = mean_length(f);
  const double lanes = 1 << g.lanes_log2;
  const auto longest = static_cast<double>(g.longest);
  const double elements = static_cast<double>(g.span) * mean / (mean + 1);
  const double segments = std::max(1.0, static_cast<double>(g.span) / (mean + 1));
  const double rounds = std::ceil(segments * lanes / warp_lanes);
  // Lengths are assumed exponentially distributed. A round lasts as long as the longest of its short segments.
  const double long_share = std::exp(-longest / std::max(mean, 1.0));
  const double slowest = std::min(longest, mean * (1 + std::log(warp_lanes / lanes)));
  const double short_steps = rounds * (1 - long_share) * (0.5 + slowest / (lanes * segment_unroll));
  const double long_steps =
      long_share * (segments + elements * (1 + longest / (mean + 1)) / (2 * segment_unroll * warp_lanes));
  const double terms = (short_steps + 2 * long_steps) * segment_unroll;
  const double lines =
      std::min(warp_lanes / lanes, 1 + warp_lanes / lanes * mean * f.element_bytes() / kernels::line_bytes);
  return {.bytes = f.bytes() / static_cast<double>(g.warps) * warps_per_block,
          .unit = core::unit_of(f.type),
          .products = reduce_threads * terms,
          .events = {{"reduce.segments.block", 1},
                     {"reduce.segments.round", rounds},
                     {"reduce.segments.shuffle", rounds * g.lanes_log2},
                     {"reduce.segments.long_segment", long_share * segments},
                     {"reduce.segments.load", terms * f.inputs()},
                     {"reduce.segments.term_instruction", terms * instructions_per_term(f)},
                     {"reduce.segments.line", short_steps * segment_unroll * lines},
                     {"reduce.segments.serial_step", short_steps + long_steps}}};
}

/// Without `shares_long`, no segment is shared between warps.
kernels::segment_geometry cuts_of(const form& f, int lanes, index_t span, bool shares_long) {
  kernels::segment_geometry cuts{};
  cuts.span = span;
  cuts.warps = std::max<index_t>(1, ceil_div(f.length() + f.results(), span));
  cuts.lanes_log2 = std::countr_zero(static_cast<unsigned>(lanes));
  cuts.longest = shares_long ? lanes * segment_unroll * most_steps : std::numeric_limits<index_t>::max();
  return cuts;
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const kernels::segment_geometry& cuts) {
  const bool shares_long = cuts.longest < std::numeric_limits<index_t>::max();
  const kernels::reducer_kernels code = f.code();
  const index_t blocks = ceil_div<index_t>(cuts.warps, warps_per_block);
  core::recipe steps;
  steps.launches.push_back({code.segments, reduce_threads, 0, blocks, false, {}, f.bytes(), true});
  if (shares_long) {
    const double parts = std::min(static_cast<double>(cuts.warps), mean_length(f) / static_cast<double>(cuts.span));
    steps.workspace_bytes = cuts.warps * code.carry_bytes;
    steps.launches.push_back({code.finish_segments,
                              reduce_threads,
                              0,
                              blocks,
                              false,
                              {.events = {{"reduce.segments.finish", 1}, {"reduce.segments.finish_part", parts}}},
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
    const kernels::converted_inputs inputs = f.bind_inputs(args);
    const reducer_settings settings(f, args);
    for (const core::launch& each : launches) each.with_addresses({&g, &inputs, settings.data()}, args.stream);
  };
  return steps;
}

std::vector<reduce_parameters> propose(const form& f, const core::device_info& device) {
  std::vector<reduce_parameters> proposals;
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

kernels::segment_geometry shape_of(const form& f, const core::device_info& device, const reduce_parameters& p) {
  const index_t warps = index_t{p.blocks_per_sm} * device.sm_count * warps_per_block;
  return cuts_of(f, p.lanes, std::max(shortest_span, ceil_div(f.length() + f.results(), warps)), true);
}

}  // namespace

core::recipe plain_segments_recipe(const form& f) {
  const index_t warps = std::max<index_t>(1, ceil_div<index_t>(f.results(), warp_lanes));
  const auto cuts = cuts_of(f, 1, std::max<index_t>(1, ceil_div(f.length() + f.results(), warps)), false);
  core::recipe steps = recipe_of(f, {}, cuts);
  steps.launches.front().counts = counts_of(f, {}, cuts);
  // One segment may hold every element, and then a single thread sums them all.
  steps.launches.front().counts.add("reduce.segments.serial_step", static_cast<double>(f.length()) / segment_unroll);
  return steps;
}

core::solver segments_solver() {
  using P = reduce_parameters;
  return core::tuned_solver<problem, P, kernels::segment_geometry>{
      .name = "segments",
      .sort = kernel_sort::general,
      .parameters = {{"lanes", &P::lanes, 1, warp_lanes}, {"blocks_per_sm", &P::blocks_per_sm, 1, 64}},
      .propose = propose,
      .is_legal = [](const form& f, auto& /*device*/,
                     auto& p) { return f.segments && std::has_single_bit<unsigned>(p.lanes); },
      .shape = shape_of,
      .recipe = recipe_of,
      .counts = counts_of};
}

}  // namespace warpnest::ops::reduce
