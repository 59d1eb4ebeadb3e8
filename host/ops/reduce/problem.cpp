#include "host/ops/reduce/problem.hpp"

#include <algorithm>

#include "host/arrays/geometry.hpp"
#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {
namespace {

using core::extents_text;

core::loop loop_over(const form& f, const core::specification& given, int axis) {
  core::loop one{given.operands[0].shape.extent(axis), {}};
  for (int i = 0; i < f.inputs(); ++i) one.stride[1 + i] = given.operands[i].shape.stride(axis);
  return one;
}

/// Checks the output's extents against the loops that are not reduced, fastest first, and gives them its strides.
void attach_output(core::loops& kept, const core::specification& given) {
  const layout& out = given.operands.back().shape;
  core::loops actual;
  for (int axis = out.rank() - 1; axis >= 0; --axis) {
    if (out.extent(axis) != 1) actual.push_back({out.extent(axis), {out.stride(axis)}});
  }
  std::vector<index_t> expected;
  for (const core::loop& one : kept) expected.insert(expected.begin(), one.extent);
  std::erase_if(kept, [](const core::loop& one) { return one.extent == 1; });
  if (!std::ranges::equal(kept, actual, {}, &core::loop::extent, &core::loop::extent)) {
    refuse("{}: out is {}, but the result is {} (x is {})", given.op->title, extents_text(out),
           extents_text(row_major(expected)), extents_text(given.operands[0].shape));
  }
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i].stride[0] = actual[i].stride[0];
}

void set_axis_loops(form& f, const core::specification& given) {
  const layout& x = given.operands[0].shape;
  const index_t axes =
      given.options[0].value == detail::option::unset ? (index_t{1} << x.rank()) - 1 : given.options[0].value;
  if (axes >> x.rank() != 0) {
    refuse("{}: there is no axis {} in x, which is {} and has rank {}", given.op->title,
           x.rank() + std::countr_zero(static_cast<std::size_t>(axes >> x.rank())), extents_text(x), x.rank());
  }
  index_t index_stride = gives_index(f.op) ? 1 : 0;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    core::loop one = loop_over(f, given, axis);
    if ((axes >> axis & 1) != 0) {
      one.stride[0] = std::exchange(index_stride, core::checked_product(index_stride, one.extent));
      f.inner.push_back(one);
    } else {
      f.outer.push_back(one);
    }
  }
  attach_output(f.outer, given);
  if (gives_index(f.op) && f.length() == 0) {
    refuse("{}: x is {}, so there is no element to give the index of", given.op->title,
           extents_text(given.operands[0].shape));
  }
  f.outer = core::simplified(f.outer, 1);
  f.inner = core::simplified(f.inner, 1);
}

void set_segment_loops(form& f, const core::specification& given) {
  const std::string_view name = given.op->title;
  const core::operand& bounds = given.operands[f.inputs()];
  const layout& offsets = bounds.shape;
  const layout& x = given.operands[0].shape;
  if (x.rank() != 1 || given.options[0].value != detail::option::unset)
    refuse("{}: segments need an input of one axis and no `axes`, but x is {}", name, extents_text(x));
  if (offsets.size() == 0) refuse("{}: the offsets are empty, but must have one more than there are segments", name);
  core::checked_sum(x.size(), offsets.size());
  core::loops segments{{offsets.size() - 1, {}}};
  attach_output(segments, given);
  f.outer = segments.empty() ? core::loops{{1, {1}}} : segments;
  f.inner = {loop_over(f, given, 0)};
  f.inner.front().stride[0] = gives_index(f.op) ? 1 : 0;
  f.segments = {bounds.type, offsets.stride(0)};
}

form form_of(const core::specification& given) {
  form f{.op = static_cast<reduce_op>(std::ranges::find(op_names, given.op->variant) - op_names.begin()),
         .type = given.type,
         .alignment = given.alignment,
         .out_type = given.operands.back().type};
  if (core::is_complex(f.type) && family_of(f.op) == kernels::reduce_family::sum)
    f.conjugated = (given.conjugated() & ((1U << f.inputs()) - 1)) ^ (conjugates_first(f.op) ? 1U : 0U);
  f.reproducible = given.options[1].value != 0 && core::is_inexact(f.type) &&
                   (family_of(f.op) == kernels::reduce_family::sum || family_of(f.op) == kernels::reduce_family::norm);
  (given.counts[1] > 0 ? set_segment_loops : set_axis_loops)(f, given);
  return f;
}

}  // namespace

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
  return core::number_types::dispatch(type, [&]<class T>(T) {
    if constexpr (kernels::is_narrow<T>) {
      return kernels::narrow_reduce_instances(family_of(op), inputs(), reproducible);
    } else if constexpr (kernels::is_complex<T>) {
      return kernels::complex_reduce_instances<kernels::part_of<T>>::of(family_of(op), inputs(), reproducible);
    } else {
      return kernels::reduce_instances<T>::of(family_of(op), inputs(), reproducible);
    }
  });
}

kernels::converted_inputs form::bind_inputs(const core::call& args) const {
  kernels::converted_inputs bound{{}, conjugated, type == dtype::bf16 ? 1 : 0};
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

problem::problem(core::specification given, bool scaled) : problem_with(std::move(given), form_of) {
  form_.scaled = scaled;
  core::operand& out = given_.operands.back();
  // With one term for each result, the work is element by element.
  for (int input = 0; input < form_.inputs() && form_.inner.empty() && out.type == type(); ++input) {
    const auto moves_with_output = [input](const core::loop& one) { return one.stride[1 + input] == one.stride[0]; };
    if (std::ranges::all_of(form_.outer, moves_with_output)) out.in_place_of |= 1U << input;
  }
}

core::least_work problem::work() const {
  const double terms = static_cast<double>(form_.length()) * static_cast<double>(form_.segments ? 1 : form_.results());
  return {form_.bytes(), terms * form_.inputs() * core::parts_in(form_.type), form_.type, true};
}

}  // namespace warpnest::ops::reduce
