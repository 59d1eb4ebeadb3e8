#pragma once

#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

/// The Winograd transform of the filter, as [point][c][k]. A kept filter caches it. Otherwise it is computed on each
/// run into the start of the workspace, by a launch that is listed last in the recipe but runs first.
struct filter_transform {
  filter_transform(const form& of, int side)
      : f(of),
        tile(side),
        pitch(round_up<index_t>(f.sizes.filters, 4)),
        bytes(sizeof(float) * (tile + 2) * (tile + 2) * f.sizes.channels * pitch) {}

  [[nodiscard]] std::size_t workspace_bytes() const { return f.kept ? 0 : core::aligned_bytes(bytes); }

  void add_to(core::recipe& steps) const {
    const index_t threads = f.sizes.channels * round_up<index_t>(f.sizes.filters, warp_lanes);
    const kernels::instance kernel = kernels::conv_instances::filter(tile);
    if (!f.kept) {
      steps.launches.push_back(transform_launch(kernel, ceil_div<index_t>(threads, kernels::conv_threads),
                                                (tile + 2) * (tile + 2) + 9, {"conv.transform.filter", 1}));
      return;
    }
    const auto fill = [self = *this, kernel, threads](const core::constant_data& from, void* memory,
                                                      cudaStream_t stream) {
      kernels::conv_args g = self.f.sizes;
      g.w.data = static_cast<const float*>(static_cast<const kept_filter&>(from).values());
      self.launch(core::launch_over(kernel, threads, kernels::conv_threads), g, memory, stream);
    };
    steps.derived = {{formatted("tile {}", tile), bytes, fill}};
  }

  /// Enqueues the transform unless it is cached, and returns its address.
  [[nodiscard]] const float* enqueue(std::span<const core::launch> launches, const core::call& args) const {
    if (!f.kept) launch(launches.back(), f.bind(args), args.workspace, args.stream);
    return static_cast<const float*>(f.kept ? args.derived[0] : args.workspace);
  }

  /// The launch of a filter, input or output transform, in which a thread reads and writes `values` numbers in all.
  /// `more` is a warp's further work.
  static core::launch_spec transform_launch(const kernels::instance& kernel, index_t blocks, double values,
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

  form f;
  int tile;
  index_t pitch;
  std::size_t bytes;

 private:
  void launch(const core::launch& kernel, const kernels::conv_args& g, void* out, cudaStream_t stream) const {
    kernel.with_addresses({&g, static_cast<const void*>(&out), &pitch}, stream);
  }
};

}  // namespace warpnest::ops::conv
