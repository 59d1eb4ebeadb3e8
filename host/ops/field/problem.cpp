#include "host/ops/field/problem.hpp"

#include <algorithm>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::field {
namespace {

/// The rank of (sample, layer, row, column).
constexpr int batch_rank = 4;

/// The last four of a layout's extents or strides, with `absent` for the axes that it lacks.
std::array<index_t, batch_rank> along_all_axes(const std::vector<index_t>& given, index_t absent) {
  std::array all{absent, absent, absent, absent};
  std::ranges::copy_backward(given, all.end());
  return all;
}

/// A scale has the extents of m, or those of one of its samples if they all share it.
void check_scale(const layout& scale, const core::operand& m) {
  if (core::same_extents(scale, m.shape)) return;
  const bool may_be_shared = m.shape.rank() == batch_rank;
  if (may_be_shared && scale.rank() < batch_rank &&
      along_all_axes(core::extents_of(scale), 1) ==
          std::array<index_t, batch_rank>{1, m.shape.extent(1), m.shape.extent(2), m.shape.extent(3)}) {
    return;
  }
  refuse("field: scale is {}, but {} is {}{}", core::extents_text(scale), m.name, core::extents_text(m.shape),
         may_be_shared ? "; it must have those extents, or the last three if the samples share it" : "");
}

form form_of(const core::specification& given, const kernels::table_symmetry& symmetry) {
  const std::vector<core::operand>& operands = given.operands;
  if (std::cmp_not_equal(given.counts[0], symmetry.components()) || given.counts[2] != given.counts[0]) {
    refuse("field: m has {} components and h has {}, but the tables are for {}", given.counts[0], given.counts[2],
           symmetry.components());
  }
  const auto [samples, layers, rows, columns] = along_all_axes(core::extents_of(operands.front().shape), 1);
  form f{given.type, {0, 1, 2}, {layers, rows, columns}, symmetry, given.counts[1] > 0, {}, samples, {}};
  if (f.scaled) check_scale(operands[given.counts[0]].shape, operands.front());
  for (const core::operand& each : operands) {
    const auto [sample, layer, row, column] = along_all_axes(core::strides_of(each.shape), 0);
    f.strides.push_back({layer, row, column});
    f.sample_stride.push_back(sample);
  }
  return f;
}

form canonical_form(const form& given) {
  form f = given;
  if (f.cells[layer_axis] == 1) f.symmetry.by_pair = 0;
  std::ranges::stable_sort(std::span(f.given_axis).subspan(f.symmetry.by_pair), {}, [&](int axis) {
    return std::pair(given.cells[axis] > 1, -std::abs(given.strides.back()[axis]));
  });
  for (int axis = 0; axis < 3; ++axis) {
    const int from = f.given_axis[axis];
    f.cells[axis] = given.cells[from];
    f.symmetry.odd[axis] = given.symmetry.odd[from];
    f.symmetry.periodic[axis] = given.symmetry.periodic[from];
    for (std::size_t i = 0; i < f.strides.size(); ++i) f.strides[i][axis] = given.strides[i][from];
  }
  return f;
}

}  // namespace

double form::array_bytes() const {
  double grids = 0;
  for (const index_t stride : sample_stride) grids += stride != 0 ? static_cast<double>(samples) : 1;
  return static_cast<double>(count()) * grids * element_bytes();
}

double form::table_bytes() const {
  double entries = symmetry.by_pair != 0 ? static_cast<double>(cells[layer_axis]) : 1;
  for (int axis = 0; axis < 3; ++axis)
    entries *= static_cast<double>(entries_needed(cells[axis], symmetry.periodic[axis] != 0));
  return entries * symmetry.tables * element_bytes();
}

std::string form::grid_key() const { return formatted("{} {} ", core::join(cells, "x"), core::join(given_axis, "")); }

form form::one_sample() const {
  form one = *this;
  one.samples = std::min<index_t>(samples, 1);
  return one;
}

core::call form::sample_of(core::call args, index_t sample) const {
  for (std::size_t i = 0; i < sample_stride.size(); ++i)
    args.data[i] = static_cast<std::byte*>(args.data[i]) + sample * sample_stride[i] * element_bytes();
  return args;
}

kernels::sample_strides form::sample_strides() const {
  kernels::sample_strides of{.scale = scaled ? sample_stride[components()] : 0};
  std::ranges::copy(std::span(sample_stride).first(components()), of.m);
  std::ranges::copy(std::span(sample_stride).last(components()), of.h);
  return of;
}

kernels::padded_samples form::padded_samples(index_t stride) const {
  return {samples, stride, sample_strides(), kernels::divisor::of(cells[layer_axis])};
}

problem::problem(core::specification given, const kernels::table_symmetry& symmetry)
    : problem_with(std::move(given),
                   [&](const core::specification& s) { return canonical_form(form_of(s, symmetry)); }),
      as_given_(form_of(given_, symmetry)) {}

void problem::check_reach(const table_set& tables) const {
  table_set::extents needed{tables.symmetry.by_pair != 0 ? as_given_.cells[layer_axis] : 1};
  for (int axis = 0; axis < 3; ++axis)
    needed[1 + axis] = entries_needed(as_given_.cells[axis], tables.symmetry.periodic[axis] != 0);
  if (as_given_.count() == 0 || std::ranges::equal(needed, tables.extent, std::less_equal())) return;
  const auto text = [&](const table_set::extents& sizes) {
    return core::join(std::span(sizes).subspan(1 - tables.symmetry.by_pair), "x");
  };
  const bool may_mean_samples = operands().front().shape.rank() == 3 && tables.extent[1] == 1 && needed[1] > 1;
  refuse("field: the tables are {}, but a grid of {} needs at least {}{}", text(tables.extent),
         core::join(as_given_.cells, "x"), text(needed),
         may_mean_samples ? "; a batch has four axes, (sample, layer, row, column), even with one layer" : "");
}

/// FFTs need so little arithmetic that memory traffic alone sets the roofline.
core::least_work problem::work() const { return {form_.array_bytes() + form_.table_bytes(), 0, form_.type}; }

std::vector<core::constant_use> problem::sample_constants(const context& ctx) const {
  return {{sample_tables(ctx, as_given_.type, as_given_.symmetry, as_given_.cells)}};
}

}  // namespace warpnest::ops::field
