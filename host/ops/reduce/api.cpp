/// The public entries of reduce.hpp, transform_reduce.cuh and nest.cuh.
#include <algorithm>
#include <cstring>

#include "host/ops/reduce/problem.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/capture.hpp"
#include "host/support/text.hpp"
#include "warpnest/detail/custom_reduce.hpp"

namespace warpnest {

axis_set::axis_set(const std::vector<int>& axes) : bits_(0) {
  for (const int axis : axes) {
    if (axis < 0 || axis >= max_rank)
      core::refuse("there is no axis {}; axes count from 0, up to a rank of {}", axis, max_rank);
    if (contains(axis)) core::refuse("axis {} is listed twice", axis);
    bits_ |= index_t{1} << axis;
  }
}

void detail::reduce_custom(const context& ctx, const kernels::custom_reduction& code, const callers_objects& objects,
                           const custom_loops& loops, void* out, const custom_options& options) {
  const layout bytes = row_major(code.result_bytes);
  request call{code.result_bytes == 0 ? nest_operation() : transform_reduce_operation(),
               {},
               {reinterpret_cast<std::intptr_t>(&code), loops.results, loops.terms, loops.results_adjacent},
               {},
               options.name};
  if (code.result_bytes > 0) call.operands.add(any_view(out, dtype::byte, bytes));
  const auto make_problem = [&](const request& sized) {
    return ops::reduce::custom_problem(code, {sized.options[1].value, sized.options[2].value, loops.results_adjacent},
                                       options.name);
  };
  ctx.state()
      .kept_plan(call, make_problem, {.pin = options.pin})
      ->run({{.stream = options.stream}, {out}, {}, &objects});
}

index_t detail::count_iterations(const char* which, const index_t* extents, int rank) {
  for (int i = 0; i < rank; ++i) {
    if (extents[i] < 0) core::refuse("nest: {} extent {} is {}, but cannot be negative", which, i + 1, extents[i]);
  }
  return packed(extents, rank, false).size();
}

void detail::wait_for_result(const context& ctx, cudaStream_t stream, void* result, std::size_t bytes,
                             const std::function<void(void*)>& enqueue) {
  const core::runtime& runtime = *ctx.state().runtime;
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
