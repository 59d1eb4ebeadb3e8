#pragma once

#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {

/// The filter as a kernel needs it. That is its Winograd transform as [point][c][k], or if it `is_split`, what
/// `conv_split_filter` writes: FP16 parts, and after them the scales. A kept filter caches it. Otherwise it is computed
/// on each run into the start of the workspace, by a launch that is listed last in the recipe but runs first.
class filter_transform {
 public:
  /// A `tile` of 1 is the direct sum, whose filter is always split.
  filter_transform(const form& f, int tile, bool is_split);

  /// The count of filters, padded as they are stored.
  [[nodiscard]] index_t filters() const { return filters_; }
  [[nodiscard]] std::size_t scales_at() const { return scales_at_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return f_.kept ? 0 : core::aligned_bytes(bytes_); }

  void add_to(core::recipe& steps) const;

  /// Enqueues the transform unless it is cached, and returns its address.
  [[nodiscard]] const void* enqueue(std::span<const core::launch> launches, const core::call& args) const;

 private:
  void launch(const core::launch& kernel, const kernels::conv_args& g, void* out, cudaStream_t stream) const;

  form f_;
  int tile_;
  bool is_split_;
  index_t filters_, channels_;
  std::size_t scales_at_, bytes_;
};

/// The launch of a filter, input or output transform, in which a thread reads and writes `values` numbers in all.
/// `more` is a warp's further work.
core::launch_spec transform_launch(const kernels::instance& kernel, index_t blocks, double values,
                                   core::event_count more);

}  // namespace warpnest::ops::conv
