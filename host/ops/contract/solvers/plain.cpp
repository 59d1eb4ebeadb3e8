/// The solver that is legal for every contraction.
#include <algorithm>

#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::contract {
namespace {

constexpr int threads = kernels::contract_plain_threads;

index_t blocks_of(const form& f) { return static_cast<index_t>(std::ceil(f.outputs() / threads)); }

core::block_counts counts_of(const form& f, const core::device_info& /*device*/) {
  constexpr double warps = static_cast<double>(threads) / warp_lanes;
  const double terms = f.terms();
  double lines = 0;  // The cache lines that a warp touches for each term.
  for (int input = 1; input <= f.inputs && !f.loops.empty(); ++input)
    lines +=
        std::clamp(std::abs(static_cast<double>(f.loops.front().stride[input])) * f.element_bytes() / 4, 1.0, 32.0);
  return {.bytes = std::max(f.bytes() / static_cast<double>(std::max<index_t>(blocks_of(f), 1)), 16 * warps * lines),
          .unit = core::unit_of(f.type),
          .products = threads * terms * core::products_in(f.type),
          .events = {{"contract.plain.block", 1},
                     {"contract.plain.warp", warps},
                     {"contract.plain.loop", warps * static_cast<double>(f.loops.size())},
                     {"contract.plain.term", warps * terms},
                     {"contract.plain.line", warps * terms * lines},
                     {"contract.plain.serial_term", terms}}};
}

core::recipe recipe_of(const form& f, const core::device_info& /*device*/) {
  return core::inexact_types::dispatch(f.type, [&]<class T>(T) {
    return core::single_launch<T>(
        f, {kernels::contract_instances<T>::plain(), threads, 0, blocks_of(f), true, {}, f.bytes()});
  });
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{
      .name = "plain", .sort = kernel_sort::plain, .recipe = recipe_of, .counts = counts_of};
}

}  // namespace warpnest::ops::contract
