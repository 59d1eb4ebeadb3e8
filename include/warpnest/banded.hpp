/// Tridiagonal, pentadiagonal and wider systems along one axis of a grid, with a matrix for each line.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The most diagonals on each side of the main one.
inline constexpr int max_off_diagonals = 8;

/// The layouts of a banded solve, with the arguments of `solve_banded`.
struct banded_problem {
  std::vector<layout> diagonals{};
  layout b{};
  layout x{};
  int axis = 0;
  std::optional<int> lower{};  ///< As in `banded_options`.
  bool periodic = false;
  std::optional<layout> status{};  ///< Set it if the runs pass a status.
  /// The positions, from 0, of the inputs that the runs take `conjugated()`. `b` follows the diagonals.
  std::vector<int> conjugated{};
};

/// For a plan's run.
struct banded_run_options {
  /// Has the extents of `b` without the axis of the lines. It gets 0 for a line that was solved, -1 if its matrix is
  /// not finite, and k if it is singular, with no pivot for the k-th unknown.
  std::optional<view<std::int32_t>> status{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// For the one-call form: the band, and then the members of `banded_run_options`.
struct banded_options {
  /// How many of the diagonals lie below the main one. By default, as many as above it.
  std::optional<int> lower{};
  bool periodic = false;  ///< Whether entries beyond the ends of a line wrap round. Otherwise they are never used.
  std::optional<view<std::int32_t>> status{};
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
const core::operation& banded_operation();
request request_for(const banded_problem& p);
}  // namespace detail

/// A banded solve planned once, to run many times on any matrices.
template <class T>
class banded_plan : public plan {
 public:
  banded_plan(const context& ctx, const banded_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::request_for(problem), {dtype_of<T>}, options) {}

  /// Enqueues the solve. The views must have the planned layouts.
  void operator()(const std::vector<view<const T>>& diagonals, const view<const T>& b, const view<T>& x,
                  const banded_run_options& options = {}) const {
    run(detail::operand_list(diagonals, b, x, options.status), {{}, {}, options.stream, options.workspace});
  }
};

/// Enqueues the solution of `Σ_d diagonals[d][i] · x[i + d - lower] = b[i]` on every line along `axis`.
///
/// The diagonals run from the lowest to the highest, and broadcast to the extents of `b`. `x` may be the same view as
/// `b`. Lines that need row pivots get them. A line whose matrix is singular or not finite gives NaN.
template <class Out>
void solve_banded(const context& ctx, const std::vector<detail::input_for<Out>>& diagonals,
                  const detail::input_for<Out>& b, const Out& x, int axis, const banded_options& options = {}) {
  detail::run(ctx,
              {detail::banded_operation(),
               {diagonals, b, detail::output(view(x)), options.status},
               {axis, options.lower ? *options.lower : detail::option::unset, options.periodic}},
              {{}, {}, options.stream, options.workspace});
}

}  // namespace warpnest
