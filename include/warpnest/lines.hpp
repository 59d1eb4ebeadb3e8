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

namespace ops::lines {
class operator_set;
}

/// What the band of a `line_system` holds.
enum class band_kind {
  cholesky_factor,    ///< L itself.
  positive_definite,  ///< The lower half of `L Lᵀ`, which the library factors.
};

/// One variable's system, in host or device memory.
template <class T>
struct line_system {
  /// rank x band. Element (m, d) is the matrix's (m, m - d), so column 0 is the diagonal. Those with d > m are not
  /// read.
  view<const T> band;
  /// Γ, rank x length. Without it, the length is the rank.
  std::optional<view<const T>> gamma{};
  band_kind kind = band_kind::cholesky_factor;
};

namespace detail {
struct any_line_system {
  any_view band, gamma;  ///< An absent one has no layout.
  band_kind kind;
};

using line_operators = std::shared_ptr<const ops::lines::operator_set>;
line_operators make_line_operators(const context& where, const std::vector<any_line_system>& systems);
}  // namespace detail

/// The operators of one axis, copied when it is made. It is immutable and cheap to copy.
template <class T>
class line_operator {
 public:
  /// A system for each variable, or one for them all.
  line_operator(const context& where, const std::vector<line_system<T>>& systems) {
    std::vector<detail::any_line_system> erased;
    for (const line_system<T>& each : systems)
      erased.push_back({each.band, each.gamma ? detail::any_view(*each.gamma) : detail::any_view(), each.kind});
    set_ = detail::make_line_operators(where, erased);
  }

  [[nodiscard]] const detail::line_operators& erased() const noexcept { return set_; }

 private:
  detail::line_operators set_;
};

/// An operator, and the axis of the state that its lines run along.
struct line_sweep {
  template <class T>
  line_sweep(const line_operator<T>& with, int along) : operators(with.erased()), axis(along) {}
  line_sweep(detail::line_operators erased, int along) : operators(std::move(erased)), axis(along) {}

  detail::line_operators operators;
  int axis;
};

/// More are refused.
inline constexpr int max_line_sweeps = 8;

/// The layouts of the state.
struct lines_problem {
  layout in{};
  layout out{};  ///< With the extents of `in`.
  /// The axis along which the variables lie. It is needed if an operator has a system for each.
  std::optional<int> variable_axis{};
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but slower.
  int alignment = 16;
};

/// For the one-call form: what a plan's problem would say, and then `run_options`.
struct lines_options {
  std::optional<int> variable_axis{};  ///< As in `lines_problem`.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
std::shared_ptr<const core::plan_state> plan_lines(const context& where, dtype type,
                                                   const std::vector<line_sweep>& sweeps, const lines_problem& problem,
                                                   const plan_options& options);
void solve_lines(const context& where, const std::vector<line_sweep>& sweeps, any_view in, any_view out,
                 const lines_options& options);
}  // namespace detail

/// Sweeps planned once, to run many times. It keeps their operators.
template <class T>
class lines_plan : public plan {
 public:
  /// The sweeps run in their order.
  lines_plan(const context& where, const std::vector<line_sweep>& sweeps, const lines_problem& problem,
             const plan_options& options = {})
      : plan(detail::plan_lines(where, dtype_of<T>, sweeps, problem, options)),
        sweeps_(std::make_shared<const std::vector<line_sweep>>(sweeps)) {}

  /// Enqueues the sweeps. The views must have the planned layouts, and may be the same view.
  void operator()(const view<const T>& in, const view<T>& out, const run_options& options = {}) const {
    run({in, out}, detail::erased(options, sweeps_.get()));
  }

 private:
  std::shared_ptr<const std::vector<line_sweep>> sweeps_;
};

/// Enqueues the first sweep from `in` to `out`, which may be the same view, and the others in place on `out`.
/// The first call with this structure and these layouts plans them, and the context keeps the plan.
template <class Out>
void solve_lines(const context& where, const std::vector<line_sweep>& sweeps, const detail::input_for<Out>& in,
                 const Out& out, const lines_options& options = {}) {
  detail::solve_lines(where, sweeps, in, detail::output(view(out)), options);
}

}  // namespace warpnest
