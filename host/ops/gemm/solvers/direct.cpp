/// The solvers that read straight from global memory, with one thread or one block for each output.
#include <cmath>

#include "host/ops/gemm/solvers.hpp"

namespace warpnest::ops::gemm {
namespace {

constexpr int threads = kernels::gemm_simple_threads;
constexpr double warps = static_cast<double>(threads) / warp_lanes;

/// The 128-byte lines that a warp touches when its lanes are `stride` elements apart.
double lines_touched(const form& f, index_t stride, double lanes = warp_lanes) {
  return std::clamp(lanes * std::abs(static_cast<double>(stride)) * f.element_bytes() / 128, 1.0, lanes);
}

core::block_counts count_plain(const form& f, const core::device_info& /*device*/) {
  const auto k = static_cast<double>(f.k);
  // A warp's lanes run along the batch, or else along m and on into the next columns.
  const double lanes_along_m = std::clamp<double>(static_cast<double>(f.m), 1, warp_lanes);
  const double lines =
      f.c[0] == 1 ? lines_touched(f, f.a[0]) + lines_touched(f, f.b[0])
                  : lines_touched(f, f.a[1], lanes_along_m) + lines_touched(f, f.b[1], warp_lanes / lanes_along_m);
  const index_t pieces = ceil_div<index_t>(f.outputs(), threads);
  // A block of a large product reads its own rows of a and columns of b, which other blocks read again.
  const double rows = std::clamp<double>(static_cast<double>(f.m), 1, threads);
  const double reread = f.c[0] != 1 && f.m * f.n > threads ? k * (rows + threads / rows) * f.element_bytes() : 0;
  return {.bytes = std::max(reread, f.bytes() / static_cast<double>(std::max<index_t>(pieces, 1))),
          .unit = core::unit_of(f.type),
          .products = threads * k * core::products_in(f.type),
          .events = {{"gemm.plain.block", 1}, {"gemm.plain.term", k}, {"gemm.plain.line", warps * k * lines}}};
}

core::block_counts count_block_dot(const form& f, const core::device_info& /*device*/) {
  const auto k = static_cast<double>(f.k);
  const double steps = std::ceil(k / threads);
  const auto bytes_per_term = [&](index_t stride) {
    return std::min(core::sector_bytes, std::abs(static_cast<double>(stride)) * f.element_bytes());
  };
  return {.bytes = k * (bytes_per_term(f.a[2]) + bytes_per_term(f.b[2])),
          .unit = core::unit_of(f.type),
          .products = threads * (steps + std::log2(warp_lanes)),  // The sum within each warp follows the terms.
          .events = {{"gemm.block_dot.block", 1},
                     {"gemm.block_dot.step", steps},
                     {"gemm.block_dot.line", warps * steps * (lines_touched(f, f.a[2]) + lines_touched(f, f.b[2]))}}};
}

template <class T>
core::recipe launching(const form& f, const kernels::instance& kernel, index_t pieces) {
  return core::single_launch<T>(f, {kernel, threads, 0, pieces, true, {}, f.bytes()});
}

core::recipe plain_recipe(const form& f, const core::device_info& /*device*/) {
  return core::inexact_types::dispatch(f.type, [&]<class T>(T) {
    return launching<T>(f, kernels::gemm_instances<T>::plain(), ceil_div<index_t>(f.outputs(), threads));
  });
}

core::recipe block_dot_recipe(const form& f, const core::device_info& /*device*/) {
  return core::real_types::dispatch(
      f.type, [&]<class T>(T) { return launching<T>(f, kernels::real_gemm_instances<T>::block_dot(), f.outputs()); });
}

bool has_long_sums(const form& f, const core::device_info& /*device*/) {
  return core::real_types::has(f.type) && !f.is_trivial() && f.k >= warp_lanes;
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{
      .name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe, .counts = count_plain};
}

core::solver block_dot_solver() {
  return core::untuned_solver<problem>{.name = "block_dot",
                                       .sort = kernel_sort::general,
                                       .is_legal = has_long_sums,
                                       .recipe = block_dot_recipe,
                                       .counts = count_block_dot};
}

}  // namespace warpnest::ops::gemm
