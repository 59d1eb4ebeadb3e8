#include "host/ops/reduce/problem.hpp"

#include <algorithm>

#include "host/core/call_checker.hpp"
#include "host/core/text.hpp"
#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {
namespace {

using core::extents_text;
using core::refuse;

constexpr std::array input_names{"x", "y", "w"};

void check_inputs(dtype type, const reduce_problem& given) {
  if (static_cast<std::size_t>(given.op) >= op_names().size())
    refuse("reduce: there is no reduction ", static_cast<int>(given.op));
  const std::string_view name = name_of(given.op);
  if (std::ssize(given.inputs) != input_count(given.op)) {
    refuse(name, ": ", given.inputs.size(), " inputs came, but it takes ", input_count(given.op));
  }
  if (given.op == reduce_op::norm2) core::require_real("norm2: x", type);
  const layout& x = given.inputs.front();
  for (std::size_t i = 1; i < given.inputs.size(); ++i) {
    if (!core::same_extents(x, given.inputs[i])) {
      refuse(name, ": ", input_names[i], " is ", extents_text(given.inputs[i]), ", but x is ", extents_text(x));
    }
  }
  for (int axis = x.rank(); axis < max_rank && !given.axes.is_all(); ++axis) {
    if (given.axes.contains(axis)) {
      refuse(name, ": there is no axis ", axis, " in x, which is ", extents_text(x), " and has rank ", x.rank());
    }
  }
}

core::loop loop_over(const reduce_problem& given, int axis) {
  core::loop one{given.inputs.front().extent(axis), {}};
  for (std::size_t i = 0; i < given.inputs.size(); ++i) one.stride[1 + i] = given.inputs[i].stride(axis);
  return one;
}

/// Gives the loops that are left, the fastest axis first, the strides of the output.
void attach_output(core::loops& kept, const reduce_problem& given) {
  core::loops actual;
  for (int axis = given.out.rank() - 1; axis >= 0; --axis) {
    if (given.out.extent(axis) != 1) actual.push_back({given.out.extent(axis), {given.out.stride(axis)}});
  }
  std::vector<index_t> expected;
  for (const core::loop& one : kept) expected.insert(expected.begin(), one.extent);
  std::erase_if(kept, [](const core::loop& one) { return one.extent == 1; });
  if (!std::ranges::equal(kept, actual, {}, &core::loop::extent, &core::loop::extent)) {
    refuse(name_of(given.op), ": out is ", extents_text(given.out), ", but the result is ",
           extents_text(row_major(expected)), " (x is ", extents_text(given.inputs.front()), ')');
  }
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i].stride[0] = actual[i].stride[0];
}

void set_axis_loops(form& f, const reduce_problem& given) {
  index_t index_stride = gives_index(f.op) ? 1 : 0;
  for (int axis = given.inputs.front().rank() - 1; axis >= 0; --axis) {
    core::loop one = loop_over(given, axis);
    if (given.axes.contains(axis)) {
      one.stride[0] = std::exchange(index_stride, core::checked_product(index_stride, one.extent));
      f.inner.push_back(one);
    } else {
      f.outer.push_back(one);
    }
  }
  attach_output(f.outer, given);
  if (gives_index(f.op) && f.length() == 0) {
    refuse(name_of(f.op), ": x is ", extents_text(given.inputs.front()),
           ", so there is no element to give the index of");
  }
  f.outer = core::simplified(f.outer, 1);
  f.inner = core::simplified(f.inner, 1);
}

void set_segment_loops(form& f, const reduce_problem& given, const layout& offsets) {
  const std::string_view name = name_of(f.op);
  const layout& x = given.inputs.front();
  if (x.rank() != 1 || !given.axes.is_all())
    refuse(name, ": segments need an input of one axis and no `axes`, but x is ", extents_text(x));
  if (offsets.rank() != 1 || offsets.size() == 0 ||
      (given.offset_type != dtype::i32 && given.offset_type != dtype::i64)) {
    refuse(name, ": the offsets are ", extents_text(offsets), " of ", core::name_of(given.offset_type),
           ", but must be a list of integers with one more than there are segments");
  }
  core::checked_sum(x.size(), offsets.size());
  core::loops segments{{offsets.size() - 1, {}}};
  attach_output(segments, given);
  f.outer = segments.empty() ? core::loops{{1, {1}}} : segments;
  f.inner = {loop_over(given, 0)};
  f.inner.front().stride[0] = gives_index(f.op) ? 1 : 0;
  f.segments = {given.offset_type, offsets.stride(0)};
}

}  // namespace

const std::vector<std::string_view>& op_names() {
  static const std::vector<std::string_view> names{"sum", "dot",     "weighted_dot", "norm2", "min",
                                                   "max", "max_abs", "argmin",       "argmax"};
  return names;
}

kernels::reduce_family family_of(reduce_op op) {
  using enum kernels::reduce_family;
  if (op == reduce_op::norm2) return norm;
  if (gives_index(op)) return arg_extremum;
  return op == reduce_op::min || op == reduce_op::max || op == reduce_op::max_abs ? extremum : sum;
}

kernels::extremum_mode mode_of(reduce_op op) {
  return {op == reduce_op::min || op == reduce_op::argmin ? 1 : 0, op == reduce_op::max_abs ? 1 : 0};
}

bool form::along_fast() const {
  return outer.empty() || (!inner.empty() && core::pace(inner.front(), 1) <= core::pace(outer.front(), 1));
}

double form::bytes() const {
  // The caller's own terms may read anything; two doubles each is a guess.
  if (custom) return 16.0 * static_cast<double>(length()) * static_cast<double>(results());
  double elements = 0;
  for (int i = 1; i <= inputs(); ++i) elements += core::distinct_elements(inner, i) * core::distinct_elements(outer, i);
  return elements * element_bytes() +
         static_cast<double>(results()) * (result_bytes() + (segments ? core::size_of(segments->type) : 0));
}

kernels::reducer_kernels form::code() const {
  if (custom)
    return {.brief = custom->brief,
            .strided = custom->strided,
            .finish = custom->finish,
            .partial_bytes = custom->partial_bytes};
  return core::with_type(
      type, [&]<class T>(T) { return kernels::reduce_instances<T>::of(family_of(op), inputs(), reproducible); });
}

kernels::reduce_inputs form::bind_inputs(const core::call& args) const {
  kernels::reduce_inputs bound{};
  std::copy_n(args.data.begin(), inputs(), bound.data);
  return bound;
}

kernels::segment_geometry form::bind_segments(const core::call& args) const {
  if (!segments) return {};
  const auto& stride = inner.front().stride;
  return {.bounds = args.data[inputs()],
          .bounds_stride = segments->stride,
          .wide_bounds = segments->type == dtype::i64 ? 1 : 0,
          .segments = outer.front().extent,
          .length = inner.front().extent,
          .stride = {{outer.front().stride[0], stride[1], stride[2], stride[3]}},
          .out = args.data[out_operand()]};
}

problem::problem(dtype type, const reduce_problem& given, bool scaled)
    : form_{.op = given.op, .type = type, .scaled = scaled} {
  check_inputs(type, given);
  const kernels::reduce_family family = family_of(given.op);
  form_.reproducible = given.reproducible && core::is_real(type) &&
                       (family == kernels::reduce_family::sum || family == kernels::reduce_family::norm);
  form_.alignment = core::checked_alignment(name_of(given.op), given.alignment, type);
  for (std::size_t i = 0; i < given.inputs.size(); ++i) operands_.push_back({input_names[i], type, given.inputs[i]});
  if (given.segments) {
    operands_.push_back({"offsets", given.offset_type, *given.segments});
    set_segment_loops(form_, given, *given.segments);
  } else {
    set_axis_loops(form_, given);
  }
  operands_.push_back({"out", gives_index(given.op) ? dtype::i64 : type, given.out, true});
  // With one term for each result, the work is element by element.
  for (int input = 0; input < form_.inputs() && form_.inner.empty() && operands_.back().type == type; ++input) {
    const auto moves_with_output = [input](const core::loop& one) { return one.stride[1 + input] == one.stride[0]; };
    if (std::ranges::all_of(form_.outer, moves_with_output)) operands_.back().in_place_of |= 1U << input;
  }
  core::check_operands(name_of(given.op), operands_);
}

core::least_work problem::work() const {
  const double terms = static_cast<double>(form_.length()) * static_cast<double>(form_.segments ? 1 : form_.results());
  return {form_.bytes(), terms * form_.inputs(), form_.type, true};
}

const core::operation& operation() {
  static const core::operation op{"reduce",
                                  parse,
                                  {along_solver(), across_solver(), brief_solver(), pairs_solver(), strided_solver(),
                                   segments_solver(), plain_solver()}};
  return op;
}

}  // namespace warpnest::ops::reduce
