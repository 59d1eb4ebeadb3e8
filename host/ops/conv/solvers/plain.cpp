#include "host/ops/conv/solvers.hpp"

namespace warpnest::ops::conv {
namespace {

constexpr int threads = kernels::conv_threads;

core::block_counts counts_of(const form& f, const core::device_info& /*device*/) {
  const double terms = 9.0 * static_cast<double>(f.sizes.channels), warps = 1.0 * threads / warp_lanes;
  return {.bytes = threads * (4 + 2 * terms),
          .instructions = warps * (600 + 8 * terms),
          .access_cycles = warps * terms * (has_channels_fastest(f.sizes.x) ? 33 : 3),
          .round_trips = 9 + terms / 8};
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/) {
  core::recipe made = core::single_launch<float>(
      f, {kernels::conv_instances::plain(), threads, 0, ceil_div<index_t>(f.outputs(), threads), true, {}, f.bytes()});
  if (lacks_room_for_winograd(f))
    made.order = formatted("the direct sum, since a workspace_limit of {} bytes is too small for Winograd's method",
                           f.workspace_limit);
  return made;
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{
      .name = "plain", .sort = kernel_sort::plain, .recipe = recipe_of, .counts = counts_of};
}

}  // namespace warpnest::ops::conv
