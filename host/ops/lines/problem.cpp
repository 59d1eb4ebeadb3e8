#include "host/ops/lines/problem.hpp"

#include <algorithm>

#include "host/core/call_checker.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"
#include "host/ops/lines/solvers.hpp"

namespace warpnest::ops::lines {
namespace {

using core::extents_text;
using core::refuse;
using kernels::line_variable;

void check_axis(std::string_view name, int axis, const layout& state) {
  if (axis < 0 || axis >= state.rank())
    refuse("lines: ", name, " is ", axis, ", but in is ", extents_text(state), ", whose axes count from 0 to ",
           state.rank() - 1);
}

void check_sweep(const sweep_structure& sweep, std::size_t number, const layout& state,
                 std::optional<int> variable_axis) {
  check_axis(core::cat("the axis of sweep ", number), sweep.axis, state);
  if (sweep.axis == variable_axis)
    refuse("lines: sweep ", number, " runs along axis ", sweep.axis, ", which is the variables' axis");
  if (sweep.operators.length != state.extent(sweep.axis)) {
    refuse("lines: the operator of sweep ", number, " is for lines of length ", sweep.operators.length, ", but axis ",
           sweep.axis, " of in has ", state.extent(sweep.axis), " (in is ", extents_text(state), ')');
  }
}

/// The loops across the lines, merged where one continues another in both arrays and in the cycle of the variables.
core::loops merged(core::loops given, int variables) {
  if (core::count_of(given) == 0) return {{0, {}}, {1, {}}};
  std::erase_if(given, [](const core::loop& one) { return one.extent == 1; });
  std::ranges::stable_sort(given, {}, [](const core::loop& one) { return core::pace(one, kernels::line_out); });
  core::loops all;
  for (const core::loop& one : given) {
    const auto gap = [&](int array) { return core::gap_between(all.back(), one, array); };
    if (!all.empty() && gap(kernels::line_in) == 0 && gap(kernels::line_out) == 0 &&
        gap(line_variable) % variables == 0) {
      all.back().extent *= one.extent;
    } else {
      all.push_back(one);
    }
  }
  all.resize(std::max<std::size_t>(all.size(), 2), {1, {}});
  return all;
}

}  // namespace

int form::element_bytes() const { return core::size_of(type); }

double form::bytes() const { return 2.0 * static_cast<double>(lines()) * structure.length * element_bytes(); }

const operator_set& form::operators(const core::call& args) const {
  return *(*static_cast<const std::vector<line_sweep>*>(args.closure))[number].operators;
}

problem::problem(dtype type, std::vector<sweep_structure> sweeps, const layout& in, const layout& out,
                 std::optional<int> variable_axis, int alignment, std::size_t first)
    : core::problem(
          {{"in", type, in},
           {.name = "out", .type = type, .shape = out, .is_output = true, .in_place_of = in == out ? 1U : 0U}}),
      sweeps_(std::move(sweeps)),
      variable_axis_(variable_axis) {
  core::require_real("lines: in", type);
  if (sweeps_.empty()) refuse("lines: there is no sweep");
  if (std::ssize(sweeps_) > max_line_sweeps)
    throw error(errc::limit_exceeded,
                core::cat("lines: ", sweeps_.size(), " sweeps came, and the limit is ", max_line_sweeps));
  if (!core::same_extents(in, out)) refuse("lines: out is ", extents_text(out), ", but in is ", extents_text(in));
  if (variable_axis) check_axis("variable_axis", *variable_axis, in);
  core::check_operands("lines", operands_);

  for (const sweep_structure& sweep : sweeps_) {
    check_sweep(sweep, forms_.size(), in, variable_axis);
    const layout& from = forms_.empty() ? in : out;
    const bool varies = sweep.operators.operators > 1 && variable_axis;
    form f{type,
           core::checked_alignment("lines", alignment, type),
           sweep.operators,
           varies ? static_cast<int>(in.extent(*variable_axis)) : 1,
           first + forms_.size(),
           {},
           {}};
    for (int axis = 0; axis < in.rank(); ++axis) {
      const core::loop one{in.extent(axis),
                           {from.stride(axis), out.stride(axis), varies && axis == variable_axis ? 1 : 0}};
      if (axis == sweep.axis) {
        f.along = one;
      } else {
        f.across.push_back(one);
      }
    }
    f.across = merged(in.size() > 0 ? f.across : core::loops{{0, {}}}, f.variables);
    forms_.push_back(std::move(f));
  }
}

problem problem::sweep(std::size_t number) const {
  const layout& out = operands_[1].shape;
  return {operands_[0].type, {sweeps_[number]},    number == 0 ? operands_[0].shape : out, out, variable_axis_,
          alignment(),       forms_[number].number};
}

core::least_work problem::work() const {
  core::least_work all{.precision = operands_[0].type};
  for (const form& f : forms_) {
    all.bytes += f.bytes();
    all.flops += static_cast<double>(operands_[1].shape.size()) * (1 + 4.0 * (f.structure.width + f.structure.border));
  }
  return all;
}

std::shared_ptr<const void> problem::sample_constants(const context& where) const {
  auto all = std::make_shared<std::vector<line_sweep>>();
  for (std::size_t i = 0; i < forms_.size(); ++i)
    all->emplace_back(sample_operators(where, forms_[i].type, forms_[i].structure, forms_[i].variables),
                      sweeps_[i].axis);
  return all;
}

std::vector<std::shared_ptr<const void>> problem::constants_of(const core::call& args) const {
  std::vector<std::shared_ptr<const void>> all;
  for (const form& f : forms_) all.push_back(f.operators(args).shared_from_this());
  return all;
}

const core::operation& operation() {
  static const core::operation op{
      "lines",
      parse,
      {registers_solver(), tiles_solver(), clusters_solver(), dense_solver(), sweeps_solver(), plain_solver()}};
  return op;
}

}  // namespace warpnest::ops::lines
