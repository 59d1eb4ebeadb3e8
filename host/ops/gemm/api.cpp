/// The plans and one-calls of gemm.hpp.
#include "host/core/context_state.hpp"
#include "host/core/text.hpp"
#include "host/ops/gemm/problem.hpp"

namespace warpnest {
namespace {

template <class T>
void one_call(const context& where, const std::array<detail::any_view, 3>& views, bool by_pointers,
              const gemm_options<T>& options) {
  where.state().run_kept(
      core::variant_of('g', by_pointers, options.precision), views, detail::erased(options), [&](int alignment) {
        return std::make_shared<const ops::gemm::problem>(
            dtype_of<T>, gemm_problem{*views[0].shape, *views[1].shape, *views[2].shape, by_pointers, options.precision,
                                      by_pointers ? kernels::widest_access : alignment});
      });
}

}  // namespace

layout detail::batch_of(index_t count, const layout& matrix) {
  if (matrix.rank() != 2)
    core::refuse("gemm: a matrix by pointer has rank ", matrix.rank(), ", but must be (row, column)");
  return {{count, matrix.extent(0), matrix.extent(1)},
          {core::range_of(matrix).size(), matrix.stride(0), matrix.stride(1)}};
}

void detail::expect_pointers(bool planned, bool given) {
  if (planned != given)
    core::refuse(given ? "gemm: pointer batches came, but the plan is for views"
                       : "gemm: views came, but the plan is for pointer batches");
}

std::shared_ptr<const core::plan_state> detail::plan_gemm(const context& where, dtype type, const gemm_problem& problem,
                                                          const plan_options& options) {
  gemm_problem given = problem;
  for (layout* each : {&given.a, &given.b, &given.c}) {
    // The batch's stride means nothing, so it becomes that of the `pointer_batch` which each run brings.
    if (given.by_pointers && each->rank() == 3)
      *each = batch_of(each->extent(0), {{each->extent(1), each->extent(2)}, {each->stride(1), each->stride(2)}});
  }
  return where.state().plan(std::make_shared<const ops::gemm::problem>(type, given), options);
}

void gemm(const context& where, const view<const float>& a, const view<const float>& b, const view<float>& c,
          const gemm_options<float>& options) {
  one_call(where, {a, b, c}, false, options);
}

void gemm(const context& where, const view<const double>& a, const view<const double>& b, const view<double>& c,
          const gemm_options<double>& options) {
  one_call(where, {a, b, c}, false, options);
}

void gemm(const context& where, const pointer_batch<const float>& a, const pointer_batch<const float>& b,
          const pointer_batch<float>& c, const gemm_options<float>& options) {
  one_call(where, {a.erased(), b.erased(), c.erased()}, true, options);
}

void gemm(const context& where, const pointer_batch<const double>& a, const pointer_batch<const double>& b,
          const pointer_batch<double>& c, const gemm_options<double>& options) {
  one_call(where, {a.erased(), b.erased(), c.erased()}, true, options);
}

}  // namespace warpnest
