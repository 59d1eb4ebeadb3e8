/// The solvers that sum over every pair of cells straight from global memory, with one thread or block for each cell.
#include <cmath>

#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

constexpr int threads = kernels::field_threads;
constexpr double warps = static_cast<double>(threads) / warp_lanes;

double bytes_of_sample(const form& f) { return f.table_bytes() + f.one_sample().array_bytes(); }

/// A block's counts when each of its threads sums `sources` source cells.
core::block_counts cost_of(const form& f, double sources, std::string_view source_event) {
  const double terms = f.components() * f.components(), loads = terms + f.components() + 1;
  return {.bytes = std::min(bytes_of_sample(f), threads * sources * loads * f.element_bytes()) / 2,
          .unit = core::unit_of(f.type),
          .products = threads * sources * terms,
          .events = {{"field.direct.block", 1},
                     {"field.direct.warp", warps},
                     {source_event, warps * sources},
                     {"field.direct.load", warps * sources * loads},
                     {"field.direct.load_byte", warps * sources * loads * f.element_bytes()},
                     {"field.direct.serial_source", sources}}};
}

template <bool BlockEach>
core::recipe recipe_of(const form& f, const core::device_info& /*device*/) {
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    const auto kernel = BlockEach ? kernels::field_instances<T>::block : kernels::field_instances<T>::plain;
    const index_t pieces = ceil_div<index_t>(f.count(), BlockEach ? 1 : threads);
    return for_each_sample(
        f, core::single_launch<T>(f, {kernel(f.components()), threads, 0, pieces, true, {}, bytes_of_sample(f)}));
  });
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{.name = "plain",
                                       .sort = kernel_sort::plain,
                                       .recipe = recipe_of<false>,
                                       .counts = [](const form& f, auto& /*device*/) {
                                         return cost_of(f, static_cast<double>(f.count()), "field.direct.source");
                                       }};
}

core::solver block_solver() {
  return core::untuned_solver<problem>{.name = "block",
                                       .sort = kernel_sort::general,
                                       .is_legal = [](const form& f, auto& /*device*/) { return f.count() > 0; },
                                       .recipe = recipe_of<true>,
                                       .counts =
                                           [](const form& f, auto& /*device*/) {
                                             return cost_of(f, std::ceil(static_cast<double>(f.count()) / threads),
                                                            "field.direct.shared_source");
                                           }};
}

}  // namespace warpnest::ops::field
