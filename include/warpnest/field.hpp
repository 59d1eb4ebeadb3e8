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

/// An odd table is multiplied by the sign of `target - source`, which is 0 where they are level.
enum class parity { even, odd };

/// These arrays follow a grid's axes: (layer, row, column).
struct field_table_options {
  std::vector<std::array<parity, 3>> parities{};  ///< One for each table. Without any, all are even.
  std::array<bool, 3> periodic{};                 ///< Along these, a source counts at its nearest image.
};

namespace detail {
constants make_field_tables(const context& where, const std::vector<any_view>& tables,
                            const field_table_options& options);
}  // namespace detail

/// The tables W, copied when it is made. It is immutable and cheap to copy.
template <class T>
class field_tables {
 public:
  /// Nine tables (00, 01, 02, 10, ...), six symmetric ones (00, 01, 02, 11, 12, 22), or one for a scalar field, in host
  /// or device memory. Each is (target layer, source layer, |row offset|, |column offset|), or
  /// (|layer offset|, |row offset|, |column offset|) if the layers are alike, or the last two for a single layer.
  field_tables(const context& where, const std::vector<view<const T>>& tables, const field_table_options& options = {})
      : set_(detail::make_field_tables(where, {tables.begin(), tables.end()}, options)) {}

  [[nodiscard]] const detail::constants& erased() const noexcept { return set_; }

 private:
  detail::constants set_;
};

/// A layout for each component. All have the grid's extents: (layer, row, column), or (row, column) for one layer.
struct field_problem {
  std::vector<layout> m{};
  std::vector<layout> h{};
  std::optional<layout> scale{};  ///< For runs that bring one.
};

/// For a run and for the one-call form. `h = alpha * sum + beta * h`, so a beta of 1 accumulates.
template <class T>
struct field_options {
  std::optional<view<const T>> scale{};  ///< A factor for each source.
  scalar<T> alpha = 1;                   ///< At 0, the inputs do not count, even if they are NaN.
  scalar<T> beta = 0;                    ///< At 0, h is not read.
  stream_ref stream = nullptr;
  void* workspace = nullptr;
};

namespace detail {
std::shared_ptr<const core::plan_state> plan_field(const context& where, dtype type, const constants& tables,
                                                   const field_problem& problem, const plan_options& options);

/// One call without its types.
struct field_call {
  template <class T>
  field_call(const constants& tables, const std::vector<view<const T>>& m, const std::vector<view<T>>& h,
             const field_options<T>& given)
      : type(dtype_of<T>), sources(m.size()), targets(h.size()), options(erased(given, tables.get())) {
    operands.reserve(sources + 1 + targets);
    operands.assign(m.begin(), m.end());
    if (given.scale) operands.emplace_back(*given.scale);
    operands.insert(operands.end(), h.begin(), h.end());
  }

  /// Refuses other numbers of arrays than these.
  void expect(std::size_t components, bool scaled) const;

  dtype type;
  std::size_t sources, targets;
  any_options options;
  std::vector<any_view> operands;
};

void field_sum(const context& where, const field_call& call);
}  // namespace detail

/// A field sum planned once, to run many times. It keeps its tables.
template <class T>
class field_plan : public plan {
 public:
  field_plan(const context& where, const field_tables<T>& tables, const field_problem& problem,
             const plan_options& options = {})
      : plan(detail::plan_field(where, dtype_of<T>, tables.erased(), problem, options)),
        tables_(tables.erased()),
        components_(problem.m.size()),
        scaled_(problem.scale.has_value()) {}

  /// Enqueues the sum. The views must have the planned layouts.
  void operator()(const std::vector<view<const T>>& m, const std::vector<view<T>>& h,
                  const field_options<T>& options = {}) const {
    const detail::field_call call(tables_, m, h, options);
    call.expect(components_, scaled_);
    run(call.operands.data(), call.operands.size(), call.options);
  }

 private:
  detail::constants tables_;
  std::size_t components_;
  bool scaled_;
};

/// Enqueues a field sum. The first call with these tables and layouts plans it, and the context keeps the plan.
template <class T>
void field_sum(const context& where, const field_tables<T>& tables,
               const typename detail::same<std::vector<view<const T>>>::type& m,
               const typename detail::same<std::vector<view<T>>>::type& h, const field_options<T>& options = {}) {
  detail::field_sum(where, {tables.erased(), m, h, options});
}

}  // namespace warpnest
