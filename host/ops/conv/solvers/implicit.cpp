/// The solver that launches `conv_implicit`, which computes the direct sum on Hopper's tensor cores.
#include "cuda/conv/implicit/args.hpp"
#include "host/ops/conv/solvers.hpp"
#include "host/ops/conv/solvers/filter.hpp"

namespace warpnest::ops::conv {
namespace {

using kernels::implicit_shape;

/// The outputs of a patch.
struct implicit_parameters {
  int rows, columns;
};

constexpr int most_patch_columns = 54;

bool fits_registers(const implicit_parameters& p) {
  const implicit_shape s{p.rows, p.columns};
  return s.outputs() <= implicit_shape::most_outputs && s.pixels() <= implicit_shape::most_pixels;
}

/// Cuts the rows of y into a few equal widths. For each it takes the tallest patch, and one of half that height.
std::vector<implicit_parameters> propose_implicit(const form& f, const core::device_info& device) {
  std::vector<implicit_parameters> proposals;
  if (!device.has_wgmma() || !f.has_int_offsets()) return proposals;
  const auto evenly = [](index_t extent, index_t most) { return ceil_div(extent, ceil_div(extent, most)); };
  for (const int most : {most_patch_columns, 40, 30, 22, 14}) {
    implicit_parameters p{1, static_cast<int>(round_up<index_t>(evenly(f.sizes.columns, most), 2))};
    while (fits_registers({p.rows + 1, p.columns})) ++p.rows;
    for (const int rows : {p.rows, p.rows / 2 + 1})
      proposals.push_back({static_cast<int>(evenly(f.sizes.rows, rows)), p.columns});
  }
  return proposals;
}

index_t units_of(const form& f, const implicit_shape& s) {
  return ceil_div<index_t>(f.sizes.batch * s.patches_of_image(), 2) * s.groups();
}

bool is_legal_implicit(const form& f, const core::device_info& device, const implicit_parameters& p) {
  return device.has_wgmma() && p.columns % 2 == 0 && fits_registers(p) && f.has_int_offsets() &&
         filter_transform(f, 1, true).workspace_bytes() <= f.workspace_limit;
}

std::optional<implicit_shape> implicit_shape_of(const form& f, const core::device_info& device,
                                                const implicit_parameters& p) {
  const kernels::conv_args& g = f.sizes;
  const index_t *const x = g.x.stride, *const y = g.y.stride;
  const bool is_aligned = f.alignment == widest_access;
  const bool by_filters = has_channels_fastest(g.y);
  const bool has_pairs = by_filters ? y[1] == 1 && (y[0] | y[2] | y[3] | g.filters) % 2 == 0
                                    : y[3] == 1 && (y[0] | y[1] | y[2] | g.columns) % 2 == 0;
  implicit_shape s{p.rows,
                   p.columns,
                   static_cast<int>(g.channels),
                   static_cast<int>(g.filters),
                   static_cast<int>(g.rows),
                   static_cast<int>(g.columns),
                   g.padding,
                   by_filters ? 1 : 0,
                   is_aligned && x[1] == 1 && (x[0] | x[2] | x[3] | g.channels) % 4 == 0 ? 4 : 1,
                   is_aligned && has_pairs ? 2 : 1};
  std::copy_n(x + 1, 3, s.x_stride);
  std::copy_n(y + 1, 3, s.y_stride);
  const bool fits = s.shared_bytes() <= device.shared_bytes_per_block && units_of(f, s) <= core::max_grid / 2;
  return fits ? std::optional(s) : std::nullopt;
}

core::launch_spec implicit_launch(const form& f, const core::device_info& device, const implicit_shape& s) {
  const auto units = static_cast<double>(ceil_div<index_t>(units_of(f, s), device.sm_count));
  const bool is_scattered = has_channels_fastest(f.sizes.x) && s.x_width == 1;
  constexpr double fewest_outputs = 104;  // A step on a smaller tile takes little less time.
  const double lines = 2.0 * s.lines(), stores = lines * s.line_lanes() / warp_lanes;
  // A line that is not whole sectors has two ends that the L2 cache must merge with their neighbours.
  const int line = s.filters_fastest != 0 ? s.filters : s.patch_columns | s.columns;
  return {
      .source = core::specialisation{.header = "cuda/conv/implicit/kernel.cuh",
                                     .kernel = "conv_implicit",
                                     .type = dtype::f32,
                                     .shape = "implicit_shape",
                                     .constants = core::members_of(s),
                                     .registers = implicit_shape::registers,
                                     .uses_wgmma = true},
      .threads = implicit_shape::threads,
      .shared_bytes = s.shared_bytes(),
      .pieces = std::min<index_t>(units_of(f, s), device.sm_count),
      .counts = {.events = {{"conv.implicit.start", 1},
                            {"conv.implicit.unit", units},
                            {"conv.implicit.last_store", stores},
                            {"conv.implicit.store", units * stores},
                            {"conv.implicit.unaligned_store", line % 8 != 0 ? units * lines : 0},
                            {"conv.implicit.unaligned_line", line % 8 != 0 ? units * device.sm_count * lines : 0}}},
      .memory_bytes = f.bytes(),
      .persistent = true,
      .loop = {.step = {.unit = core::arithmetic_unit::f16_tensor,
                        .events = {{"conv.implicit.product", 1.0 * s.outputs() * kernels::split_taps::chunk_bytes / 2},
                                   {"conv.implicit.step", 1},
                                   {"conv.implicit.missing_output", std::max(0.0, fewest_outputs - s.outputs())},
                                   {"conv.implicit.large_patch", s.pixels() > 6 * warp_lanes ? 1.0 : 0},
                                   {is_scattered ? "conv.implicit.scattered_pixel" : "conv.implicit.pixel",
                                    2.0 * s.pixels()}}},
               .steps = units * s.chunks(),
               .stages = implicit_shape::stages}};
}

core::recipe implicit_recipe(const form& f, const core::device_info& device, const implicit_shape& s) {
  const filter_transform filter(f, 1, true);
  const auto units = static_cast<unsigned>(units_of(f, s));
  core::recipe made{.launches = {implicit_launch(f, device, s)},
                    .enqueue =
                        [f, filter, units](std::span<const core::launch> launches, const core::call& args) {
                          const auto* const taps = static_cast<const char*>(filter.enqueue(launches, args));
                          launches[0](
                              kernels::implicit_args{f.bind(args), taps,
                                                     reinterpret_cast<const float*>(taps + filter.scales_at()), units},
                              args.stream);
                        },
                    .workspace_bytes = filter.workspace_bytes(),
                    .alignment = 4 * std::max(s.x_width, s.y_width),
                    .aligned_operands = (s.x_width > 1 ? 1U : 0U) | (s.y_width > 1 ? 1U << (f.kept ? 1U : 2U) : 0U)};
  filter.add_to(made);
  return made;
}

}  // namespace

core::solver implicit_solver() {
  using P = implicit_parameters;
  return core::tuned_solver<problem, P, implicit_shape>{
      .name = "implicit",
      .parameters = {{"rows", &P::rows, 1, 32}, {"columns", &P::columns, 2, most_patch_columns}},
      .propose = propose_implicit,
      .is_legal = is_legal_implicit,
      .shape = implicit_shape_of,
      .recipe = implicit_recipe};
}

}  // namespace warpnest::ops::conv
