/// The solver that is legal for every contraction.
#include <algorithm>

#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::contract {
namespace {

std::optional<core::recipe> design(const problem& task, const core::device_info& /*device*/,
                                   const core::parameters& /*values*/) {
  constexpr int threads = kernels::contract_plain_threads;
  constexpr double warps = static_cast<double>(threads) / kernels::warp_lanes;
  const form& f = task.canonical();
  const double terms = f.terms();
  double lines = 0;  // That a warp touches for each term.
  for (int input = 1; input <= f.inputs && !f.loops.empty(); ++input)
    lines +=
        std::clamp(std::abs(static_cast<double>(f.loops.front().stride[input])) * f.element_bytes() / 4, 1.0, 32.0);
  const auto pieces = static_cast<index_t>(std::ceil(f.outputs() / threads));
  const core::piece_cost cost{
      .bytes = std::max(f.bytes() / static_cast<double>(std::max<index_t>(pieces, 1)), 16 * warps * lines),
      .instructions = warps * (100 + 60.0 * static_cast<double>(f.loops.size()) + 90 * terms),
      .access_cycles = warps * terms * (4 + lines),
      .round_trips = 1 + terms / 2};
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::single_launch<T>(f,
                                  {kernels::contract_instances<T>::plain(), threads, 0, pieces, true, cost, f.bytes()});
  });
}

}  // namespace

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design)};
}

}  // namespace warpnest::ops::contract
