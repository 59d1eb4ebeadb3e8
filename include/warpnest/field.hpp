/// All-pairs sums on a grid: `h_p(target) = Σ scale(source) W_pq(target - source) m_q(source)`.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// An odd table is multiplied by the sign of `target - source` along that axis, where sign(0) = 0.
enum class parity { even, odd };

/// These arrays follow a grid's axes: (layer, row, column).
struct field_table_options {
  std::vector<std::array<parity, 3>> parities{};  ///< One for each table. Without any, all are even.
  std::array<bool, 3> periodic{};                 ///< Periodic axes use the minimum-image convention.
};

namespace detail {
const core::operation& field_operation();
constant_use make_field_tables(const context& ctx, const std::vector<any_view>& tables,
                               const field_table_options& options);
}  // namespace detail

/// The tables W, copied when it is made. It is immutable and cheap to copy.
template <class T>
class field_tables {
 public:
  /// Nine tables (00, 01, 02, 10, ...), six symmetric ones (00, 01, 02, 11, 12, 22), or one for a scalar field, in host
  /// or device memory. Each is (target layer, source layer, |row offset|, |column offset|), or
  /// (|layer offset|, |row offset|, |column offset|) if the layers are alike, or the last two for a single layer.
  field_tables(const context& ctx, const std::vector<view<const T>>& tables, const field_table_options& options = {})
      : set_(detail::make_field_tables(ctx, {tables.begin(), tables.end()}, options)) {}
  /// For the library's own layers.
  explicit field_tables(detail::constant_use made) : set_(std::move(made)) {}

  [[nodiscard]] const detail::constant_use& erased() const noexcept { return set_; }

 private:
  detail::constant_use set_;
};

/// A layout for each component. All have the grid's extents: (layer, row, column), or (row, column) for one layer.
/// A batch of samples that share the tables is (sample, layer, row, column).
struct field_problem {
  std::vector<layout> m{};
  std::vector<layout> h{};
  std::optional<layout> scale{};  ///< Set it if the runs pass a scale.
};

/// For a run and for the one-call form. `h = alpha * sum + beta * h`, so a beta of 1 accumulates.
template <class T>
struct field_options {
  std::optional<view<const T>> scale{};  ///< A factor for each source. Samples share one without their axis.
  scalar<T> alpha = 1;                   ///< At 0, the inputs are ignored, even if they are NaN.
  scalar<T> beta = 0;                    ///< At 0, h is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

/// A field sum planned once, to run many times. It keeps its tables.
template <class T>
class field_plan : public plan {
 public:
  field_plan(const context& ctx, const field_tables<T>& tables, const field_problem& problem,
             const plan_options& options = {})
      : plan(ctx, {detail::field_operation(), {problem.m, problem.scale, problem.h}, {}, {tables.erased()}},
             {dtype_of<T>}, options) {}

  /// Enqueues the sum. The views must have the planned layouts.
  void operator()(const std::vector<view<const T>>& m, const std::vector<view<T>>& h,
                  const field_options<T>& options = {}) const {
    run(detail::operand_list(m, options.scale, h), detail::erased(options));
  }
};

/// Enqueues a field sum. The first call with these tables and layouts plans it, and the context keeps the plan.
template <class T>
void field_sum(const context& ctx, const field_tables<T>& tables,
               const typename detail::same<std::vector<view<const T>>>::type& m,
               const typename detail::same<std::vector<view<T>>>::type& h, const field_options<T>& options = {}) {
  detail::run(ctx, {detail::field_operation(), {m, options.scale, h}, {}, {tables.erased()}}, detail::erased(options));
}

}  // namespace warpnest
