#include "host/ops/conv/solvers.hpp"

namespace warpnest::ops::conv {
namespace {

constexpr int threads = kernels::conv_threads;

core::block_counts counts_of(const form& f, const core::device_info& /*device*/) {
  const double terms = 9.0 * static_cast<double>(f.sizes.channels), warps = 1.0 * threads / warp_lanes;
  return {.bytes = threads * 4,
          .products = threads * terms,
          .events = {{"conv.plain.block", 1},
                     {"conv.plain.warp", warps},
                     {"conv.plain.term", warps * terms},
                     {"conv.plain.strided_term", has_channels_fastest(f.sizes.x) ? warps * terms : 0},
                     {"conv.plain.serial_term", terms}}};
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
