/// The descriptors of the spectral operators, and their problem line.
#include <algorithm>

#include "host/arrays/geometry.hpp"
#include "host/ops/spectral/solvers.hpp"
#include "host/ops/spectral/terms/problem.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::spectral {
namespace {

using core::extents_of;
using kernels::factor_count;

bool is_factor(spectral_op op, std::size_t operand) {
  return op == spectral_op::laplacian && operand >= 2 && operand < 2 + factor_count;
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  const auto which = static_cast<spectral_op>(std::ranges::find(op_names, op.variant) - op_names.begin());
  if (auto term = terms::from_extended_line(which, line)) return term;
  using keys = std::vector<std::string_view>;
  const bool interpolates = op.variant == "interpolate";
  core::line_reader reader(op, line,
                           interpolates                ? keys{"n", "elements", "dim", "q"}
                           : op.variant == "laplacian" ? keys{"n", "elements", "dim", "mass", "factors", "g_strides"}
                                                       : keys{"n", "elements", "dim"});
  const index_t n = line.count("n"), q = interpolates ? line.count("q") : n, elements = line.count("elements");
  reader.add({row_major(q, n)});
  for (const core::operand_spec& field : std::span(op.operands).subspan(1)) {
    const index_t points = field.name == "u" ? n : q;
    const std::vector extents{elements, points, points, points};
    const layout usual = field.name == "g" ? factors_in(line, extents) : row_major(extents);
    reader.add(std::vector(field.name != "mass" || line.flag("mass") ? field.most : 0, usual));
  }
  return std::make_shared<const problem>(reader.specify());
}

/// Every output has the elements of `u`, and a point along each axis for each row of the matrix.
layout field_layout(const detail::request& inputs) {
  const layout &matrix = *inputs.operands.views[0].shape, &u = *inputs.operands.views[1].shape;
  std::vector<index_t> extents = extents_of(u);
  if (inputs.op.variant == "interpolate" && matrix.rank() == 2 && u.rank() == 4)
    std::fill(extents.begin() + 1, extents.end(), matrix.extent(0));
  return row_major(extents);
}

core::operation describe(spectral_op op) {
  // Only fields that are contiguous along i gain from alignment, and interleaved factors would always spoil it.
  const auto field = [](std::string_view name, core::role access = core::role::in) {
    return core::operand_spec{.name = name,
                              .access = access,
                              .alignment = core::alignment_rule::if_last_axis_is_contiguous,
                              .packed_for = access == core::role::out ? field_layout : nullptr};
  };
  const core::operand_spec matrix{.name = op == spectral_op::interpolate ? "matrix" : "d",
                                  .alignment = core::alignment_rule::ignored};
  core::operand_spec u = field("u"), g = field("g"), mass = field("mass"), out = field("out", core::role::out);
  g.members = {"rr", "rs", "rt", "ss", "st", "tt"};
  g.least = g.most = factor_count;
  mass.least = 0;
  const std::array<std::vector<core::operand_spec>, 4> operands{
      {{matrix, u, field("v"), field("w"), out},
       {matrix, u, field("ur", core::role::out), field("us", core::role::out), field("ut", core::role::out)},
       {matrix, u, g, mass, out},
       {matrix, u, out}}};
  const auto number = static_cast<std::size_t>(op);
  return {.name = "spectral",
          .variant = op_names[number],
          .title = formatted("spectral {}", op_names[number]),
          .types = core::real_types::all(),
          .operands = operands[number],
          .factors = std::vector(op == spectral_op::laplacian ? 1 : 0, core::factor_spec{"mass_factor", 1}),
          .from_call = core::construct<problem>,
          .from_line = from_line,
          .solvers = {slab_solver(), mma_solver(), pencils_solver(), chained_solver(), sweeps_solver(), cubes_solver(),
                      plain_solver()},
          .run_time_size = core::batch_count<4>};
}

}  // namespace

layout usual_layout(bool is_factor, const std::vector<index_t>& extents, bool interleaved) {
  const layout packed = row_major(extents);
  if (!is_factor) return packed;
  std::vector<index_t> stride;
  for (int axis = 0; axis < 4; ++axis)
    stride.push_back(core::checked_product(packed.stride(axis), axis == 0 || interleaved ? factor_count : 1));
  return {extents, stride};
}

layout factors_in(const core::problem_line& line, const std::vector<index_t>& extents) {
  if (line.has("factors") && line.has("g_strides"))
    refuse("spectral: factors and g_strides each give that layout, so give one");
  if (line.has("g_strides")) return line.strided("g_strides", extents);
  return usual_layout(true, extents, line.choice_or_first("factors", {"planar", "interleaved"}) == 1);
}

core::problem_key problem::key() const {
  const form& f = form_;
  const auto is_usual = [&](std::size_t i, bool interleaved) {
    return operands()[i].shape == usual_layout(is_factor(f.op, i), extents_of(operands()[i].shape), interleaved);
  };
  const bool factors_alike =
      is_factor(f.op, 2) && std::count(&f.fields[1], &f.fields[1] + factor_count, f.fields[1]) == factor_count;
  std::string tail = f.mass ? " mass=1" : "";
  for (std::size_t i = 1; i < operands().size(); ++i) {
    const bool for_all_six = factors_alike && is_factor(f.op, i);
    if (is_usual(i, false) || (for_all_six && i > 2)) continue;
    tail += for_all_six && is_usual(i, true)
                ? " factors=interleaved"
                : formatted(" {}_strides={}", for_all_six ? "g" : operands()[i].name, core::join(f.fields[i - 1], ","));
  }
  tail += core::alignment_word(f.alignment);
  const std::string sizes =
      formatted("{} n={}{}", head(), f.n, f.op == spectral_op::interpolate ? formatted(" q={}", f.q) : "");
  const std::string matrix =
      is_usual(0, false) ? "" : formatted(" {}_strides={}", operands()[0].name, core::join(f.matrix, ","));
  // The best launch is sensitive to the number of elements until they fill the GPU many times over.
  const double points = static_cast<double>(f.elements) * f.n * f.n * f.n;
  return {formatted("{} elements={}{}{}", sizes, f.elements, matrix, tail),
          sizes + tail,
          {2 * core::octaves(static_cast<index_t>(std::min(points, 0x1p23)))}};
}

}  // namespace warpnest::ops::spectral

const warpnest::core::operation& warpnest::detail::spectral_operation(spectral_op op) {
  using ops::spectral::describe;
  static const std::array all{describe(spectral_op::sum), describe(spectral_op::gradient),
                              describe(spectral_op::laplacian), describe(spectral_op::interpolate)};
  return all.at(static_cast<std::size_t>(op));
}
