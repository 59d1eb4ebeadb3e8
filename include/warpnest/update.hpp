/// The element-by-element updates that a solver needs between its reductions.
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
  int alignment = 16;  ///< The bytes that the pointer will be aligned to.
};

/// The layouts of an `axpby`.
struct axpby_problem {
  layout x{};
  layout y{};          ///< With the extents of x.
  int alignment = 16;  ///< The bytes that the pointers will be aligned to.
};

/// As `scaled_options`, but that beta is 1 by default.
template <class T>
struct axpby_options {
  scalar<T> alpha = 1;  ///< At 0, x is not read.
  scalar<T> beta = 1;   ///< At 0, y is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
std::shared_ptr<const core::plan_state> plan_fill(const context& where, dtype type, const fill_problem& given,
                                                  const plan_options& options);
std::shared_ptr<const core::plan_state> plan_axpby(const context& where, dtype type, const axpby_problem& given,
                                                   const plan_options& options);
void fill(const context& where, any_view y, const any_options& options);
}  // namespace detail

/// A `fill` planned once, to run many times.
template <class T>
class fill_plan : public plan {
 public:
  fill_plan(const context& where, const fill_problem& problem, const plan_options& options = {})
      : plan(detail::plan_fill(where, dtype_of<T>, problem, options)) {}

  /// Enqueues the fill. The view must have the planned layout.
  void operator()(const scalar<T>& value, const view<T>& y, const run_options& options = {}) const {
    run({y}, {value.erased(), {}, options.stream, options.workspace});
  }
};

/// An `axpby` planned once, to run many times.
template <class T>
class axpby_plan : public plan {
 public:
  axpby_plan(const context& where, const axpby_problem& problem, const plan_options& options = {})
      : plan(detail::plan_axpby(where, dtype_of<T>, problem, options)) {}

  /// Enqueues the update. The views must have the planned layouts.
  void operator()(const view<const T>& x, const view<T>& y, const axpby_options<T>& options = {}) const {
    run({x, y}, detail::erased(options));
  }
};

/// Enqueues `y = value`, for a view or an mdspan of any element type.
template <class Y>
void fill(const context& where, const scalar<detail::element_of<Y>>& value, const Y& y,
          const run_options& options = {}) {
  detail::fill(where, detail::output(view(y)), {value.erased(), {}, options.stream, options.workspace});
}

/// These enqueue `y = alpha x + beta y`. x may be the same view as y.
void axpby(const context& where, const view<const float>& x, const view<float>& y,
           const axpby_options<float>& options = {});
void axpby(const context& where, const view<const double>& x, const view<double>& y,
           const axpby_options<double>& options = {});

}  // namespace warpnest
