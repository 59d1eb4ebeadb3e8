/// The elementwise updates that an iterative solver needs between its reductions.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The layout of a `fill`.
struct fill_problem {
  layout y{};
  int alignment = 16;  ///< The pointer's expected alignment in bytes.
};

/// The layouts of an `axpby`.
struct axpby_problem {
  layout x{};
  layout y{};                ///< With the extents of x.
  int alignment = 16;        ///< The pointers' expected alignment in bytes.
  bool conjugate_x = false;  ///< Whether the runs take `x.conjugated()`.
};

/// Like `scaled_options`, except that beta is 1 by default.
template <class T>
struct axpby_options {
  scalar<T> alpha = 1;  ///< At 0, x is not read.
  scalar<T> beta = 1;   ///< At 0, y is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
const core::operation& fill_operation();
const core::operation& axpby_operation();

inline request request_for(const axpby_problem& p, dtype y_type) {
  return {axpby_operation(),
          {any_view(nullptr, dtype::byte, p.x, false, p.conjugate_x), any_view(nullptr, y_type, p.y)}};
}

/// An `axpby` between two types computes in the wider one, which its factors have too.
template <class X, class Y>
using conversion_options = axpby_options<std::conditional_t<(sizeof(X) > sizeof(Y)), X, Y>>;
}  // namespace detail

/// A `fill` planned once, to run many times.
template <class T>
class fill_plan : public plan {
 public:
  fill_plan(const context& ctx, const fill_problem& problem, const plan_options& options = {})
      : plan(ctx, {detail::fill_operation(), {problem.y}}, {dtype_of<T>, problem.alignment}, options) {}

  /// Enqueues the fill. The view must have the planned layout.
  void operator()(const scalar<T>& value, const view<T>& y, const run_options& options = {}) const {
    run(detail::operand_list(y), {value.erased(), {}, options.stream, options.workspace});
  }
};

/// An `axpby` planned once, to run many times, for an x of type `X` and a y of type `Y`.
template <class X, class Y = X>
class axpby_plan : public plan {
 public:
  axpby_plan(const context& ctx, const axpby_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::request_for(problem, dtype_of<Y>), {dtype_of<X>, problem.alignment}, options) {}

  /// Enqueues the update. The views must have the planned layouts.
  void operator()(const view<const X>& x, const view<Y>& y,
                  const detail::conversion_options<X, Y>& options = {}) const {
    run(detail::operand_list(x, y), detail::erased(options));
  }
};

/// Enqueues `y = value`, for a view or an mdspan of any element type.
template <class Y>
void fill(const context& ctx, const scalar<detail::element_of<Y>>& value, const Y& y, const run_options& options = {}) {
  detail::run(ctx, {detail::fill_operation(), {detail::output(view(y))}},
              {value.erased(), {}, options.stream, options.workspace});
}

/// These enqueue `y = alpha x + beta y`. x may be the same view as y. They may have different real types, or
/// different complex ones.
template <class X, class Y>
void axpby(const context& ctx, const X& x, const Y& y,
           const detail::conversion_options<detail::element_of<X>, detail::element_of<Y>>& options = {}) {
  detail::run(ctx, {detail::axpby_operation(), {view(x), detail::output(view(y))}}, detail::erased(options));
}
inline void axpby(const context& ctx, const view<const float>& x, const view<float>& y,
                  const axpby_options<float>& options = {}) {
  detail::run(ctx, {detail::axpby_operation(), {x, y}}, detail::erased(options));
}
inline void axpby(const context& ctx, const view<const double>& x, const view<double>& y,
                  const axpby_options<double>& options = {}) {
  detail::run(ctx, {detail::axpby_operation(), {x, y}}, detail::erased(options));
}

}  // namespace warpnest
