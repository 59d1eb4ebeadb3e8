/// The solver on `conv_fused`.
#include <algorithm>
#include <cmath>

#include "cuda/conv/fused_shape.hpp"
#include "host/core/launch_model.hpp"
#include "host/ops/conv/filter.hpp"
#include "host/ops/conv/solvers.hpp"

namespace warpnest::ops::conv {
namespace {

using kernels::ceil_div;
using kernels::fused_side;

/// The cycles of a block, measured on an H100. Nothing else runs on its SM meanwhile.
double block_cycles(const form& f, const core::device_info& device, const kernels::fused_shape& s) {
  const double products = 1.0 * kernels::fused_stage * fused_side / device.fp32_lanes_per_sm;
  const double loads = has_channels_fastest(f.sizes.x) ? 20000 : s.width > 1 ? 3100 : 4100;
  const double chunks = 1.0 * s.channels / kernels::fused_chunk;
  return chunks * 1.5 * products + (chunks + std::ceil(chunks)) / 2 * loads +
         (has_channels_fastest(f.sizes.y) ? 28000 : 7500);
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const kernels::conv_args& g = f.sizes;
  if (f.method != conv_method::f4x4 || !f.has_int_offsets() || g.channels * g.filters > 1 << 24) return std::nullopt;
  const filter_transform filter(f, 4);
  const index_t* const x = g.x.stride;
  const bool wide = g.padding == 0 && x[3] == 1 && f.alignment == kernels::widest_access &&
                    (x[0] | x[1] | x[2] | (g.columns + 2)) % 4 == 0;
  kernels::fused_shape s{static_cast<int>(g.channels),
                         static_cast<int>(g.filters),
                         static_cast<int>(g.rows),
                         static_cast<int>(g.columns),
                         g.padding,
                         static_cast<int>(filter.pitch),
                         wide ? 4 : 1,
                         {},
                         {}};
  std::copy_n(x + 1, 3, s.x_stride);
  std::copy_n(g.y.stride + 1, 3, s.y_stride);
  const index_t tiles = g.batch * s.tiles_of_image(),
                blocks = ceil_div<index_t>(tiles, fused_side) * ceil_div(s.filters, fused_side);
  if (tiles > core::max_grid || filter.workspace_bytes() > f.workspace_limit) return std::nullopt;

  const core::specialisation source{"cuda/conv/fused.cuh", "conv_fused",        dtype::f32,
                                    "fused_shape",         core::members_of(s), kernels::fused_registers};
  core::recipe made{
      .launches = {{.source = source,
                    .threads = kernels::fused_threads,
                    .shared_bytes = 3 * kernels::fused_stage * static_cast<int>(sizeof(float)),
                    .pieces = blocks,
                    .memory_bytes = f.bytes(),
                    .lasting_cycles =
                        std::ceil(static_cast<double>(blocks) / device.sm_count) * block_cycles(f, device, s)}},
      .enqueue =
          [filter](std::span<const core::launch> launches, const core::call& args) {
            launches[0](kernels::fused_args{filter.f.bind(args), filter.enqueue(launches, args)}, args.stream);
          },
      .workspace_bytes = filter.workspace_bytes(),
      .alignment = wide ? kernels::widest_access : 1,
      .aligned_operands = 1};
  filter.add_to(made);
  return made;
}

}  // namespace

core::solver fused_solver() {
  return {"fused", 1, kernel_sort::specialised, {}, core::no_parameters, core::downcasting(design)};
}

}  // namespace warpnest::ops::conv
