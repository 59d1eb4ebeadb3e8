#include "host/ops/field/problem.hpp"

#include <algorithm>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::field {
namespace {

form form_of(const core::specification& given, const kernels::table_symmetry& symmetry) {
  const std::vector<core::operand>& operands = given.operands;
  if (std::cmp_not_equal(given.counts[0], symmetry.components()) || given.counts[2] != given.counts[0]) {
    refuse("field: m has {} components and h has {}, but the tables are for {}", given.counts[0], given.counts[2],
           symmetry.components());
  }
  form f{given.type, {0, 1, 2}, {1, 1, 1}, symmetry, given.counts[1] > 0, {}};
  std::ranges::copy_backward(core::extents_of(operands.front().shape), f.cells.end());
  for (const core::operand& each : operands)
    std::ranges::copy_backward(core::strides_of(each.shape), f.strides.emplace_back().end());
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
  return static_cast<double>(count()) * static_cast<double>(strides.size()) * element_bytes();
}

double form::table_bytes() const {
  double entries = symmetry.by_pair != 0 ? static_cast<double>(cells[layer_axis]) : 1;
  for (int axis = 0; axis < 3; ++axis)
    entries *= static_cast<double>(entries_needed(cells[axis], symmetry.periodic[axis] != 0));
  return entries * symmetry.tables * element_bytes();
}

double form::terms() const { return std::pow(static_cast<double>(count()) * components(), 2); }

std::string form::grid_key() const { return formatted("{} {} ", core::join(cells, "x"), core::join(given_axis, "")); }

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
  refuse("field: the tables are {}, but a grid of {} needs at least {}", text(tables.extent),
         core::join(as_given_.cells, "x"), text(needed));
}

/// FFTs need so little arithmetic that memory traffic alone sets the roofline.
core::least_work problem::work() const { return {form_.array_bytes() + form_.table_bytes(), 0, form_.type}; }

std::vector<core::constant_use> problem::sample_constants(const context& ctx) const {
  return {{sample_tables(ctx, as_given_.type, as_given_.symmetry, as_given_.cells)}};
}

}  // namespace warpnest::ops::field
