/// The solver that launches `conv_direct`, which computes the convolution as an implicit GEMM with a small k.
#include "host/ops/conv/solvers.hpp"
#include "host/tiles/thin.hpp"

namespace warpnest::ops::conv {
namespace {

std::optional<core::thin_problem> as_thin(const form& f) {
  if (!f.has_int_offsets()) return std::nullopt;
  const kernels::conv_args& g = f.sizes;
  const index_t* const stride = g.y.stride;
  const index_t pixels = g.rows * g.columns;
  const auto lowest = [&](index_t bits) {
    bits |= f.alignment / 4 | stride[0];
    return static_cast<int>(bits & -bits);
  };
  if (has_channels_fastest(g.y))
    return core::thin_problem{g.batch,        g.filters,
                              pixels,         9 * g.channels,
                              dtype::f32,     stride[1] == 1 ? lowest(g.filters | stride[2] | stride[3]) : 1,
                              stride[1] == 1, f.bytes(),
                              g.w.stride[0],  g.x.stride[3]};
  // A vector store may cross into the next row only if the rows are contiguous.
  const int widest = stride[3] != 1 ? 1 : lowest(stride[1] | (stride[2] == g.columns ? pixels : g.columns | stride[2]));
  return core::thin_problem{g.batch, pixels,         g.filters, 9 * g.channels, dtype::f32,
                            widest,  stride[3] == 1, f.bytes(), g.x.stride[3],  g.w.stride[0]};
}

std::vector<core::thin_parameters> propose(const form& f, const core::device_info& /*device*/) {
  const std::optional<core::thin_problem> thin = as_thin(f);
  return thin ? core::propose_thin(*thin) : std::vector<core::thin_parameters>{};
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/, const core::thin_tiling& thin) {
  const kernels::conv_args& g = f.sizes;
  kernels::direct_shape s{thin.shape,
                          has_channels_fastest(g.y) ? 1 : 0,
                          static_cast<int>(g.filters),
                          static_cast<int>(g.rows),
                          static_cast<int>(g.columns),
                          g.padding};
  std::copy_n(g.x.stride + 1, 3, s.x_stride);
  std::copy_n(g.w.stride, 4, s.w_stride);
  std::copy_n(g.y.stride + 1, 3, s.y_stride);
  return {.launches = {thin.launch(core::specialisation{"cuda/conv/direct.cuh", "conv_direct", dtype::f32,
                                                        "direct_shape", core::members_of(s), thin.registers})},
          .enqueue =
              [f, tiles_m = thin.tiles_m, tiles_n = thin.tiles_n](std::span<const core::launch> launches,
                                                                  const core::call& args) {
                launches[0](kernels::direct_args{f.bind(args), tiles_m, tiles_n}, args.stream);
              },
          .alignment = s.thin.width > 1 ? 4 * s.thin.width : 1,
          .aligned_operands = 1U << (f.kept ? 1U : 2U)};
}

}  // namespace

core::solver direct_solver() {
  auto solver = core::thin_solver<problem>("direct", as_thin);
  solver.propose = propose;
  solver.recipe = recipe_of;
  return solver;
}

}  // namespace warpnest::ops::conv
