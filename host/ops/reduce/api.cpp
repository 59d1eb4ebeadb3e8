/// The public entries of reduce.hpp, transform_reduce.cuh and nest.cuh.
#include <algorithm>
#include <cstring>

#include "host/core/capture.hpp"
#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/reduce/problem.hpp"
#include "warpnest/detail/custom_reduce.hpp"

namespace warpnest {
namespace {

void check_types(reduce_op op, std::span<const detail::any_view> inputs, const detail::any_view& out) {
  const std::string_view name = ops::reduce::name_of(op);
  const dtype type = inputs.begin()->type;
  for (const detail::any_view& input : inputs) {
    if (input.type != type)
      core::refuse(name, ": x is ", core::name_of(type), ", but another input is ", core::name_of(input.type));
  }
  const dtype result = ops::reduce::gives_index(op) ? dtype::i64 : type;
  if (out.type != result)
    core::refuse(name, ": out is ", core::name_of(out.type), ", but the result is ", core::name_of(result));
}

}  // namespace

axis_set::axis_set(const std::vector<int>& axes) : bits_(0) {
  for (const int axis : axes) {
    if (axis < 0 || axis >= max_rank)
      core::refuse("there is no axis ", axis, "; axes count from 0, up to a rank of ", max_rank);
    if (contains(axis)) core::refuse("axis ", axis, " is listed twice");
    bits_ |= 1 << axis;
  }
}

std::shared_ptr<const core::plan_state> detail::plan_reduce(const context& where, dtype type,
                                                            const reduce_problem& problem,
                                                            const plan_options& options) {
  return where.state().plan(std::make_shared<const ops::reduce::problem>(type, problem), options);
}

void detail::reduce(const context& where, reduce_op op, const any_view* first, std::size_t count, any_view out,
                    const reduce_options& options) {
  const std::span inputs(first, count);
  const reduce_operands operands(inputs, options.segments, out);
  const auto make_problem = [&](int /*alignment of all operands*/) {
    check_types(op, inputs, out);
    reduce_problem given{.op = op,
                         .out = *out.shape,
                         .axes = options.axes,
                         .reproducible = options.reproducible,
                         .alignment = core::common_alignment(inputs)};
    for (const any_view& input : inputs) given.inputs.push_back(*input.shape);
    if (const auto offsets = options.segments.erased()) {
      given.segments = *offsets->shape;
      given.offset_type = offsets->type;
    }
    return std::make_shared<const ops::reduce::problem>(inputs.begin()->type, given);
  };
  const auto alignment = static_cast<char>(core::common_alignment(inputs));
  where.state().run_kept(core::variant_of('r', op, options.axes, options.reproducible, alignment),
                         {operands.data(), operands.size()}, {.stream = options.stream, .workspace = options.workspace},
                         make_problem);
}

void detail::reduce_custom(const context& where, const kernels::custom_reduction& code, const custom_closure& closure,
                           const custom_loops& loops, void* out, const custom_options& options) {
  const layout bytes = row_major(code.result_bytes);
  const any_view result(out, dtype::byte, bytes);
  where.state().run_kept(core::variant_of('t', reinterpret_cast<std::uintptr_t>(&code), loops.results, loops.terms,
                                          loops.results_adjacent, options.name.size())
                             .append(options.name)
                             .append(options.pin),
                         {&result, code.result_bytes > 0 ? 1U : 0U}, {.stream = options.stream, .closure = &closure},
                         [&](int /*alignment*/) { return ops::reduce::custom_problem(code, loops, options.name); },
                         {.pin = std::string(options.pin)});
}

index_t detail::count_iterations(const char* which, const index_t* extents, int rank) {
  for (int i = 0; i < rank; ++i) {
    if (extents[i] < 0)
      core::refuse("nest: ", which, " extent ", i + 1, " is ", extents[i], ", but cannot be negative");
  }
  return packed(extents, rank, false).size();
}

void detail::wait_for_result(const context& where, cudaStream_t stream, void* result, std::size_t bytes,
                             const std::function<void(void*)>& enqueue) {
  const core::runtime& runtime = *where.state().where;
  runtime.require_runnable("wait for a result");
  if (runtime.kind == context_kind::reference) {
    enqueue(result);
    return;
  }
  const core::device_scope current(runtime.cuda);
  if (core::is_capturing(stream)) {
    core::refuse("a form that waits cannot be captured in a graph; use the one that leaves its result on the device");
  }
  const core::workspace_loan slot(runtime.pool(), bytes, stream);
  enqueue(slot.memory());
  core::check(cudaMemcpyAsync(result, slot.memory(), bytes, cudaMemcpyDeviceToHost, stream),
              "copying a result to the host");
  core::check(cudaStreamSynchronize(stream), "waiting for a result");
}

}  // namespace warpnest
