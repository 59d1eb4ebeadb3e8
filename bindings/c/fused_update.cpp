/// Several updates and a dot in one pass.
#include "bindings/c/boundary.hpp"

using namespace warpnest;
using namespace warpnest::c_api;

namespace {

/// Calls `action` with the arguments in the descriptor's order.
template <class Action>
auto with_steps(const wn_update_step* first, int count, const wn_update_dot* dot, const Action& action) {
  const std::span steps = list_of(first, count, "steps");
  detail::check_update_steps(steps.size());
  const auto optional = [](const wn_view& given) { return std::span(&given, is_given(given) ? 1 : 0); };
  std::array<arguments::views, 3 * max_update_steps + 3> v;
  std::array<detail::any_scalar, 2 * max_update_steps> factors;
  const dtype type = type_of(steps.front().x.type);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    v[3 * i] = steps[i].x;
    v[3 * i + 1] = optional(steps[i].factor);
    v[3 * i + 2] = steps[i].y;
    factors[2 * i] = erased(steps[i].alpha, type, 1);
    factors[2 * i + 1] = erased(steps[i].beta, type, 1);
  }
  if (dot != nullptr) {
    v[12] = optional(dot->weight);
    v[13] = optional(dot->partner);
    v[14] = optional(dot->result);
  }
  return action(
      {.op = detail::update_operation(),
       .operands = {v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11], v[12], v[13], v[14]},
       .more_factors = factors});
}

}  // namespace

wn_status wn_update(const wn_context* context, const wn_update_step* steps, int count, const wn_update_dot* dot,
                    const wn_options* options) {
  return guarded(
      [&] { with_steps(steps, count, dot, [&](const arguments& given) { enqueue(context, given, options); }); });
}

wn_status wn_plan_update(const wn_context* context, const wn_update_step* steps, int count, const wn_update_dot* dot,
                         const wn_options* options, wn_plan** made) {
  return created(made, [&] {
    return with_steps(steps, count, dot, [&](const arguments& given) { return make_plan(context, given, options); });
  });
}
