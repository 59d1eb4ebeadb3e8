/// Reductions, fill and axpby.
#include "bindings/c/boundary.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/reduce/subscripts.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

namespace {

const core::operation& reduction(int op) { return detail::reduce_operation(static_cast<reduce_op>(op)); }

bool is_whole(const wn_options* options) {
  return options == nullptr || (options->axis_mask == 0 && !is_given(options->segments));
}

cudaStream_t stream_for(const wn_context* context, const wn_options* options) {
  return stream_of(context, options != nullptr ? options->stream : nullptr);
}

}  // namespace

WN_OPERATION(reduce, (int op, const wn_view* inputs, int count, wn_view out), reduction(op),
             {list_of(inputs, count, "inputs"), out})

WN_OPERATION(fill, (wn_scalar value, wn_view y), .op = detail::fill_operation(), .operands = {y},
             .first_factor = &value)

WN_OPERATION(axpby, (wn_view x, wn_view y), detail::axpby_operation(), {x, y})

wn_status wn_reduce_and_wait(const wn_context* context, int op, const wn_view* inputs, int count, void* result,
                             const wn_options* options) {
  return guarded([&] {
    const std::span all = list_of(inputs, count, "inputs");
    if (result == nullptr) core::refuse("reduce: result is a null pointer");
    if (!is_whole(options))
      core::refuse("reduce: the form that waits reduces whole views, and takes neither axes nor segments");
    const dtype input = all.empty() ? dtype::i64 : type_of(all.front().type);
    const dtype type = core::accumulator_of(reduction(op).operands.back().allowed_types(input).front());
    core::c128 value{};  // The reference context writes here directly, and `result` may alias an input.
    detail::wait_for_result(
        context_of(context), stream_for(context, options), &value, core::size_of(type),
        [&](void* out) { enqueue(context, {reduction(op), {all, wn_view{out, c_type_of(type)}}}, options); });
    std::memcpy(result, &value, core::size_of(type));
  });
}

wn_status wn_detail_locate(const wn_context* context, int op, wn_view x, wn_view out, const wn_options* options) {
  return guarded([&] {
    view_reader reader;
    const layout& shape = *reader.read(x).shape;
    if (out.type != WN_I64) core::refuse_type("reduce: out", type_of(out.type), {dtype::i64});
    const view places(static_cast<std::int64_t*>(const_cast<void*>(out.data)), *reader.read(out).shape);
    const bool whole = is_whole(options);
    if (whole && (out.rank > 1 || places.layout().size() != x.rank || x.rank == 0)) {
      core::refuse("reduce: x has rank {}, so out must be a list of as many subscripts, but it is {}", x.rank,
                   core::extents_text(places.layout()));
    }
    auto* const stream = stream_for(context, options);
    if (shape.size() == 0 && (whole || !is_given(options->segments)))
      return fill(context_of(context), 0, places, {.stream = stream});
    enqueue(context, {reduction(op), {x, whole ? wn_view{out.data, WN_I64} : out}}, options);
    ops::reduce::make_subscripts(*context_of(context).state().runtime, places, whole ? shape : layout(), stream);
  });
}
