/// Einstein sums: `out = alpha * (sum of products of the inputs) + beta * out`.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/plan.hpp"
#include "warpnest/view.hpp"

namespace warpnest {

/// The most inputs that a contraction may have.
inline constexpr int max_contract_inputs = 8;

/// The subscripts of a contraction, and a layout for each of their terms.
struct contract_problem {
  std::string subscripts{};  ///< As NumPy's einsum has them, such as "eij,ej->ei".
  std::vector<layout> inputs{};
  layout out{};
  /// The pointers' expected alignment in bytes. A run on less aligned pointers is correct, but slower.
  int alignment = 16;
  std::vector<int> conjugated{};  ///< The positions, from 0, of the inputs that the runs take `conjugated()`.
};

namespace detail {
const core::operation& contract_operation();

inline request request_for(const contract_problem& p) {
  return conjugating({contract_operation(), {p.inputs, p.out}, {}, {}, p.subscripts}, p.conjugated);
}

}  // namespace detail

/// A contraction planned once, to run many times.
template <class T>
class contract_plan : public plan {
 public:
  contract_plan(const context& ctx, const contract_problem& problem, const plan_options& options = {})
      : plan(ctx, detail::request_for(problem), {dtype_of<T>, problem.alignment}, options) {}

  /// Enqueues the contraction. The views must have the planned layouts.
  void operator()(const std::vector<view<const T>>& inputs, const view<T>& out,
                  const scaled_options<T>& options = {}) const {
    run(detail::operand_list(inputs, out), detail::erased(options));
  }
};

/// These enqueue a contraction. The first call with these subscripts and layouts plans it, and the context keeps the
/// plan. Where nothing is summed, an input may be the output itself.
template <class Out>
void contract(const context& ctx, std::string_view subscripts, const std::vector<detail::input_for<Out>>& inputs,
              const Out& out, const scaled_options<detail::element_of<Out>>& options = {}) {
  detail::run(ctx, {detail::contract_operation(), {inputs, detail::output(view(out))}, {}, {}, subscripts},
              detail::erased(options));
}
inline void contract(const context& ctx, std::string_view subscripts, const std::vector<view<const float>>& inputs,
                     const view<float>& out, const scaled_options<float>& options = {}) {
  detail::run(ctx, {detail::contract_operation(), {inputs, out}, {}, {}, subscripts}, detail::erased(options));
}
inline void contract(const context& ctx, std::string_view subscripts, const std::vector<view<const double>>& inputs,
                     const view<double>& out, const scaled_options<double>& options = {}) {
  detail::run(ctx, {detail::contract_operation(), {inputs, out}, {}, {}, subscripts}, detail::erased(options));
}

}  // namespace warpnest
