/// The public entries of update.hpp.
#include "host/core/context_state.hpp"
#include "host/ops/update/problem.hpp"
#include "warpnest/update.hpp"

namespace warpnest {
namespace {

using ops::update::problem;

template <class T>
void one_call(const context& where, const view<const T>& x, const view<T>& y, const axpby_options<T>& options) {
  const std::array<detail::any_view, 2> views{x, y};
  where.state().run_kept(core::variant_of('a'), views, detail::erased(options), [&](int alignment) {
    return std::make_shared<const problem>(dtype_of<T>, x.layout(), y.layout(), alignment);
  });
}

}  // namespace

std::shared_ptr<const core::plan_state> detail::plan_fill(const context& where, dtype type, const fill_problem& given,
                                                          const plan_options& options) {
  return where.state().plan(std::make_shared<const problem>(type, std::nullopt, given.y, given.alignment), options);
}

std::shared_ptr<const core::plan_state> detail::plan_axpby(const context& where, dtype type, const axpby_problem& given,
                                                           const plan_options& options) {
  return where.state().plan(std::make_shared<const problem>(type, given.x, given.y, given.alignment), options);
}

void detail::fill(const context& where, any_view y, const any_options& options) {
  where.state().run_kept(core::variant_of('f'), {&y, 1}, options, [&](int alignment) {
    return std::make_shared<const problem>(y.type, std::nullopt, *y.shape, alignment);
  });
}

void axpby(const context& where, const view<const float>& x, const view<float>& y,
           const axpby_options<float>& options) {
  one_call(where, x, y, options);
}

void axpby(const context& where, const view<const double>& x, const view<double>& y,
           const axpby_options<double>& options) {
  one_call(where, x, y, options);
}

}  // namespace warpnest
