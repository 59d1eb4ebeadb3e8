#include "host/ops/conv/solvers/filter.hpp"

namespace warpnest::ops::conv {
namespace {

int points_of(int tile) { return (tile + 2) * (tile + 2); }

}  // namespace

filter_transform::filter_transform(const form& f, int tile, bool is_split)
    : f_(f),
      tile_(tile),
      is_split_(is_split),
      filters_(round_up<index_t>(f.sizes.filters, tile == 1  ? kernels::split_taps::filters
                                                  : is_split ? 1
                                                             : 4)),
      channels_(round_up<index_t>(f.sizes.channels, tile == 1  ? kernels::split_taps::channels
                                                    : is_split ? 8
                                                               : 1)),
      scales_at_(sizeof(float) * points_of(tile) * channels_ * filters_),
      bytes_(scales_at_ + (is_split ? sizeof(float) * filters_ : 0)) {}

void filter_transform::add_to(core::recipe& steps) const {
  constexpr index_t threads = kernels::conv_threads;
  const kernels::instance kernel = kernels::conv_instances::filter(tile_, is_split_);
  const index_t blocks = is_split_ ? filters_ : ceil_div(channels_ * round_up<index_t>(filters_, warp_lanes), threads);
  if (!f_.kept) {
    const double passes = is_split_ ? static_cast<double>(channels_) / threads : 1;
    steps.launches.push_back(
        transform_launch(kernel, blocks, passes * (points_of(tile_) + 9),
                         {is_split_ ? "conv.transform.split_filter" : "conv.transform.filter", 1}));
    return;
  }
  const core::launch all = is_split_ ? core::launch{kernel.function, static_cast<unsigned>(blocks), threads}
                                     : core::launch_over(kernel, blocks * threads, threads);
  const auto fill = [self = *this, all](const core::constant_data& from, void* memory, cudaStream_t stream) {
    kernels::conv_args g = self.f_.sizes;
    g.w.data = static_cast<const float*>(static_cast<const kept_filter&>(from).values());
    self.launch(all, g, memory, stream);
  };
  steps.derived = {{formatted("tile {}{}", tile_, is_split_ ? " split" : ""), bytes_, fill}};
}

const void* filter_transform::enqueue(std::span<const core::launch> launches, const core::call& args) const {
  if (!f_.kept) launch(launches.back(), f_.bind(args), args.workspace, args.stream);
  return f_.kept ? args.derived[0] : args.workspace;
}

void filter_transform::launch(const core::launch& kernel, const kernels::conv_args& g, void* out,
                              cudaStream_t stream) const {
  if (is_split_) {
    kernel(kernels::split_filter_args{g, static_cast<kernels::float16*>(out),
                                      reinterpret_cast<float*>(static_cast<std::byte*>(out) + scales_at_), channels_},
           stream);
  } else {
    kernel.with_addresses({&g, static_cast<const void*>(&out), &filters_}, stream);
  }
}

core::launch_spec transform_launch(const kernels::instance& kernel, index_t blocks, double values,
                                   core::event_count more) {
  constexpr double warps = 1.0 * kernels::conv_threads / warp_lanes;
  const double moved = kernels::conv_threads * values * sizeof(float);
  return {kernel,
          kernels::conv_threads,
          0,
          blocks,
          false,
          {.products = 4 * kernels::conv_threads * values,  // About that, in each of the three transforms.
           .events = {{"conv.transform.block", 1},
                      {"conv.transform.warp", warps},
                      {"conv.transform.value", warps * values},
                      {more.event, warps * more.times}}},
          moved * static_cast<double>(blocks)};
}

}  // namespace warpnest::ops::conv
