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

/// More are refused.
inline constexpr int max_contract_inputs = 8;

/// The subscripts of a contraction, and a layout for each of their terms.
struct contract_problem {
  std::string subscripts{};  ///< As NumPy's einsum has them, such as "eij,ej->ei".
  std::vector<layout> inputs{};
  layout out{};
  /// The bytes that the pointers will be aligned to. A run on less aligned ones is right, but slower.
  int alignment = 16;
};

namespace detail {
std::shared_ptr<const core::plan_state> plan_contract(const context& where, dtype type, const contract_problem& problem,
                                                      const plan_options& options);

template <class T>
std::vector<any_view> operands_of(const std::vector<view<const T>>& inputs, const view<T>& out) {
  std::vector<any_view> all;
  all.reserve(inputs.size() + 1);
  all.assign(inputs.begin(), inputs.end());
  all.emplace_back(out);
  return all;
}
}  // namespace detail

/// A contraction planned once, to run many times.
template <class T>
class contract_plan : public plan {
 public:
  contract_plan(const context& where, const contract_problem& problem, const plan_options& options = {})
      : plan(detail::plan_contract(where, dtype_of<T>, problem, options)) {}

  /// Enqueues the contraction. The views must have the planned layouts.
  void operator()(const std::vector<view<const T>>& inputs, const view<T>& out,
                  const scaled_options<T>& options = {}) const {
    const std::vector<detail::any_view> all = detail::operands_of(inputs, out);
    run(all.data(), all.size(), detail::erased(options));
  }
};

/// These enqueue a contraction. The first call with these subscripts and layouts plans it, and the context keeps the
/// plan. Where nothing is summed, an input may be the output itself.
void contract(const context& where, std::string_view subscripts, const std::vector<view<const float>>& inputs,
              const view<float>& out, const scaled_options<float>& options = {});
void contract(const context& where, std::string_view subscripts, const std::vector<view<const double>>& inputs,
              const view<double>& out, const scaled_options<double>& options = {});

}  // namespace warpnest
