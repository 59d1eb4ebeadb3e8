/// The solvers that launch the precompiled kernels, `spectral_plain` and `spectral_cubes`.
#include "host/ops/spectral/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

constexpr int threads = kernels::spectral_general_threads;

/// The counts of a block whose threads each do `products` multiply-adds, with two loads for each.
core::block_counts looped_cost(const form& f, double bytes, double warps, double products, double loads_in_turn) {
  return {.bytes = bytes,
          .unit = core::unit_of(f.type),
          .products = warps * products * warp_lanes,
          .events = {{"spectral.general.block", 1},
                     {"spectral.general.warp", warps},
                     {"spectral.general.term", warps * products},
                     {"spectral.general.serial_load", loads_in_turn}}};
}

index_t plain_blocks(const form& f) {
  return static_cast<index_t>(std::ceil(static_cast<double>(f.elements) * std::pow(f.q, 3) / threads));
}

core::block_counts count_plain(const form& f, const core::device_info& /*device*/) {
  const double n = f.n;
  const double products = f.op == spectral_op::interpolate ? n * n * n
                          : f.op == spectral_op::laplacian ? 9 * n * (n + 1)
                                                           : 3 * n;
  return looped_cost(f, f.bytes_of_an_element() / std::pow(f.q, 3) * threads, 1.0 * threads / warp_lanes, products,
                     products);
}

core::recipe plain_recipe(const form& f, const core::device_info& /*device*/) {
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    return core::single_launch<T>(
        f, {kernels::spectral_instances<T>::plain(), threads, 0, plain_blocks(f), true, {}, f.bytes()});
  });
}

double cubes_bytes(const form& f) {
  const double n = f.n, q = f.q;
  return (f.op == spectral_op::laplacian ? 3 * n * n * n : n * q * (n + q)) * f.element_bytes();
}

bool has_room_for_cubes(const form& f, const core::device_info& device) {
  return f.op >= spectral_op::laplacian && f.elements > 0 && cubes_bytes(f) <= device.shared_bytes_per_block;
}

core::block_counts count_cubes(const form& f, const core::device_info& /*device*/) {
  const double points = std::pow(std::max(f.n, f.q), 3), products = f.products_of_an_element() / points;
  return looped_cost(f, f.bytes_of_an_element(), std::max(8.0, points / warp_lanes), products,
                     products * std::ceil(points / threads));
}

core::recipe cubes_recipe(const form& f, const core::device_info& /*device*/) {
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    return core::single_launch<T>(f, {kernels::spectral_instances<T>::cubes(),
                                      threads,
                                      static_cast<int>(cubes_bytes(f)),
                                      f.elements,
                                      false,
                                      {},
                                      f.bytes()});
  });
}

}  // namespace

core::solver plain_solver() {
  return core::untuned_solver<problem>{
      .name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe, .counts = count_plain};
}

core::solver cubes_solver() {
  return core::untuned_solver<problem>{.name = "cubes",
                                       .sort = kernel_sort::general,
                                       .is_legal = has_room_for_cubes,
                                       .recipe = cubes_recipe,
                                       .counts = count_cubes};
}

}  // namespace warpnest::ops::spectral
