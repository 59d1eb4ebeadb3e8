/// Reductions, fill and axpby.
#include "bindings/c/boundary.hpp"
#include "host/ops/reduce/subscripts.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

namespace {

reduce_op op_of(int op) { return enumerator<reduce_op>(op, WN_ARGMAX + 1, "reduce: op"); }

dtype result_type(int op, const wn_view& x) { return op >= WN_ARGMIN ? dtype::i64 : type_of(x.type); }

std::span<const wn_view> inputs_of(const wn_view* first, int count) {
  if (count < 1 || count > 3) core::refuse("reduce: ", count, " inputs came, but a reduction takes from 1 to 3");
  return list_of(first, count, "inputs");
}

axis_set axes_of(int bits) {
  std::vector<int> axes;
  for (int axis = 0; axis < 32; ++axis) {
    if ((static_cast<unsigned>(bits) >> axis & 1U) != 0) axes.push_back(axis);
  }
  return bits == 0 ? axis_set() : axis_set(axes);
}

segment_offsets segments_of(const wn_view& given) {
  if (!is_given(given)) return {};
  if (given.type == WN_I32) return typed<const std::int32_t>("reduce", given);
  return typed<const std::int64_t>("reduce", given);
}

void reduce_entry(const request& call, int op, const wn_view* first, int count, const wn_view& out) {
  const std::span inputs = inputs_of(first, count);
  const signature takes{"reduce", type_of(first->type), scaling::none, &wn_options::segments};
  const erased_views all(inputs);
  const detail::any_options run = run_options_of(takes, call.options);
  const reduce_options options{axes_of(call.options.axis_mask), segments_of(call.options.segments),
                               call.options.reproducible != 0, run.stream, run.workspace};
  const layout shape = layout_of(out);
  if (!call.plans())
    return detail::reduce(call.where, op_of(op), all.views.data(), all.views.size(),
                          {out.data, type_of(out.type), shape}, options);

  reduce_problem problem{op_of(op), all.layouts, shape, options.axes};
  for (const wn_view& each : inputs) require_type("reduce", each, takes.type);
  require_type("reduce", out, result_type(op, *first));
  if (const auto offsets = options.segments.erased()) {
    problem.segments = *offsets->shape;
    problem.offset_type = offsets->type;
  }
  problem.reproducible = options.reproducible;
  problem.alignment = all.alignment();
  call.deliver(detail::plan_reduce(call.where, takes.type, problem, call.planning()), takes);
}

void reduce_and_wait_entry(const request& call, int op, const wn_view* first, int count, void* result) {
  const wn_view& x = inputs_of(first, count).front();
  if (result == nullptr) core::refuse("reduce: result is a null pointer");
  if (call.options.axis_mask != 0 || is_given(call.options.segments))
    core::refuse("reduce: the form that waits reduces whole views, and takes neither axes nor segments");
  const dtype type = result_type(op, x);
  std::int64_t value = 0;  // The reference writes here directly, and the caller's place may lie in an input.
  detail::wait_for_result(call.where, static_cast<cudaStream_t>(call.options.stream), &value, core::size_of(type),
                          [&](void* out) { reduce_entry(call, op, first, count, {out, c_type_of(type)}); });
  std::memcpy(result, &value, core::size_of(type));
}

/// Fortran's maxloc or minloc. With axes to reduce, `out` is as for argmax. Without, it has an element for each axis.
void locate_entry(const request& call, int op, const wn_view& x, const wn_view& out) {
  const view<std::int64_t> places = typed<std::int64_t>("reduce", out);
  const layout shape = layout_of(x);
  const bool is_whole = call.options.axis_mask == 0 && !is_given(call.options.segments);
  if (is_whole && (out.rank > 1 || places.layout().size() != x.rank || x.rank == 0)) {
    core::refuse("reduce: x has rank ", x.rank, ", so out must be a list of as many subscripts, but it is ",
                 core::extents_text(places.layout()));
  }
  auto* const stream = static_cast<cudaStream_t>(call.options.stream);
  if (shape.size() == 0 && !is_given(call.options.segments)) return fill(call.where, 0, places, {.stream = stream});
  reduce_entry(call, op, &x, 1, is_whole ? wn_view{out.data, WN_I64} : out);
  ops::reduce::make_subscripts(*call.where.state().where, places, is_whole ? shape : layout(), stream);
}

void fill_entry(request call, const wn_scalar& value, const wn_view& y) {
  if (is_set(call.options.alpha)) core::refuse("fill takes no alpha");
  const signature takes{"fill", type_of(y.type), scaling::alpha};
  const layout shape = layout_of(y);
  call.options.alpha = is_set(value) ? value : wn_integer(0);
  if (!call.plans()) return detail::fill(call.where, {y.data, takes.type, shape}, run_options_of(takes, call.options));
  call.deliver(detail::plan_fill(call.where, takes.type, {shape, alignment_of({y})}, call.planning()), takes);
}

void axpby_entry(const request& call, const wn_view& x, const wn_view& y) {
  const signature takes{"axpby", real_type("axpby", y.type), scaling::accumulating};
  require_type("axpby", x, takes.type);
  if (call.plans()) {
    const axpby_problem problem{layout_of(x), layout_of(y), alignment_of({x, y})};
    return call.deliver(detail::plan_axpby(call.where, takes.type, problem, call.planning()), takes);
  }
  core::with_real_type(takes.type, [&]<class T>(T) {
    const scaled_options<T> run = call.scaled<T>(takes);
    axpby(call.where, typed<const T>("axpby", x), typed<T>("axpby", y),
          axpby_options<T>{run.alpha, run.beta, run.stream, run.workspace});
  });
}

}  // namespace

wn_status wn_reduce(const wn_context* context, int op, const wn_view* inputs, int count, wn_view out,
                    const wn_options* options) {
  return enqueue(reduce_entry, context, options, op, inputs, count, out);
}

wn_status wn_plan_reduce(const wn_context* context, int op, const wn_view* inputs, int count, wn_view out,
                         const wn_options* options, wn_plan** made) {
  return make_plan(reduce_entry, context, options, made, op, inputs, count, out);
}

wn_status wn_reduce_and_wait(const wn_context* context, int op, const wn_view* inputs, int count, void* result,
                             const wn_options* options) {
  return enqueue(reduce_and_wait_entry, context, options, op, inputs, count, result);
}

extern "C" wn_status wn_detail_locate(const wn_context* context, int op, wn_view x, wn_view out,
                                      const wn_options* options) {
  return enqueue(locate_entry, context, options, op, x, out);
}

wn_status wn_fill(const wn_context* context, wn_scalar value, wn_view y, const wn_options* options) {
  return enqueue(fill_entry, context, options, value, y);
}

wn_status wn_plan_fill(const wn_context* context, wn_scalar value, wn_view y, const wn_options* options,
                       wn_plan** made) {
  return make_plan(fill_entry, context, options, made, value, y);
}

wn_status wn_axpby(const wn_context* context, wn_view x, wn_view y, const wn_options* options) {
  return enqueue(axpby_entry, context, options, x, y);
}

wn_status wn_plan_axpby(const wn_context* context, wn_view x, wn_view y, const wn_options* options, wn_plan** made) {
  return make_plan(axpby_entry, context, options, made, x, y);
}
