#include "host/ops/lines/solvers/tiling.hpp"

#include <algorithm>

namespace warpnest::ops::lines {
namespace {

using kernels::lines_shape;

const core::loop& cut_loop(const lines_shape& s, const form& f) { return f.across[s.cut_axis - 1]; }
int piece_of(const lines_shape& s) { return s.cut_axis == 1 ? s.inner : s.outer; }

core::boxed_array boxed(const lines_shape& s, const form& f, int array) {
  core::boxed_array whole{{f.along.extent, f.across[0].extent, f.across[1].extent},
                          {f.along.stride[array], f.across[0].stride[array], f.across[1].stride[array]},
                          {s.structure.length, s.inner, s.outer},
                          f.element_bytes(),
                          f.alignment};
  for (const core::loop& one : std::span(f.across).subspan(2)) whole.other_strides |= one.stride[array];
  return whole;
}

/// Short contiguous runs lower the memory bandwidth, most of all if they end inside a 32-byte sector.
core::block_counts count_traffic(const lines_shape& s, const form& f) {
  core::block_counts all{.events = {{"lines.tile.traffic", 1}}};
  for (const int array : {kernels::line_in, kernels::line_out}) {
    const core::boxed_array source = boxed(s, f, array);
    const double run = static_cast<double>(core::contiguous_run(core::dense_box(source), source)) * f.element_bytes();
    all.add(source.stride[0] * f.element_bytes() % 32 == 0 ? "lines.tile.aligned_run" : "lines.tile.unaligned_run",
            1 / std::max(16.0, run));
  }
  return all;
}

/// The loop nest over the first elements of the tiles.
core::loops corners(const lines_shape& s, const form& f) {
  core::loops nest(f.across.begin() + s.cut_axis - 1, f.across.end());
  core::loop& cut = nest.front();
  cut.extent = ceil_div<index_t>(cut.extent, piece_of(s));
  cut.stride[kernels::line_cut] = 1;
  for (index_t& stride : cut.stride) stride *= piece_of(s);
  std::erase_if(nest, [](const core::loop& one) { return one.extent == 1; });
  return nest;
}

}  // namespace

lines_shape tile_of(const form& f, int lines) {
  const auto inner = static_cast<int>(std::min<index_t>(lines, f.across[0].extent));
  const auto outer = static_cast<int>(std::min<index_t>(lines / inner, f.across[1].extent));
  return {.structure = f.structure, .inner = inner, .outer = outer, .cut_axis = outer > 1 ? 2 : 1, .blocks = 1};
}

core::block_counts stage_tile(lines_shape& s, const form& f, int accesses, const lane_place& place_of) {
  s.staged = 1;
  const int row = kernels::line_bytes / f.element_bytes(), warps = s.threads / warp_lanes;
  std::array<std::pair<int, int>, warp_lanes> places;
  for (int lane = 0; lane < warp_lanes; ++lane) places[lane] = place_of(lane);
  core::block_counts cost;
  for (const int array : {kernels::line_in, kernels::line_out}) {
    const core::boxed_array source = boxed(s, f, array);
    kernels::box& b = array == kernels::line_in ? s.in : s.out;
    b = core::dense_box(source);
    const auto cycles = [&] {
      std::array<int, warp_lanes> offsets{};
      std::ranges::transform(places, offsets.begin(), [&](const std::pair<int, int>& at) {
        return b.offset(at.second, at.first % s.inner, at.first / s.inner) * f.element_bytes();
      });
      return core::shared_access_cycles(offsets, f.element_bytes());
    };
    core::pad_and_widen(b, source, s.threads, array == kernels::line_in, true,
                        [&] { return warps * accesses * std::max(0, cycles() - f.element_bytes() / 4); });
    b.footprint = b.offset(b.extent[0] - 1, b.extent[1] - 1, b.extent[2] - 1) + 1 + (b.shifted != 0 ? row : 0);
    if (piece_of(s) == 1 || piece_of(s) == cut_loop(s, f).extent) b.edge_width = 0;
    s.exchange_at = std::max(s.exchange_at, round_up(b.footprint, row));
    cost.add(core::copy_cost(b, source, s.threads, array == kernels::line_in).counts());
    cost.add({.events = {{"lines.tile.access", 1}, {"lines.tile.access_cycle", 1.0 * cycles()}}}, warps * accesses);
  }
  return cost;
}

double filled_share(const lines_shape& s, const form& f) {
  return static_cast<double>(cut_loop(s, f).extent) /
         static_cast<double>(round_up<index_t>(cut_loop(s, f).extent, piece_of(s)));
}

std::optional<tile_kernel> if_resident(const form& f, const core::device_info& device, tile_kernel kernel) {
  lines_shape& s = kernel.shape;
  s.min_blocks =
      core::resident_blocks(device, {s.threads, kernel.registers, 0, kernel.shared_elements * f.element_bytes()});
  return s.min_blocks > 0 ? std::optional(kernel) : std::nullopt;
}

core::recipe tile_recipe(const form& f, const core::device_info& /*device*/, const tile_kernel& kernel) {
  const lines_shape& s = kernel.shape;
  const kernels::loop_nest tiles = core::collapse(corners(s, f));
  core::recipe made{.launches = {{.source = core::specialisation{kernel.header, kernel.name, f.type, "lines_shape",
                                                                 core::members_of(s), kernel.registers},
                                  .threads = s.threads,
                                  .shared_bytes = kernel.shared_elements * f.element_bytes(),
                                  .pieces = tiles.count * s.blocks,
                                  .counts = count_traffic(s, f),
                                  .memory_bytes = f.bytes(),
                                  .dependent_launch = true,
                                  .cluster_blocks = s.blocks}}};
  if (s.staged != 0) {
    const int needed = std::max(core::alignment_needed(s.in, 1, f.element_bytes()),
                                core::alignment_needed(s.out, 1, f.element_bytes()));
    made.alignment = needed > f.element_bytes() ? needed : 1;
  }
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    made.enqueue = [f, tiles, extent = cut_loop(s, f).extent](std::span<const core::launch> launches,
                                                              const core::call& args) {
      kernels::lines_args<T> g = f.bind<T>(args, tiles);
      g.cut_extent = extent;
      launches[0](g, args.stream);
    };
  });
  return made;
}

}  // namespace warpnest::ops::lines
