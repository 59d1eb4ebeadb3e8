#pragma once

#include "host/core/text.hpp"
#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

/// Winograd's transform of the filter, as [point][c][k]. A kept filter holds it. For any other it is the last of a
/// recipe's launches, runs first, and fills the start of the workspace.
struct filter_transform {
  filter_transform(const form& of, int side)
      : f(of),
        tile(side),
        pitch(kernels::round_up<index_t>(f.sizes.filters, 4)),
        bytes(sizeof(float) * (tile + 2) * (tile + 2) * f.sizes.channels * pitch) {}

  [[nodiscard]] std::size_t workspace_bytes() const {
    return f.kept ? 0 : kernels::round_up<std::size_t>(bytes, core::workspace_alignment);
  }

  void add_to(core::recipe& steps) const {
    const index_t threads = f.sizes.channels * kernels::round_up<index_t>(f.sizes.filters, kernels::warp_lanes);
    const kernels::instance kernel = kernels::conv_instances::filter(tile);
    if (!f.kept) {
      steps.launches.push_back(transform_launch(kernel, kernels::ceil_div<index_t>(threads, kernels::conv_threads),
                                                (tile + 2) * (tile + 2) + 9, 100));
      return;
    }
    const auto fill = [self = *this, kernel, threads](const core::constant_data& from, void* memory,
                                                      cudaStream_t stream) {
      self.launch(core::launch_over(kernel, threads, kernels::conv_threads), {{.stream = stream, .closure = &from}},
                  memory);
    };
    steps.derived = {{core::cat("tile ", tile), bytes, fill}};
  }

  /// Returns where the transform will be.
  [[nodiscard]] const float* enqueue(std::span<const core::launch> launches, const core::call& args) const {
    if (!f.kept) launch(launches.back(), args, args.workspace);
    return static_cast<const float*>(f.kept ? args.derived[0] : args.workspace);
  }

  /// Any of Winograd's transforms, in which a thread reads and writes so many `values`.
  static core::launch_spec transform_launch(const kernels::instance& kernel, index_t blocks, double values,
                                            double extra_instructions) {
    constexpr double warps = 1.0 * kernels::conv_threads / kernels::warp_lanes;
    const double moved = kernels::conv_threads * values * sizeof(float);
    return {kernel,
            kernels::conv_threads,
            0,
            blocks,
            false,
            {.bytes = 1.5 * moved,
             .instructions = warps * (64 + 17 * values + extra_instructions),
             .access_cycles = warps * 6.2 * values,
             .round_trips = 0.57},
            moved * static_cast<double>(blocks)};
  }

  form f;
  int tile;
  index_t pitch;
  std::size_t bytes;

 private:
  void launch(const core::launch& kernel, const core::call& args, void* out) const {
    const kernels::conv_args g = f.bind(args);
    kernel.with_addresses({&g, static_cast<const void*>(&out), &pitch}, args.stream);
  }
};

}  // namespace warpnest::ops::conv
