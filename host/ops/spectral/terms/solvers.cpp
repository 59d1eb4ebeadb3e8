/// What the solvers of the terms share, and those that have no kernel of their own to specialise.
#include "host/ops/spectral/terms/solvers.hpp"

#include <cmath>

#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

core::recipe plain_recipe(const form& f, const core::device_info& device) {
  constexpr index_t most_workspace = index_t{1} << 28;
  const index_t bytes =
      index_t{kernels::term_scratch(f.op, static_cast<int>(f.n), static_cast<int>(f.q))} * f.element_bytes();
  const bool fits = bytes + kernels::line_bytes <= device.shared_bytes_per_block;
  const index_t most_blocks =
      fits ? index_t{16} * device.sm_count : std::min<index_t>(device.sm_count, most_workspace / bytes);
  const index_t blocks = std::clamp<index_t>(f.count, 1, most_blocks);
  // Every point scales a whole matrix of factors, and a trilinear one makes it from the corners.
  const double at_each_point = f.op == term_op::advect ? 3 : f.is_trilinear ? 250 : f.arrays[kernels::g_role] ? 25 : 2;
  const double products = (f.products() + at_each_point * std::pow(f.q, f.axes())) * f.components *
                          static_cast<double>(ceil_div(f.count, blocks));
  return recipe_of(
      f,
      {.source = core::real_types::dispatch(f.type, []<class T>(T) { return kernels::term_instances<T>::plain(); }),
       .threads = kernels::term_threads,
       .shared_bytes = fits ? static_cast<int>(bytes) : 0,
       .pieces = blocks,
       .counts = {.bytes = f.bytes() / static_cast<double>(blocks),
                  .unit = core::unit_of(f.type),
                  .products = products,
                  .events = {{"spectral.general.block", 1},
                             {"spectral.general.term", 2 * products / warp_lanes},
                             {"spectral.general.serial_load", 2 * products / kernels::term_threads}}}},
      fits ? 0 : blocks * bytes);
}

std::optional<core::translation> as_contraction(const core::problem& task) {
  if (op_of(task.op()) != term_op::interpolate_2d) return std::nullopt;
  const std::vector<core::operand>& given = task.operands();
  const contract_problem sum{
      "ai,bj,eji->eba", {given[0].shape, given[0].shape, given[1].shape}, given[2].shape, core::size_of(task.type())};
  return core::translation{std::make_shared<const contract::problem>(task.type(), sum), {{0}, {0}, {1}, {2}}};
}

}  // namespace

core::recipe recipe_of(const form& f, core::launch_spec spec, std::size_t scratch_bytes) {
  spec.memory_bytes = f.bytes();
  const auto dots_bytes = core::aligned_bytes(f.dot ? spec.pieces * sizeof(double) : 0);
  return core::real_types::dispatch(f.type, [&]<class T>(T) {
    core::recipe made{.launches = {spec},
                      .enqueue =
                          [=](std::span<const core::launch> launches, const core::call& args) {
                            kernels::term_args<T> g = f.bind<T>(args);
                            g.partial_dots = static_cast<double*>(args.workspace);
                            g.blocks = static_cast<int>(launches[0].grid);
                            if (scratch_bytes > 0) g.scratch = static_cast<std::byte*>(args.workspace) + dots_bytes;
                            for (const core::launch& each : launches) each(g, args.stream);
                          },
                      .workspace_bytes = dots_bytes + scratch_bytes};
    if (!f.dot) return made;
    const double turns = static_cast<double>(spec.pieces) / kernels::term_threads;
    made.launches.push_back({.source = kernels::term_instances<T>::finish_dot(),
                             .threads = kernels::term_threads,
                             .pieces = 1,
                             .counts = {.events = {{"spectral.dot.load", turns + 16}}},
                             .dependent_launch = true});
    return made;
  });
}

bool fits_shape(const form& f, int most_points) {
  const auto within = [&](int role) { return std::span(f.arrays[role].value().stride).subspan(1); };
  for (const std::optional<form::array>& array : f.arrays) {
    if (array && !has_int_offsets(array->stride, most_points)) return false;
  }
  for (int component = 1; component < f.components; ++component) {
    for (const int role : {kernels::u_role, kernels::out_role}) {
      if (!std::ranges::equal(within(role), within(role + component))) return false;
    }
  }
  return f.count > 0 && std::max(f.n, f.q) <= most_points;
}

kernels::term_form constants_of(const form& f) {
  kernels::term_form made{static_cast<int>(f.op), f.components, f.is_trilinear ? 1 : 0, f.list ? 1 : 0, f.dot ? 1 : 0};
  for (int role = 0; role < kernels::role_count; ++role) {
    const std::optional<form::array>& array = f.arrays[role];
    if (!array) continue;
    const auto [e, k, j, i] = array->stride;
    made.present |= 1 << role;
    made.strides[role] = {static_cast<int>(k), static_cast<int>(j), static_cast<int>(i)};
  }
  return made;
}

std::vector<core::solver> solvers() {
  return {slab_solver(), mma_solver(), columns_solver(), chained_solver(as_contraction),
          core::untuned_solver<problem>{.name = "plain", .sort = kernel_sort::plain, .recipe = plain_recipe}};
}

}  // namespace warpnest::ops::spectral::terms
