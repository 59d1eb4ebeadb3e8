/// The solvers that sum every pair straight from global memory: a thread for each cell, or a block for each.
#include <cmath>

#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

constexpr int threads = kernels::field_threads;
constexpr double warps = static_cast<double>(threads) / kernels::warp_lanes;

/// What a block spends when each of its threads goes through this many sources.
core::piece_cost cost_of(const form& f, double sources, double index_instructions) {
  const double terms = f.components() * f.components(), loads = terms + f.components() + 1;
  return {.bytes = std::min(f.table_bytes() + f.array_bytes(), threads * sources * loads * f.element_bytes()) / 2,
          .instructions = warps * (200 + sources * (index_instructions + 9 * loads)),
          .access_cycles = warps * sources * loads * f.element_bytes() / 3,
          .round_trips = 1 + sources / 2};
}

std::optional<core::recipe> design_plain(const problem& task, const core::device_info& /*device*/,
                                         const core::parameters& /*values*/) {
  const form& f = task.canonical();
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::single_launch<T>(
        f,
        {kernels::field_instances<T>::plain(f.components()), threads, 0, kernels::ceil_div<index_t>(f.count(), threads),
         true, cost_of(f, static_cast<double>(f.count()), 30), f.table_bytes() + f.array_bytes()});
  });
}

std::optional<core::recipe> design_block(const problem& task, const core::device_info& /*device*/,
                                         const core::parameters& /*values*/) {
  const form& f = task.canonical();
  if (f.count() == 0) return std::nullopt;
  return core::with_real_type(f.type, [&]<class T>(T) {
    return core::single_launch<T>(
        f, {kernels::field_instances<T>::block(f.components()), threads, 0, f.count(), true,
            cost_of(f, std::ceil(static_cast<double>(f.count()) / threads), 120), f.table_bytes() + f.array_bytes()});
  });
}

}  // namespace

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

core::solver block_solver() {
  return {"block", 1, kernel_sort::general, {}, core::no_parameters, core::downcasting(design_block)};
}

}  // namespace warpnest::ops::field
