/// Factorisations, solves and eigenproblems for batches of small matrices.
///
/// A matrix operand is (row, column), after any axes of the batch, with any strides. Inputs broadcast along the batch.
/// `b` has vectors if its rank is 1 or one less than that of the matrices, and else matrices of right-hand sides.
/// A matrix that is singular, not positive definite or not finite gives NaN, and leaves the others alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {
namespace linalg {

/// The most rows of a matrix.
inline constexpr int max_order = 1024;

/// The functions below, for a plan.
enum class op { lu, cholesky, solve, solve_spd, lu_solve, cholesky_solve, inverse, det, slogdet, eigh, eigvalsh };

/// The part of a symmetric or Hermitian matrix that is read, with its diagonal.
enum class triangle { lower, upper };

/// For a plan's run.
struct run_options {
  /// Gets LAPACK's `info` for each matrix: 0, or the step that failed, from 1. It is -1 for a matrix that is not
  /// finite.
  std::optional<view<std::int32_t>> status{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the one-call forms: the triangle, and then the members of `run_options`.
struct options {
  linalg::triangle triangle = linalg::triangle::lower;
  std::optional<view<std::int32_t>> status{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// A function and the layouts of its arrays.
struct problem {
  linalg::op op = linalg::op::solve;
  std::vector<layout> arrays{};  ///< In the order of its arguments.
  linalg::triangle triangle = linalg::triangle::lower;
  std::optional<layout> status{};  ///< Set it if the runs pass a status.
  std::vector<int> conjugated{};   ///< The positions, from 0, of the inputs that the runs take `conjugated()`.
};

}  // namespace linalg

namespace detail {
const core::operation& linalg_operation(linalg::op which);
request linalg_request(linalg::op which, const std::vector<any_view>& arrays, const std::optional<any_view>& status,
                       linalg::triangle triangle);
request request_for(const linalg::problem& p);

inline void run_linalg(const context& ctx, linalg::op which, const std::vector<any_view>& arrays,
                       const linalg::options& given) {
  run(ctx, linalg_request(which, arrays, given.status, given.triangle), {{}, {}, given.stream, given.workspace});
}

/// Any view that is not of const.
struct output_view : any_view {
  template <class T>
  output_view(const view<T>& out) : any_view(output(out)) {}
};
}  // namespace detail

namespace linalg {

/// Any of the functions below, planned once to run many times.
template <class T>
class plan : public warpnest::plan {
 public:
  plan(const context& ctx, const problem& p, const plan_options& given = {})
      : warpnest::plan(ctx, detail::request_for(p), {dtype_of<T>}, given), op_(p.op) {}

  /// Enqueues it, as in `solver({a, b}, {x})`. The views must have the planned layouts.
  void operator()(std::vector<detail::any_view> inputs, const std::vector<detail::output_view>& outputs,
                  const run_options& given = {}) const {
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    run(detail::linalg_request(op_, inputs, given.status, {}).operands, {{}, {}, given.stream, given.workspace});
  }

 private:
  op op_;
};

// These enqueue their work. A matrix output may be the same view as `a`, and `x` the same as `b`.

/// P A = L U with row pivots, stored as by LAPACK's getrf. The pivots count from 1. A singular matrix has its factors
/// too.
template <class Out>
void lu(const context& ctx, const detail::input_for<Out>& a, const Out& factors, const view<std::int32_t>& pivots,
        const options& given = {}) {
  detail::run_linalg(ctx, op::lu, {a, detail::output(view(factors)), detail::output(view(pivots))}, given);
}

/// A = L L', or U' U from the upper triangle. The other triangle gets zeros, except in place, where it is untouched.
template <class Out>
void cholesky(const context& ctx, const detail::input_for<Out>& a, const Out& factor, const options& given = {}) {
  detail::run_linalg(ctx, op::cholesky, {a, detail::output(view(factor))}, given);
}

/// A x = b, by LU with row pivots.
template <class Out>
void solve(const context& ctx, const detail::input_for<Out>& a, const detail::input_for<Out>& b, const Out& x,
           const options& given = {}) {
  detail::run_linalg(ctx, op::solve, {a, b, detail::output(view(x))}, given);
}

/// The same for a positive definite A, by Cholesky's method.
template <class Out>
void solve_spd(const context& ctx, const detail::input_for<Out>& a, const detail::input_for<Out>& b, const Out& x,
               const options& given = {}) {
  detail::run_linalg(ctx, op::solve_spd, {a, b, detail::output(view(x))}, given);
}

/// The same with the results of `lu`.
template <class Out>
void lu_solve(const context& ctx, const detail::input_for<Out>& factors, const view<const std::int32_t>& pivots,
              const detail::input_for<Out>& b, const Out& x, const options& given = {}) {
  detail::run_linalg(ctx, op::lu_solve, {factors, pivots, b, detail::output(view(x))}, given);
}

/// The same with the result of `cholesky`.
template <class Out>
void cholesky_solve(const context& ctx, const detail::input_for<Out>& factor, const detail::input_for<Out>& b,
                    const Out& x, const options& given = {}) {
  detail::run_linalg(ctx, op::cholesky_solve, {factor, b, detail::output(view(x))}, given);
}

/// The inverse, by LU with row pivots.
template <class Out>
void inverse(const context& ctx, const detail::input_for<Out>& a, const Out& out, const options& given = {}) {
  detail::run_linalg(ctx, op::inverse, {a, detail::output(view(out))}, given);
}

/// The determinant. The product of the pivots overflows or underflows only if the result does.
template <class Out>
void det(const context& ctx, const detail::input_for<Out>& a, const Out& out, const options& given = {}) {
  detail::run_linalg(ctx, op::det, {a, detail::output(view(out))}, given);
}

/// The determinant as `sign * exp(log)`. A singular matrix has a sign of 0 and a logarithm of minus infinity.
template <class Out>
void slogdet(const context& ctx, const detail::input_for<Out>& a, const Out& sign,
             const view<detail::real_type<detail::element_of<Out>>>& log, const options& given = {}) {
  detail::run_linalg(ctx, op::slogdet, {a, detail::output(view(sign)), detail::output(view(log))}, given);
}

/// The eigenvalues of a real symmetric matrix in ascending order, and orthonormal eigenvectors as the columns of
/// `vectors`.
template <class Out>
void eigh(const context& ctx, const detail::input_for<Out>& a, const Out& values,
          const view<detail::element_of<Out>>& vectors, const options& given = {}) {
  detail::run_linalg(ctx, op::eigh, {a, detail::output(view(values)), detail::output(view(vectors))}, given);
}

/// The eigenvalues alone.
template <class Out>
void eigvalsh(const context& ctx, const detail::input_for<Out>& a, const Out& values, const options& given = {}) {
  detail::run_linalg(ctx, op::eigvalsh, {a, detail::output(view(values))}, given);
}

}  // namespace linalg
}  // namespace warpnest
