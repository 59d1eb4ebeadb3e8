/// The public entries of contract.hpp.
#include "host/core/context_state.hpp"
#include "host/ops/contract/problem.hpp"

namespace warpnest {
namespace {

template <class T>
void one_call(const context& where, std::string_view subscripts, const std::vector<view<const T>>& inputs,
              const view<T>& out, const scaled_options<T>& options) {
  // The length keeps subscripts that hold any bytes apart from the rest of the plan's key.
  const std::string variant = core::variant_of('c', subscripts.size()).append(subscripts);
  where.state().run_kept(variant, detail::operands_of(inputs, out), detail::erased(options), [&](int alignment) {
    contract_problem given{std::string(subscripts), {}, out.layout(), alignment};
    for (const view<const T>& input : inputs) given.inputs.push_back(input.layout());
    return std::make_shared<const ops::contract::problem>(dtype_of<T>, given);
  });
}

}  // namespace

std::shared_ptr<const core::plan_state> detail::plan_contract(const context& where, dtype type,
                                                              const contract_problem& problem,
                                                              const plan_options& options) {
  return where.state().plan(std::make_shared<const ops::contract::problem>(type, problem), options);
}

void contract(const context& where, std::string_view subscripts, const std::vector<view<const float>>& inputs,
              const view<float>& out, const scaled_options<float>& options) {
  one_call(where, subscripts, inputs, out, options);
}

void contract(const context& where, std::string_view subscripts, const std::vector<view<const double>>& inputs,
              const view<double>& out, const scaled_options<double>& options) {
  one_call(where, subscripts, inputs, out, options);
}

}  // namespace warpnest
