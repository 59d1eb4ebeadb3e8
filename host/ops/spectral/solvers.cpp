/// What the solvers share, and those that need no kernel of their own to be compiled.
#include "host/ops/spectral/solvers.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/composition.hpp"
#include "host/core/launch_model.hpp"
#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::spectral {
namespace {

constexpr int threads = kernels::spectral_general_threads;

/// A warp that does this many multiply-adds, each with its own two loads.
core::piece_cost looped_cost(const form& f, const core::device_info& device, double bytes, double warps,
                             double products, double loads_in_turn) {
  return {.bytes = bytes,
          .instructions = warps * (150 + 12 * products),
          .access_cycles = 3 * warps * products,
          .math_cycles = warps * products * kernels::warp_lanes / core::arithmetic_lanes(device, f.element_bytes()),
          .round_trips = 1 + loads_in_turn / 16};
}

std::optional<core::recipe> design_plain(const problem& task, const core::device_info& device,
                                         const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const double n = f.n, points = std::pow(f.q, 3);
  const double products = f.op == spectral_op::interpolate ? n * n * n
                          : f.op == spectral_op::laplacian ? 9 * n * (n + 1)
                                                           : 3 * n;
  const auto pieces = static_cast<index_t>(std::ceil(static_cast<double>(f.elements) * points / threads));
  const core::piece_cost cost = looped_cost(f, device, f.bytes_of_an_element() / points * threads,
                                            1.0 * threads / kernels::warp_lanes, products, products);
  return core::with_real_type(f.type, [&]<class T>(T) {
    return single_launch(f, {kernels::spectral_instances<T>::plain(), threads, 0, pieces, true, cost, f.bytes()});
  });
}

std::optional<core::recipe> design_cubes(const problem& task, const core::device_info& device,
                                         const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const double n = f.n, q = f.q, points = std::pow(std::max(n, q), 3);
  const double shared_bytes = (f.op == spectral_op::laplacian ? 3 * points : n * q * (n + q)) * f.element_bytes();
  if (f.op == spectral_op::sum || f.op == spectral_op::gradient || f.elements == 0 ||
      shared_bytes > device.shared_bytes_per_block)
    return std::nullopt;
  const double products = f.products_of_an_element() / points;
  const core::piece_cost cost =
      looped_cost(f, device, f.bytes_of_an_element(), std::max(8.0, points / kernels::warp_lanes), products,
                  products * std::ceil(points / threads));
  return core::with_real_type(f.type, [&]<class T>(T) {
    return single_launch(f, {kernels::spectral_instances<T>::cubes(), threads, static_cast<int>(shared_bytes),
                             f.elements, false, cost, f.bytes()});
  });
}

std::optional<core::translation> as_contraction(const core::problem& task) {
  const form& f = static_cast<const problem&>(task).canonical();
  if (f.op != spectral_op::interpolate) return std::nullopt;
  const layout& matrix = task.operands()[0].shape;
  const contract_problem sum{
      "ai,bj,ck,ekji->ecba", {matrix, matrix, matrix, task.operands()[1].shape}, task.operands()[2].shape, f.alignment};
  return core::translation{std::make_shared<const contract::problem>(f.type, sum), {{0}, {0}, {0}, {1}, {2}}};
}

}  // namespace

core::recipe single_launch(const form& f, const core::launch_spec& spec) {
  return core::with_real_type(f.type, [&]<class T>(T) { return core::single_launch<T>(f, spec); });
}

core::recipe shaped_launch(const form& f, const kernels::spectral_shape& s, const shaped_kernel& kernel) {
  return single_launch(f, {.source = core::specialisation{kernel.header, kernel.name, f.type, "spectral_shape",
                                                          core::members_of(s), kernel.registers},
                           .threads = s.threads,
                           .shared_bytes = kernel.shared_bytes,
                           .pieces = kernel.blocks,
                           .cost = kernel.cost,
                           .memory_bytes = f.bytes() * kernel.memory_factor,
                           .overlaps_previous = true});
}

std::optional<kernels::spectral_shape> common_shape(const form& f, int most_points) {
  if (f.elements == 0 || std::max(f.n, f.q) > most_points) return std::nullopt;
  kernels::spectral_shape shape{static_cast<int>(f.op), f.n, f.q, f.mass ? 1 : 0, f.may_interleave() ? 1 : 0};
  for (std::size_t field = 0; field < f.fields.size(); ++field) {
    const auto [e, k, j, i] = f.fields[field];
    if (std::max({std::abs(k), std::abs(j), std::abs(i)}) > std::numeric_limits<int>::max() / (4 * most_points))
      return std::nullopt;
    shape.field[field] = {static_cast<int>(k), static_cast<int>(j), static_cast<int>(i), 0};
  }
  return shape;
}

double field_cycles(const form& f, double contiguous) {
  double cycles = 0;
  for (const strides& stride : f.fields) {
    const double spread = f.may_interleave() && stride == f.fields[1]
                              ? 3
                              : std::clamp(std::abs(static_cast<double>(stride[3])), 1.0, 16.0);
    cycles += spread * contiguous;
  }
  return cycles;
}

core::solver plain_solver() {
  return {"plain", 1, kernel_sort::plain, {}, core::no_parameters, core::downcasting(design_plain)};
}

core::solver cubes_solver() {
  return {"cubes", 1, kernel_sort::general, {}, core::no_parameters, core::downcasting(design_cubes)};
}

core::solver chained_solver() {
  core::solver chained = core::borrowed("chained", contract::chained_solver(), as_contraction);
  // A contraction heeds a call's alpha and beta, and an interpolation has neither.
  chained.design = [scaled = chained.design](const core::problem& task, const core::device_info& device,
                                             const core::parameters& values) {
    std::optional<core::recipe> made = scaled(task, device, values);
    return made ? std::optional(core::unscaled(std::move(*made), task.operands()[0].type)) : std::nullopt;
  };
  return chained;
}

}  // namespace warpnest::ops::spectral
