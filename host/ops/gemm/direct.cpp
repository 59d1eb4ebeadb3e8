/// The solvers that read straight from global memory: a thread for each output, or a block for each.
#include <cmath>

#include "host/core/launch_model.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr int threads = kernels::gemm_simple_threads;
constexpr double warps = static_cast<double>(threads) / kernels::warp_lanes;

/// The 128-byte lines that a warp touches when its lanes are `stride` elements apart.
double lines_touched(const form& f, index_t stride, double lanes = kernels::warp_lanes) {
  return std::clamp(lanes * std::abs(static_cast<double>(stride)) * f.element_bytes() / 128, 1.0, lanes);
}

std::optional<core::recipe> design_plain(const problem& task, const core::device_info& /*device*/,
                                         const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const auto k = static_cast<double>(f.k);
  // A warp's lanes run along the batch, or else along m and on into the next columns.
  const double lanes_along_m = std::clamp<double>(static_cast<double>(f.m), 1, kernels::warp_lanes);
  const double lines = f.c[0] == 1 ? lines_touched(f, f.a[0]) + lines_touched(f, f.b[0])
                                   : lines_touched(f, f.a[1], lanes_along_m) +
                                         lines_touched(f, f.b[1], kernels::warp_lanes / lanes_along_m);
  const index_t pieces = kernels::ceil_div<index_t>(f.outputs(), threads);
  const core::piece_cost cost{.bytes = f.bytes() / static_cast<double>(std::max<index_t>(pieces, 1)),
                              .instructions = warps * (120 + 8 * k),
                              .access_cycles = warps * k * (2 + lines),
                              .round_trips = 1 + k / 8};
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::single_launch<T>(f, {kernels::gemm_instances<T>::plain(), threads, 0, pieces, true, cost, f.bytes()});
  });
}

std::optional<core::recipe> design_block_dot(const problem& task, const core::device_info& /*device*/,
                                             const core::parameters& /*values*/) {
  const form& f = task.canonical();
  if (f.is_trivial() || f.k < kernels::warp_lanes) return std::nullopt;
  const auto k = static_cast<double>(f.k);
  const double steps = std::ceil(k / threads);
  const auto bytes_per_term = [&](index_t stride) {
    return std::min(core::sector_bytes, std::abs(static_cast<double>(stride)) * f.element_bytes());
  };
  const core::piece_cost cost{.bytes = k * (bytes_per_term(f.a[2]) + bytes_per_term(f.b[2])),
                              .instructions = warps * (160 + 8 * steps),
                              .access_cycles = warps * steps * (lines_touched(f, f.a[2]) + lines_touched(f, f.b[2])),
                              .round_trips = 1 + steps / 4};
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::single_launch<T>(
        f, {kernels::gemm_instances<T>::block_dot(), threads, 0, f.outputs(), true, cost, f.bytes()});
  });
}

}  // namespace

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

core::solver block_dot_solver() {
  return {"block_dot", 1, kernel_sort::general, {}, core::no_parameters, core::downcasting(design_block_dot)};
}

}  // namespace warpnest::ops::gemm
