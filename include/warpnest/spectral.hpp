/// The tensor-product operators of spectral elements.
///
/// A field is (element, k, j, i), with n points along each of the last three axes. `d` is n x n, and `d(i, l)` is the
/// weight of point l in the derivative at point i. All may have any strides.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

namespace detail {
enum class spectral_op { sum, gradient, laplacian, interpolate };

const core::operation& spectral_operation(spectral_op op);

/// A Laplacian's six factors, which are one operand.
template <class Factors>
std::array<any_view, 6> listed(const Factors& g) {
  return {g.rr, g.rs, g.rt, g.ss, g.st, g.tt};
}

template <class Options>
any_options with_mass_factor(const Options& given) {
  return {given.mass_factor.erased(), {}, given.stream, given.workspace};
}

}  // namespace detail

namespace spectral {

/// The six components of the symmetric matrix at each point, as layouts or as views.
template <class Array>
struct symmetric {
  Array rr, rs, rt, ss, st, tt;
};

/// The geometric factors of the Laplacian.
template <class T>
using factors = symmetric<view<const T>>;

// A problem's `alignment` is the fields' expected alignment in bytes. A run on less aligned pointers is correct, but
// slower.

/// The layouts of the arguments of `sum`.
struct sum_problem {
  layout d{}, u{}, v{}, w{}, out{};
  int alignment = 16;
};

/// The layouts of the arguments of `gradient`.
struct gradient_problem {
  layout d{}, u{}, ur{}, us{}, ut{};
  int alignment = 16;
};

/// The layouts of the arguments of `laplacian`.
struct laplacian_problem {
  layout d{}, u{};
  symmetric<layout> g{};
  layout out{};
  std::optional<layout> mass{};  ///< Set it if the runs pass a mass.
  int alignment = 16;
};

/// The layouts of the arguments of `interpolate`.
struct interpolate_problem {
  layout matrix{}, u{}, out{};
  int alignment = 16;
};

/// For a run and for the one-call form.
template <class T>
struct laplacian_options {
  /// With it, `mass_factor * mass * u` is added at each point, which makes the Helmholtz operator.
  std::optional<view<const T>> mass{};
  scalar<T> mass_factor = 1;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

// These take views or mdspans. The first call with their layouts plans it, and the context keeps the plan.

/// Enqueues `out` = the derivative of `u` along i, plus that of `v` along j, plus that of `w` along k.
template <class Out>
void sum(const context& ctx, const detail::input_for<Out>& d, const detail::input_for<Out>& u,
         const detail::input_for<Out>& v, const detail::input_for<Out>& w, const Out& out,
         const run_options& options = {}) {
  detail::run(ctx, {detail::spectral_operation(detail::spectral_op::sum), {d, u, v, w, detail::output(view(out))}},
              detail::erased(options));
}

/// Enqueues the derivatives of `u` along i, j and k.
template <class Out>
void gradient(const context& ctx, const detail::input_for<Out>& d, const detail::input_for<Out>& u, const Out& ur,
              const view<detail::element_of<Out>>& us, const view<detail::element_of<Out>>& ut,
              const run_options& options = {}) {
  detail::run(ctx,
              {detail::spectral_operation(detail::spectral_op::gradient), {d, u, detail::output(view(ur)), us, ut}},
              detail::erased(options));
}

/// Enqueues the gradient of `u`, times `g` at each point, then `sum` with `d` transposed.
template <class Out>
void laplacian(const context& ctx, const detail::input_for<Out>& d, const detail::input_for<Out>& u,
               const factors<detail::element_of<Out>>& g, const Out& out,
               const laplacian_options<detail::element_of<Out>>& options = {}) {
  detail::run(ctx,
              {detail::spectral_operation(detail::spectral_op::laplacian),
               {d, u, detail::listed(g), options.mass, detail::output(view(out))}},
              detail::with_mass_factor(options));
}

/// Enqueues a q x n `matrix` along all three axes of `u`, so that `out` has q points along each.
template <class Out>
void interpolate(const context& ctx, const detail::input_for<Out>& matrix, const detail::input_for<Out>& u,
                 const Out& out, const run_options& options = {}) {
  detail::run(ctx,
              {detail::spectral_operation(detail::spectral_op::interpolate), {matrix, u, detail::output(view(out))}},
              detail::erased(options));
}

/// `sum`, planned once to run many times.
template <class T>
class sum_plan : public plan {
 public:
  sum_plan(const context& ctx, const sum_problem& p, const plan_options& options = {})
      : plan(ctx, {detail::spectral_operation(detail::spectral_op::sum), {p.d, p.u, p.v, p.w, p.out}},
             {dtype_of<T>, p.alignment}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const view<const T>& d, const view<const T>& u, const view<const T>& v, const view<const T>& w,
                  const view<T>& out, const run_options& options = {}) const {
    run(detail::operand_list(d, u, v, w, out), detail::erased(options));
  }
};

/// `gradient`, planned once to run many times.
template <class T>
class gradient_plan : public plan {
 public:
  gradient_plan(const context& ctx, const gradient_problem& p, const plan_options& options = {})
      : plan(ctx, {detail::spectral_operation(detail::spectral_op::gradient), {p.d, p.u, p.ur, p.us, p.ut}},
             {dtype_of<T>, p.alignment}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const view<const T>& d, const view<const T>& u, const view<T>& ur, const view<T>& us,
                  const view<T>& ut, const run_options& options = {}) const {
    run(detail::operand_list(d, u, ur, us, ut), detail::erased(options));
  }
};

/// `laplacian`, planned once to run many times.
template <class T>
class laplacian_plan : public plan {
 public:
  laplacian_plan(const context& ctx, const laplacian_problem& p, const plan_options& options = {})
      : plan(ctx,
             {detail::spectral_operation(detail::spectral_op::laplacian),
              {p.d, p.u, detail::listed(p.g), p.mass, p.out}},
             {dtype_of<T>, p.alignment}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const view<const T>& d, const view<const T>& u, const factors<T>& g, const view<T>& out,
                  const laplacian_options<T>& options = {}) const {
    run(detail::operand_list(d, u, detail::listed(g), options.mass, out), detail::with_mass_factor(options));
  }
};

/// `interpolate`, planned once to run many times.
template <class T>
class interpolate_plan : public plan {
 public:
  interpolate_plan(const context& ctx, const interpolate_problem& p, const plan_options& options = {})
      : plan(ctx, {detail::spectral_operation(detail::spectral_op::interpolate), {p.matrix, p.u, p.out}},
             {dtype_of<T>, p.alignment}, options) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const view<const T>& matrix, const view<const T>& u, const view<T>& out,
                  const run_options& options = {}) const {
    run(detail::operand_list(matrix, u, out), detail::erased(options));
  }
};

// Helpers on the host. Matrices are row-major.

/// The n Gauss-Lobatto-Legendre nodes on [-1, 1], rising. n is from 2 to 1024.
std::vector<double> gll_nodes(int n);
/// Their quadrature weights.
std::vector<double> gll_weights(int n);
/// The same for the n Gauss-Legendre nodes, which lie inside the interval. n is from 1 to 1024.
std::vector<double> gauss_nodes(int n);
/// Their quadrature weights.
std::vector<double> gauss_weights(int n);
/// The `d` that is exact for polynomials through these nodes, which must all differ.
std::vector<double> derivative_matrix(const std::vector<double>& nodes);
/// The matrix that takes such a polynomial's values at `nodes` to those at `targets`.
std::vector<double> interpolation_matrix(const std::vector<double>& nodes, const std::vector<double>& targets);

}  // namespace spectral
}  // namespace warpnest
