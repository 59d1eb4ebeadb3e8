#include "host/ops/lines/problem.hpp"

#include <algorithm>

#include "host/arrays/geometry.hpp"

namespace warpnest::ops::lines {
namespace {

using core::extents_text;
using kernels::line_variable;

void check_axis(std::string_view name, int axis, const layout& state) {
  if (axis < 0 || axis >= state.rank())
    refuse("lines: {} is {}, but in is {}, whose axes count from 0 to {}", name, axis, extents_text(state),
           state.rank() - 1);
}

void check_sweep(const sweep_structure& sweep, std::size_t number, const layout& state,
                 std::optional<int> variable_axis) {
  check_axis(formatted("the axis of sweep {}", number), sweep.axis, state);
  if (sweep.axis == variable_axis)
    refuse("lines: sweep {} runs along axis {}, which is the variables' axis", number, sweep.axis);
  if (sweep.operators.length != state.extent(sweep.axis)) {
    refuse("lines: the operator of sweep {} is for lines of length {}, but axis {} of in has {} (in is {})", number,
           sweep.operators.length, sweep.axis, state.extent(sweep.axis), extents_text(state));
  }
}

/// The loops across the lines, merged where that preserves the strides of both arrays and each line's variable.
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

double form::bytes() const { return 2.0 * static_cast<double>(lines()) * structure.length * element_bytes(); }

problem::problem(core::specification given, std::vector<sweep_structure> sweeps, std::size_t first)
    : core::problem(std::move(given)), sweeps_(std::move(sweeps)) {
  const layout &in = operands()[0].shape, &out = operands()[1].shape;
  if (option(0) != detail::option::unset) variable_axis_ = static_cast<int>(option(0));
  const std::optional<int> variable_axis = variable_axis_;
  if (sweeps_.empty()) refuse("lines: there is no sweep");
  if (std::ssize(sweeps_) > max_line_sweeps)
    core::throw_error(errc::limit_exceeded, "lines: {} sweeps came, and the limit is {}", sweeps_.size(),
                      max_line_sweeps);
  if (variable_axis) check_axis("variable_axis", *variable_axis, in);

  for (const sweep_structure& sweep : sweeps_) {
    check_sweep(sweep, forms_.size(), in, variable_axis);
    const layout& from = forms_.empty() ? in : out;
    const bool varies = sweep.operators.operators > 1 && variable_axis;
    form f{type(),
           alignment(),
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
  core::specification part = given_;
  if (number > 0) part.operands[0].shape = part.operands[1].shape;
  return {std::move(part), {sweeps_[number]}, forms_[number].number};
}

core::least_work problem::work() const {
  core::least_work all{.precision = type()};
  for (const form& f : forms_) {
    all.bytes += f.bytes();
    all.flops += static_cast<double>(operands()[1].shape.size()) * (1 + 4.0 * (f.structure.width + f.structure.border));
  }
  return all;
}

std::vector<core::constant_use> problem::sample_constants(const context& ctx) const {
  std::vector<core::constant_use> all;
  for (const form& f : forms_)
    all.push_back({sample_operators(ctx, f.type, f.structure, f.variables), sweeps_[all.size()].axis});
  return all;
}

}  // namespace warpnest::ops::lines
