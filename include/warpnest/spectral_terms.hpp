/// The terms of a spectral-element solver's equations: the Helmholtz operator with its diagonal and its geometry,
/// dealiased advection, and the operators of 2D elements. Fields and `d` are those of spectral.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "warpnest/spectral.hpp"

namespace warpnest {
namespace spectral {

/// The most points along an axis, for the functions of this header.
inline constexpr int max_term_points = 128;

/// The functions below, for a plan.
enum class term { helmholtz, diagonal, geometry, advect, sum_2d, gradient_2d, laplacian_2d, interpolate_2d };

/// The arrays of any of them, by the names of their arguments. Those that it does not take stay empty.
template <class In, class Out = In, class Numbers = In>
struct term_arrays {
  std::optional<In> interpolation{}, d{};
  std::vector<In> u{};  ///< The components, the two fields of `sum_2d`, or the coordinates of `geometry`.
  std::vector<In> g{};
  std::optional<In> nodes{}, weights{};
  std::vector<In> corners{}, c{};
  std::optional<In> h1_field{}, mass{}, h2_field{};
  std::optional<Numbers> elements{};
  std::vector<Out> out{};  ///< The components, the two derivatives of `gradient_2d`, or the factors and then the mass.
  std::optional<Out> dot{};
};

/// The arrays of a plan's run.
template <class T>
using term_views = term_arrays<view<const T>, view<T>, view<const std::int32_t>>;

/// The geometry of trilinear elements.
template <class T>
struct trilinear {
  view<const T> nodes, weights;  ///< Of the n points along an axis, on [-1, 1].
  view<const T> x, y, z;         ///< The corners' coordinates, each (element, 2, 2, 2).
};

/// The factors of a plan's run. A function that takes none of them must get their defaults.
template <class T>
struct term_options {
  scalar<T> h1 = 1;
  std::optional<scalar<T>> h2{};
  scalar<T> alpha = 1;
  scalar<T> beta = 0;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For `helmholtz`, which computes `out = alpha * (Dᵀ h1 G D u + h2 B u) + beta * out`, and for `diagonal`.
template <class T>
struct helmholtz_options {
  scalar<T> h1 = 1;
  std::optional<view<const T>> h1_field{};  ///< Multiplies `h1` at each point.
  /// Any of these three adds the mass term, and `h2` is then 1 by default.
  std::optional<view<const T>>
      mass{};  ///< B. Stored factors need it for that term, and trilinear elements have theirs.
  std::optional<scalar<T>> h2{};
  std::optional<view<const T>> h2_field{};
  /// The numbers of the elements to work on, from 0, each at most once. The others are left as they are.
  std::optional<view<const std::int32_t>> elements{};
  /// One number. It gets the sum of u times the operator's result, before alpha and beta, over those elements.
  std::optional<view<T>> dot{};
  scalar<T> alpha = 1;
  scalar<T> beta = 0;
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

}  // namespace spectral

namespace detail {
using any_term_arrays = spectral::term_arrays<any_view>;

const core::operation& term_operation(spectral::term which);
/// Refuses an array that the function does not take.
request term_request(spectral::term which, const any_term_arrays& arrays, bool has_h2);
/// Refuses an alpha, a beta or an h1 that is not the default, if the function takes none.
void check_term_factors(const core::operation& op, dtype type, const any_options& given);

template <class Array>
std::optional<any_view> erased_array(const std::optional<Array>& array) {
  return array ? std::optional<any_view>(*array) : std::nullopt;
}
template <class Array>
std::vector<any_view> erased_array(const std::vector<Array>& arrays) {
  return {arrays.begin(), arrays.end()};
}

template <class... Kinds>
request term_request(spectral::term which, const spectral::term_arrays<Kinds...>& a, bool has_h2) {
  return term_request(
      which,
      any_term_arrays{erased_array(a.interpolation), erased_array(a.d), erased_array(a.u), erased_array(a.g),
                      erased_array(a.nodes), erased_array(a.weights), erased_array(a.corners), erased_array(a.c),
                      erased_array(a.h1_field), erased_array(a.mass), erased_array(a.h2_field),
                      erased_array(a.elements), erased_array(a.out), erased_array(a.dot)},
      has_h2);
}

/// Calls `action` with the options of a run.
template <class T, class Action>
void with_term_options(const spectral::term_options<T>& given, const Action& action) {
  const any_scalar coefficients[] = {given.h1.erased(), given.h2.value_or(1).erased()};
  action(any_options{given.alpha.erased(), given.beta.erased(), given.stream, given.workspace, coefficients});
}

template <class T>
void run_term(const context& ctx, spectral::term which, const any_term_arrays& arrays,
              const spectral::term_options<T>& given) {
  const request call = term_request(which, arrays, given.h2.has_value());
  with_term_options(given, [&](const any_options& options) { run(ctx, call, options); });
}

template <class T>
void run_term(const context& ctx, spectral::term which, const any_term_arrays& arrays, const run_options& given) {
  run_term<T>(ctx, which, arrays, {1, {}, 1, 0, given.stream, given.workspace});
}

template <class T>
void run_helmholtz(const context& ctx, spectral::term which, any_term_arrays arrays, const view<const T>& d,
                   const std::vector<view<const T>>& u, const std::vector<view<T>>& out,
                   const spectral::helmholtz_options<T>& given) {
  arrays.u = erased_array(u);
  arrays.d = d;
  arrays.h1_field = erased_array(given.h1_field);
  arrays.mass = erased_array(given.mass);
  arrays.h2_field = erased_array(given.h2_field);
  arrays.elements = erased_array(given.elements);
  arrays.out = erased_array(out);
  arrays.dot = erased_array(given.dot);
  run_term<T>(ctx, which, arrays, {given.h1, given.h2, given.alpha, given.beta, given.stream, given.workspace});
}

template <class T>
any_term_arrays arrays_of(const spectral::factors<T>& g) {
  any_term_arrays arrays;
  arrays.g = {g.rr, g.rs, g.rt, g.ss, g.st, g.tt};
  return arrays;
}

template <class T>
any_term_arrays arrays_of(const spectral::trilinear<T>& mesh) {
  any_term_arrays arrays;
  arrays.nodes = mesh.nodes;
  arrays.weights = mesh.weights;
  arrays.corners = {mesh.x, mesh.y, mesh.z};
  return arrays;
}

/// These take their element type from `d`, so that the other arguments may be lists in braces.
template <class Matrix>
using inputs_like = std::vector<input_for<Matrix>>;
template <class Matrix>
using output_like = view<element_of<Matrix>>;
template <class Matrix>
using outputs_like = std::vector<output_like<Matrix>>;

}  // namespace detail

namespace spectral {

/// Enqueues the Helmholtz operator on one to three components, which share the geometry and the coefficients.
template <class Matrix, class T = detail::element_of<Matrix>>
void helmholtz(const context& ctx, const Matrix& d, const detail::inputs_like<Matrix>& u,
               const factors<detail::element_of<Matrix>>& g, const detail::outputs_like<Matrix>& out,
               const helmholtz_options<detail::element_of<Matrix>>& options = {}) {
  detail::run_helmholtz<T>(ctx, term::helmholtz, detail::arrays_of<T>(g), d, u, out, options);
}

/// The same on trilinear elements, whose factors and mass it recomputes. Where one is inverted, it gives NaN.
template <class Matrix, class T = detail::element_of<Matrix>>
void helmholtz(const context& ctx, const Matrix& d, const detail::inputs_like<Matrix>& u,
               const trilinear<detail::element_of<Matrix>>& mesh, const detail::outputs_like<Matrix>& out,
               const helmholtz_options<detail::element_of<Matrix>>& options = {}) {
  detail::run_helmholtz<T>(ctx, term::helmholtz, detail::arrays_of<T>(mesh), d, u, out, options);
}

/// These two enqueue the diagonal of each element's Helmholtz operator, for Jacobi's preconditioner.
template <class Matrix, class T = detail::element_of<Matrix>>
void diagonal(const context& ctx, const Matrix& d, const factors<detail::element_of<Matrix>>& g,
              const detail::output_like<Matrix>& out,
              const helmholtz_options<detail::element_of<Matrix>>& options = {}) {
  detail::run_helmholtz<T>(ctx, term::diagonal, detail::arrays_of<T>(g), d, {}, {out}, options);
}

template <class Matrix, class T = detail::element_of<Matrix>>
void diagonal(const context& ctx, const Matrix& d, const trilinear<detail::element_of<Matrix>>& mesh,
              const detail::output_like<Matrix>& out,
              const helmholtz_options<detail::element_of<Matrix>>& options = {}) {
  detail::run_helmholtz<T>(ctx, term::diagonal, detail::arrays_of<T>(mesh), d, {}, {out}, options);
}

/// Enqueues the geometric factors and the mass of curved elements, from the x, y and z of their points and the
/// quadrature `weights` along an axis. They are NaN at any point whose Jacobian's determinant is not positive.
template <class Matrix, class T = detail::element_of<Matrix>>
void geometry(const context& ctx, const Matrix& d, const detail::inputs_like<Matrix>& coordinates,
              const detail::input_for<Matrix>& weights, const symmetric<detail::output_like<Matrix>>& g,
              const detail::output_like<Matrix>& mass, const run_options& options = {}) {
  const view<const T> matrix = d;
  detail::any_term_arrays arrays{{}, matrix, detail::erased_array(coordinates)};
  arrays.weights = weights;
  arrays.out = {g.rr, g.rs, g.rt, g.ss, g.st, g.tt, mass};
  detail::run_term<T>(ctx, term::geometry, arrays, options);
}

/// Enqueues `Jᵀ (c[0] D_r + c[1] D_s + c[2] D_t) J u` for one to three components. J is the q x n `interpolation`
/// along all three axes, `d` is q x q, and `c` has q points along each axis.
template <class Matrix, class T = detail::element_of<Matrix>>
void advect(const context& ctx, const Matrix& interpolation, const detail::input_for<Matrix>& d,
            const detail::inputs_like<Matrix>& u, const detail::inputs_like<Matrix>& c,
            const detail::outputs_like<Matrix>& out, const scaled_options<detail::element_of<Matrix>>& options = {}) {
  const view<const T> matrix = interpolation;
  detail::any_term_arrays arrays{matrix, d, detail::erased_array(u)};
  arrays.c = detail::erased_array(c);
  arrays.out = detail::erased_array(out);
  detail::run_term<T>(ctx, term::advect, arrays,
                      {1, {}, options.alpha, options.beta, options.stream, options.workspace});
}

// The operators of spectral.hpp on 2D elements, whose fields are (element, j, i).

/// Enqueues `out` = the derivative of `u` along i, plus that of `v` along j.
template <class Matrix, class T = detail::element_of<Matrix>>
void sum_2d(const context& ctx, const Matrix& d, const detail::input_for<Matrix>& u, const detail::input_for<Matrix>& v,
            const detail::output_like<Matrix>& out, const run_options& options = {}) {
  const view<const T> matrix = d;
  detail::any_term_arrays arrays{{}, matrix, {u, v}};
  arrays.out = {out};
  detail::run_term<T>(ctx, term::sum_2d, arrays, options);
}

/// Enqueues the derivatives of `u` along i and j.
template <class Matrix, class T = detail::element_of<Matrix>>
void gradient_2d(const context& ctx, const Matrix& d, const detail::input_for<Matrix>& u,
                 const detail::output_like<Matrix>& ur, const detail::output_like<Matrix>& us,
                 const run_options& options = {}) {
  const view<const T> matrix = d;
  detail::any_term_arrays arrays{{}, matrix, {u}};
  arrays.out = {ur, us};
  detail::run_term<T>(ctx, term::gradient_2d, arrays, options);
}

/// Enqueues the Laplacian, with the factors rr, rs and ss.
template <class Matrix, class T = detail::element_of<Matrix>>
void laplacian_2d(const context& ctx, const Matrix& d, const detail::input_for<Matrix>& u,
                  const detail::inputs_like<Matrix>& g, const detail::output_like<Matrix>& out,
                  const run_options& options = {}) {
  const view<const T> matrix = d;
  detail::any_term_arrays arrays{{}, matrix, {u}, detail::erased_array(g)};
  arrays.out = {out};
  detail::run_term<T>(ctx, term::laplacian_2d, arrays, options);
}

/// Enqueues a q x n matrix along both axes of `u`.
template <class Matrix, class T = detail::element_of<Matrix>>
void interpolate_2d(const context& ctx, const Matrix& interpolation, const detail::input_for<Matrix>& u,
                    const detail::output_like<Matrix>& out, const run_options& options = {}) {
  const view<const T> matrix = interpolation;
  detail::any_term_arrays arrays{matrix, {}, {u}};
  arrays.out = {out};
  detail::run_term<T>(ctx, term::interpolate_2d, arrays, options);
}

/// A function and the layouts of its arrays.
struct term_problem {
  spectral::term term = spectral::term::helmholtz;
  term_arrays<layout> arrays{};
  bool has_h2 = false;  ///< Set it if the runs pass an `h2`.
};

/// Any of the functions above, planned once to run many times.
template <class T>
class term_plan : public plan {
 public:
  term_plan(const context& ctx, const term_problem& p, const plan_options& options = {})
      : plan(ctx, detail::term_request(p.term, p.arrays, p.has_h2), {dtype_of<T>}, options),
        term_(p.term),
        takes_h2_(p.has_h2 || p.arrays.mass || p.arrays.h2_field) {}

  /// Enqueues it. The views must have the planned layouts.
  void operator()(const term_views<T>& arrays, const term_options<T>& options = {}) const {
    if (options.h2 && !takes_h2_)
      throw error(errc::invalid_argument, "spectral: h2 came, but the plan has no mass term");
    const detail::request call = detail::term_request(term_, arrays, false);
    detail::with_term_options(options, [&](const detail::any_options& each_run) {
      detail::check_term_factors(call.op, dtype_of<T>, each_run);
      run(call.operands, each_run);
    });
  }

 private:
  term term_;
  bool takes_h2_;
};

}  // namespace spectral
}  // namespace warpnest
