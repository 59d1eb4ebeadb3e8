#include "host/ops/field/problem.hpp"

#include <algorithm>

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

using core::cat;
using core::extents_text;
using core::refuse;

std::vector<core::operand> operands_of(dtype type, int components, const field_problem& given) {
  core::require_real("field: m", type);
  if (std::ssize(given.m) != components || std::ssize(given.h) != components) {
    refuse("field: m has ", given.m.size(), " components and h has ", given.h.size(), ", but the tables are for ",
           components);
  }
  std::vector<core::operand> all;
  for (int q = 0; q < components; ++q) all.push_back({cat("m[", q, ']'), type, given.m[q]});
  if (given.scale) all.push_back({"scale", type, *given.scale});
  for (int p = 0; p < components; ++p) all.push_back({cat("h[", p, ']'), type, given.h[p], true});
  const layout& grid = all.front().shape;
  if (grid.rank() != 2 && grid.rank() != 3)
    refuse("field: m[0] has rank ", grid.rank(), ", but must be (layer, row, column) or (row, column)");
  for (const core::operand& each : all) {
    if (!core::same_extents(each.shape, grid))
      refuse("field: ", each.name, " is ", extents_text(each.shape), ", but m[0] is ", extents_text(grid));
  }
  core::check_operands("field", all);
  return all;
}

form form_of(const std::vector<core::operand>& operands, const kernels::table_symmetry& symmetry, bool scaled) {
  form f{operands.front().type, {0, 1, 2}, {1, 1, 1}, symmetry, scaled, {}};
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

std::string form::grid_key() const { return cat(core::join(cells, "x"), ' ', core::join(given_axis, ""), ' '); }

problem::problem(dtype type, const kernels::table_symmetry& symmetry, const field_problem& layouts)
    : core::problem(operands_of(type, symmetry.components(), layouts)),
      given_(form_of(operands_, symmetry, layouts.scale.has_value())),
      form_(canonical_form(given_)) {}

void problem::check_reach(const table_set& tables) const {
  table_set::extents needed{tables.symmetry.by_pair != 0 ? given_.cells[layer_axis] : 1};
  for (int axis = 0; axis < 3; ++axis)
    needed[1 + axis] = entries_needed(given_.cells[axis], tables.symmetry.periodic[axis] != 0);
  if (given_.count() == 0 || std::ranges::equal(needed, tables.extent, std::less_equal())) return;
  const auto text = [&](const table_set::extents& sizes) {
    return core::join(std::span(sizes).subspan(1 - tables.symmetry.by_pair), "x");
  };
  refuse("field: the tables are ", text(tables.extent), ", but a grid of ", core::join(given_.cells, "x"),
         " needs at least ", text(needed));
}

/// Transforms need so little arithmetic that memory alone sets the floor.
core::least_work problem::work() const { return {form_.array_bytes() + form_.table_bytes(), 0, form_.type}; }

std::shared_ptr<const void> problem::sample_constants(const context& where) const {
  return sample_tables(where, given_.type, given_.symmetry, given_.cells);
}

const core::operation& operation() {
  static const core::operation op{
      "field", parse, {tiled_solver(), fused_solver(), cufft_solver(), block_solver(), plain_solver()}};
  return op;
}

}  // namespace warpnest::ops::field
