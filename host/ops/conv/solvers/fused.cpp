/// The solver that launches `conv_fused`, which does Winograd's F(4x4, 3x3) in one kernel.
#include <algorithm>
#include <cmath>

#include "cuda/conv/fused_shape.hpp"
#include "host/ops/conv/solvers.hpp"
#include "host/ops/conv/solvers/filter.hpp"

namespace warpnest::ops::conv {
namespace {

using kernels::fused_side;

bool is_legal(const form& f, const core::device_info& /*device*/) {
  return f.method == conv_method::f4x4 && f.has_int_offsets() && f.sizes.channels * f.sizes.filters <= 1 << 24 &&
         filter_transform(f, 4, false).workspace_bytes() <= f.workspace_limit;
}

kernels::fused_shape shape_of(const form& f) {
  const kernels::conv_args& g = f.sizes;
  const index_t* const x = g.x.stride;
  const bool wide =
      g.padding == 0 && x[3] == 1 && f.alignment == widest_access && (x[0] | x[1] | x[2] | (g.columns + 2)) % 4 == 0;
  kernels::fused_shape s{static_cast<int>(g.channels),
                         static_cast<int>(g.filters),
                         static_cast<int>(g.rows),
                         static_cast<int>(g.columns),
                         g.padding,
                         static_cast<int>(filter_transform(f, 4, false).filters()),
                         wide ? 4 : 1};
  std::copy_n(x + 1, 3, s.x_stride);
  std::copy_n(g.y.stride + 1, 3, s.y_stride);
  return s;
}

index_t blocks_of(const form& f, const kernels::fused_shape& s) {
  return ceil_div<index_t>(f.sizes.batch * s.tiles_of_image(), fused_side) * ceil_div(s.filters, fused_side);
}

/// Nothing else runs on an SM beside a block, and a block's phases do not overlap.
core::block_counts counts_of(const form& f, const core::device_info& device) {
  const kernels::fused_shape s = shape_of(f);
  const double blocks = std::ceil(static_cast<double>(blocks_of(f, s)) / device.sm_count);
  const double chunks = 1.0 * s.channels / kernels::fused_chunk;
  return {.events = {{"conv.fused.product", blocks * chunks * kernels::fused_stage * fused_side},
                     {has_channels_fastest(f.sizes.x) ? "conv.fused.strided_load"
                      : s.width > 1                   ? "conv.fused.vector_load"
                                                      : "conv.fused.scalar_load",
                      blocks * (chunks + std::ceil(chunks)) / 2},
                     {has_channels_fastest(f.sizes.y) ? "conv.fused.strided_store" : "conv.fused.store", blocks}}};
}

std::optional<core::recipe> recipe_of(const form& f, const core::device_info& /*device*/) {
  const kernels::fused_shape s = shape_of(f);
  if (f.sizes.batch * s.tiles_of_image() > core::max_grid) return std::nullopt;
  const filter_transform filter(f, 4, false);
  const core::specialisation source{"cuda/conv/fused.cuh", "conv_fused",        dtype::f32,
                                    "fused_shape",         core::members_of(s), kernels::fused_registers};
  core::recipe made{
      .launches = {{.source = source,
                    .threads = kernels::fused_threads,
                    .shared_bytes = 3 * kernels::fused_stage * static_cast<int>(sizeof(float)),
                    .pieces = blocks_of(f, s),
                    .memory_bytes = f.bytes(),
                    .persistent = true}},
      .enqueue =
          [f, filter](std::span<const core::launch> launches, const core::call& args) {
            launches[0](kernels::fused_args{f.bind(args), static_cast<const float*>(filter.enqueue(launches, args))},
                        args.stream);
          },
      .workspace_bytes = filter.workspace_bytes(),
      .alignment = s.width > 1 ? widest_access : 1,
      .aligned_operands = 1};
  filter.add_to(made);
  return made;
}

}  // namespace

core::solver fused_solver() {
  return core::untuned_solver<problem>{.name = "fused",
                                       .sort = kernel_sort::specialised,
                                       .is_legal = is_legal,
                                       .recipe = recipe_of,
                                       .counts = counts_of};
}

}  // namespace warpnest::ops::conv
