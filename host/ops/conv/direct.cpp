/// The solvers that take the sum as it is written.
#include "host/core/text.hpp"
#include "host/core/thin.hpp"
#include "host/ops/conv/problem.hpp"
#include "host/ops/conv/solvers.hpp"

namespace warpnest::ops::conv {
namespace {

std::optional<core::recipe> design_plain(const problem& task, const core::device_info& /*device*/,
                                         const core::parameters& /*values*/) {
  constexpr int threads = kernels::conv_threads;
  const form& f = task.canonical();
  const double terms = 9.0 * static_cast<double>(f.sizes.channels), warps = 1.0 * threads / kernels::warp_lanes;
  const core::piece_cost cost{.bytes = threads * (4 + 2 * terms),
                              .instructions = warps * (600 + 8 * terms),
                              .access_cycles = warps * terms * (has_channels_fastest(f.sizes.x) ? 33 : 3),
                              .round_trips = 9 + terms / 8};
  core::recipe made =
      core::single_launch<float>(f, {kernels::conv_instances::plain(), threads, 0,
                                     kernels::ceil_div<index_t>(f.outputs(), threads), true, cost, f.bytes()});
  if (lacks_room_for_winograd(f))
    made.order = core::cat("the direct sum, since a workspace_limit of ", f.workspace_limit,
                           " bytes is too small for Winograd's method");
  return made;
}

core::thin_problem thin_problem_of(const form& f) {
  const kernels::conv_args& g = f.sizes;
  const index_t* const stride = g.y.stride;
  const index_t pixels = g.rows * g.columns;
  const auto lowest = [&](index_t bits) {
    bits |= f.alignment / 4 | stride[0];
    return static_cast<int>(bits & -bits);
  };
  if (has_channels_fastest(g.y))
    return {g.batch,        g.filters, pixels,
            9 * g.channels, 4,         stride[1] == 1 ? lowest(g.filters | stride[2] | stride[3]) : 1,
            stride[1] == 1, f.bytes()};
  // A wide store may run on into the next row only if that follows at once.
  const int widest = stride[3] != 1 ? 1 : lowest(stride[1] | (stride[2] == g.columns ? pixels : g.columns | stride[2]));
  return {g.batch, pixels, g.filters, 9 * g.channels, 4, widest, stride[3] == 1, f.bytes()};
}

std::vector<core::parameters> propose(const problem& task, const core::device_info& /*device*/) {
  return task.canonical().has_int_offsets() ? core::propose_thin(thin_problem_of(task.canonical()))
                                            : std::vector<core::parameters>{};
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const form& f = task.canonical();
  std::optional<core::thin_design> thin =
      f.has_int_offsets() ? core::design_thin(thin_problem_of(f), device, values) : std::nullopt;
  if (!thin) return std::nullopt;
  const kernels::conv_args& g = f.sizes;
  kernels::direct_shape s{thin->shape,
                          has_channels_fastest(g.y) ? 1 : 0,
                          static_cast<int>(g.filters),
                          static_cast<int>(g.rows),
                          static_cast<int>(g.columns),
                          g.padding,
                          {},
                          {},
                          {}};
  std::copy_n(g.x.stride + 1, 3, s.x_stride);
  std::copy_n(g.w.stride, 4, s.w_stride);
  std::copy_n(g.y.stride + 1, 3, s.y_stride);
  thin->spec.source = core::specialisation{"cuda/conv/direct.cuh", "conv_direct",       dtype::f32,
                                           "direct_shape",         core::members_of(s), thin->registers};
  return core::recipe{
      .launches = {thin->spec},
      .enqueue =
          [f, tiles_m = static_cast<unsigned>(thin->tiles_m), tiles_n = static_cast<unsigned>(thin->tiles_n)](
              std::span<const core::launch> launches, const core::call& args) {
            launches[0](kernels::direct_args{f.bind(args), tiles_m, tiles_n}, args.stream);
          },
      .alignment = s.thin.width > 1 ? 4 * s.thin.width : 1,
      .aligned_operands = 1U << (f.kept ? 1U : 2U)};
}

}  // namespace

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

core::solver direct_solver() {
  return {"direct",
          1,
          kernel_sort::specialised,
          core::thin_parameter_names(),
          core::downcasting(propose),
          core::downcasting(design)};
}

}  // namespace warpnest::ops::conv
