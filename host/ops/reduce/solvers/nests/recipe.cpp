#include "host/ops/reduce/solvers/nests/recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/ops/reduce/solvers/settings.hpp"

namespace warpnest::ops::reduce {
namespace {

using kernels::reduce_geometry;
using kernels::reduce_threads;

constexpr double warps = static_cast<double>(reduce_threads) / warp_lanes;

reduce_geometry arranged(const nests_kernel& k, int lanes, index_t splits) {
  reduce_geometry g = k.geometry;
  g.lanes_log2 = std::countr_zero(static_cast<unsigned>(lanes));
  g.tiles = static_cast<unsigned>(k.tiles(lanes));
  g.splits = static_cast<unsigned>(splits);
  return g;
}

double fastest_stride(const kernels::loop_nest& nest, int array) {
  return std::abs(static_cast<double>((nest.divisions > 0 ? nest.faster[0].stride : nest.slowest).of[array]));
}

/// The bytes of the sectors, and the cache lines, that one load of a warp touches in an input.
std::pair<double, double> touched_by_warp(const form& f, const reduce_geometry& g, int input, int load_bytes) {
  const int lanes = 1 << g.lanes_log2;
  const auto stride_bytes = [&](const kernels::loop_nest& nest) {
    return fastest_stride(nest, input) * f.element_bytes();
  };
  const kernels::loop_nest& near = g.lanes_adjacent != 0 ? g.inner : g.outer;
  const kernels::loop_nest& far = g.lanes_adjacent != 0 ? g.outer : g.inner;
  const double side_by_side = std::min(warp_lanes, g.lanes_adjacent != 0 ? lanes : reduce_threads / lanes);
  const double active = std::clamp(static_cast<double>(near.count), 1.0, side_by_side);
  const double runs = std::min(warp_lanes / side_by_side, std::max(1.0, static_cast<double>(far.count)));
  const auto units = [&](double unit_bytes) {
    const double run = std::ceil(((active - 1) * std::min(stride_bytes(near), unit_bytes) + load_bytes) / unit_bytes);
    return std::min(runs * run, run + (runs - 1) * stride_bytes(far) / unit_bytes);
  };
  return {32 * units(32), units(kernels::line_bytes)};
}

/// A lower bound on a block's traffic, which matters where blocks share an input or the inputs' fastest axes differ.
double block_bytes(const form& f, double results, double terms) {
  const auto stride_in = [](const core::loops& nest, int array) {
    return nest.empty() ? 0.0 : std::abs(static_cast<double>(nest.front().stride[array]));
  };
  const double sector = 32.0 / f.element_bytes();
  double elements = results * (stride_in(f.outer, 0) > 1 ? 2 * std::min(sector, stride_in(f.outer, 0)) : 1);
  for (int i = 1; i <= f.inputs(); ++i) {
    const double across = stride_in(f.outer, i), along = stride_in(f.inner, i);
    const double gap = std::min({sector, across > 0 ? across : sector, along > 0 ? along : sector});
    elements += (across > 0 ? results : 1) * (along > 0 ? terms : 1) * gap;
  }
  return elements * f.element_bytes();
}

core::launch_spec launch_of(const form& f, const kernels::reduce_kernel& kernel, const reduce_geometry& g,
                            double memory_bytes, bool is_finish) {
  const kernels::reduce_schedule& s = kernel.schedule;
  const int lanes = 1 << g.lanes_log2;
  const index_t pieces = index_t{g.tiles} * g.splits;
  const double steps =
      std::max(1.0, std::ceil(static_cast<double>(g.inner.count) / (static_cast<double>(lanes) * s.unroll * g.splits)));
  const double inputs = is_finish ? 1 : f.inputs();
  const double results = s.across != 0 ? s.width : s.places;
  const double per_term = instructions_per_term(f);
  const double busy_warps = g.lanes_adjacent == 0
                                ? warps
                                : std::min(warps, std::ceil(static_cast<double>(g.outer.count) * lanes / warp_lanes));

  const bool has_fringe =
      g.peeled_length % s.width != 0 || (g.peeled_length > 0 && g.outer.slowest.of[1] % s.width != 0);
  const double fringe_steps = has_fringe ? std::ceil((s.width == 2 ? 1.5 : 4.5) / lanes) / g.splits : 0;
  const double loads =
      inputs * s.places * std::min(steps * s.unroll, std::ceil(static_cast<double>(g.inner.count) / lanes / g.splits));
  double sector_bytes = 0, lines = 0;
  for (int i = 1; i <= inputs; ++i) {
    const auto [its_bytes, its_lines] = touched_by_warp(f, g, i, s.width * f.element_bytes());
    sector_bytes += its_bytes / inputs;
    lines += its_lines / inputs;
  }
  const double share = memory_bytes / static_cast<double>(std::max<index_t>(pieces, 1));
  // The L1 cache serves most of the sectors that a warp asks for again.
  const double asked_again = std::max(0.0, busy_warps * loads * sector_bytes - share);
  const bool block_merge = lanes > (g.lanes_adjacent != 0 ? warp_lanes : 1);
  // Reading a row in short pieces, over several iterations, makes poor use of DRAM bursts.
  const double run_bytes = static_cast<double>(lanes) * s.width * s.unroll * f.element_bytes();
  const double scatter = g.lanes_adjacent != 0 && steps > 1 ? std::pow(64 / std::max(64.0, run_bytes), 0.75) : 0;
  const double of_block = static_cast<double>(f.results()) / std::max(1U, g.tiles);
  const double least = is_finish ? 0 : block_bytes(f, of_block, static_cast<double>(f.length()) / g.splits);
  core::block_counts all{
      .bytes = std::max(share, least),
      .unit = core::unit_of(f.type),
      .products = busy_warps * warp_lanes * loads / inputs * s.width,
      .events = {{"reduce.nests.line", busy_warps * loads * lines},
                 {"reduce.nests.sector_byte_again", is_finish ? 0 : asked_again},
                 {"reduce.nests.serial_step", steps},
                 {"reduce.nests.serial_fringe", fringe_steps},
                 {"reduce.nests.block_merge", block_merge ? results : 0},
                 {"reduce.nests.shared_merge_level", g.lanes_adjacent == 0 ? results * g.lanes_log2 : 0},
                 // Each of a block's partial results is stored in a sector of its own.
                 {"reduce.nests.partial_result", g.splits > 1 ? of_block : 0},
                 {"reduce.nests.short_burst_byte", scatter * memory_bytes}}};
  const double merges = results * (1 + g.lanes_log2), places = 1.0 * s.unroll * s.places;
  all.add({.events = {{"reduce.nests.warp", 1},
                      {"reduce.nests.fringe", fringe_steps},
                      {"reduce.nests.place_division", 1.0 * s.places * g.outer.divisions},
                      {"reduce.nests.result", results},
                      {f.reproducible ? "reduce.nests.reproducible_merge" : "reduce.nests.merge", merges},
                      {"reduce.nests.merge_instruction", f.reproducible ? 0 : merges * per_term}}},
          warps);
  all.add({.events = {{"reduce.nests.step", 1},
                      {"reduce.nests.load", places * inputs},
                      {"reduce.nests.term_instruction", places * s.width * per_term},
                      {"reduce.nests.term_division", 1.0 * s.unroll * g.inner.divisions},
                      {"reduce.nests.step_result", results}}},
          busy_warps * steps);
  return {.source = kernel.code,
          .threads = reduce_threads,
          .pieces = pieces,
          .counts = all,
          .memory_bytes = memory_bytes,
          .dependent_launch = true};
}

/// The second pass reads each result's partial results, which lie side by side.
nests_kernel finish_kernel(const form& f, index_t splits) {
  core::loops outer = f.outer;
  index_t stride = splits;
  for (core::loop& one : outer) one.stride[1] = std::exchange(stride, stride * one.extent);
  return {f.code().finish,
          {.outer = core::collapse(outer), .inner = core::collapse({{splits, {0, 1}}}), .lanes_adjacent = 1},
          1};
}

int finish_lanes(const nests_kernel& finish, index_t splits) {
  const auto lanes = std::bit_ceil(static_cast<std::size_t>(ceil_div<index_t>(splits, finish.kernel.schedule.unroll)));
  return lanes > warp_lanes ? reduce_threads : static_cast<int>(lanes);
}

}  // namespace

index_t nests_kernel::tiles(int lanes) const {
  return ceil_div<index_t>(geometry.outer.count, reduce_threads / lanes * kernel.schedule.places);
}

index_t nests_kernel::steps(int lanes) const {
  return ceil_div<index_t>(geometry.inner.count, lanes * kernel.schedule.unroll);
}

index_t nests_kernel::splits(int lanes, index_t blocks) const {
  return std::max<index_t>(1, std::min(steps(lanes), blocks / std::max<index_t>(1, tiles(lanes))));
}

double instructions_per_term(const form& f) {
  const double parts = core::parts_in(f.type), words = core::registers_of(core::part_of(f.type));
  const double converting = core::is_narrow(f.type) ? 3 * f.inputs() : 0;
  if (f.reproducible) return converting + parts * (20 + 4 * words);
  switch (family_of(f.op)) {
    case kernels::reduce_family::sum:
      return converting + parts * (parts * f.inputs() + words);
    case kernels::reduce_family::norm:
      return converting + parts * (4 + words);
    default:
      return converting + (core::is_complex(f.type) ? 26 : 6) * words;
  }
}

std::optional<nests_grid> grid_of(const core::device_info& device, const nests_kernel& first,
                                  const reduce_parameters& p) {
  if (first.geometry.lanes_adjacent != 0 && p.lanes > warp_lanes && p.lanes < reduce_threads) return std::nullopt;
  const index_t splits = first.splits(p.lanes, index_t{p.blocks_per_sm} * device.sm_count);
  if (first.tiles(p.lanes) > core::max_grid || (p.blocks_per_sm > 0 && splits == 1)) return std::nullopt;
  return nests_grid{first, p.lanes, splits};
}

core::recipe nests_recipe(const form& f, const core::device_info& /*device*/, const nests_grid& grid) {
  const auto& [first, lanes, splits] = grid;
  core::recipe steps;
  steps.alignment = first.alignment;
  steps.aligned_operands = (1U << f.inputs()) - 1;
  const reduce_geometry geometry = arranged(first, lanes, splits);
  steps.launches.push_back(launch_of(f, first.kernel, geometry, f.bytes(), false));
  std::optional<reduce_geometry> second;
  if (splits > 1) {
    const nests_kernel finish = finish_kernel(f, splits);
    second = arranged(finish, finish_lanes(finish, splits), 1);
    steps.workspace_bytes = f.results() * splits * f.code().partial_bytes;
    steps.launches.push_back(launch_of(f, finish.kernel, *second, static_cast<double>(steps.workspace_bytes), true));
  }

  steps.enqueue = [f, geometry, second](std::span<const core::launch> launches, const core::call& args) {
    const kernels::converted_inputs inputs = f.bind_inputs(args);
    const reducer_settings settings(f, args);
    const void* reducer = args.lambdas != nullptr ? args.lambdas->reducer : settings.data();
    reduce_geometry g = geometry;
    if (f.scaled && core::is_host_zero(f.type, args.alpha)) g.inner.count = g.peeled_length = 0;
    g.out = second ? args.workspace : args.data[f.out_operand()];
    launches[0].with_addresses({&g, args.lambdas != nullptr ? args.lambdas->source : &inputs, reducer}, args.stream);
    if (!second) return;
    g = *second;
    g.out = args.data[f.out_operand()];
    launches[1].with_addresses({&g, static_cast<const void*>(&args.workspace), reducer}, args.stream);
  };
  return steps;
}

}  // namespace warpnest::ops::reduce
