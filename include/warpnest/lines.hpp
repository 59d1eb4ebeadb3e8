/// Banded solves along the lines of a grid: each line `b` becomes `Γᵀ (L Lᵀ)⁻¹ Γ b`.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// What the band of a `line_system` holds.
enum class band_kind {
  cholesky_factor,    ///< L itself.
  positive_definite,  ///< The lower half of `L Lᵀ`, which the library factors.
};

/// One variable's system, in host or device memory.
template <class T>
struct line_system {
  /// rank x band. Element (m, d) is the matrix's (m, m - d), so column 0 is the diagonal. Any with d > m is ignored.
  view<const T> band;
  /// Γ, rank x length. Without it, the length is the rank.
  std::optional<view<const T>> gamma{};
  band_kind kind = band_kind::cholesky_factor;
};

namespace detail {
struct any_line_system {
  any_view band, gamma;  ///< An absent `gamma` has a null `shape`.
  band_kind kind;
};

constant_use make_line_operators(const context& ctx, const std::vector<any_line_system>& systems);

}  // namespace detail

/// The operators of one axis, copied when it is made. It is immutable and cheap to copy.
template <class T>
class line_operator {
 public:
  /// A system for each variable, or one for them all.
  line_operator(const context& ctx, const std::vector<line_system<T>>& systems) {
    std::vector<detail::any_line_system> erased;
    for (const line_system<T>& each : systems)
      erased.push_back({each.band, each.gamma ? detail::any_view(*each.gamma) : detail::any_view(), each.kind});
    set_ = detail::make_line_operators(ctx, erased);
  }

  [[nodiscard]] const detail::constant_use& erased() const noexcept { return set_; }

 private:
  detail::constant_use set_;
};

/// An operator, and the axis of the state that its lines run along.
struct line_sweep : detail::constant_use {
  template <class T>
  line_sweep(const line_operator<T>& with, int along) : constant_use{with.erased().data, along} {}
};

/// The most sweeps that one call may have.
inline constexpr int max_line_sweeps = 8;

/// The layouts of the state.
struct lines_problem {
  layout in{};
  layout out{};  ///< With the extents of `in`.
  /// The axis along which the variables lie. It is needed if an operator has a system for each.
  std::optional<int> variable_axis{};
  /// The pointers' expected alignment in bytes. A run on less aligned pointers is correct, but slower.
  int alignment = 16;
};

/// For the one-call form: the options of `lines_problem`, then those of `run_options`.
struct lines_options {
  std::optional<int> variable_axis{};  ///< As in `lines_problem`.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
const core::operation& lines_operation();

inline request lines_request(const std::vector<line_sweep>& sweeps, any_view in, any_view out,
                             std::optional<int> variable_axis) {
  return {
      lines_operation(), {in, out}, {variable_axis ? *variable_axis : option::unset}, {sweeps.begin(), sweeps.end()}};
}

}  // namespace detail

/// Sweeps planned once, to run many times. It keeps their operators.
template <class T>
class lines_plan : public plan {
 public:
  /// The sweeps run in their order.
  lines_plan(const context& ctx, const std::vector<line_sweep>& sweeps, const lines_problem& problem,
             const plan_options& options = {})
      : plan(ctx, detail::lines_request(sweeps, problem.in, problem.out, problem.variable_axis),
             {dtype_of<T>, problem.alignment}, options) {}

  /// Enqueues the sweeps. The views must have the planned layouts, and may be the same view.
  void operator()(const view<const T>& in, const view<T>& out, const run_options& options = {}) const {
    run(detail::operand_list(in, out), detail::erased(options));
  }
};

/// Enqueues the first sweep from `in` to `out`, which may be the same view, and the others in place on `out`.
/// The first call with this structure and these layouts plans them, and the context keeps the plan.
template <class Out>
void solve_lines(const context& ctx, const std::vector<line_sweep>& sweeps, const detail::input_for<Out>& in,
                 const Out& out, const lines_options& options = {}) {
  detail::run(ctx, detail::lines_request(sweeps, in, detail::output(view(out)), options.variable_axis),
              {{}, {}, options.stream, options.workspace});
}

}  // namespace warpnest
