#pragma once

namespace warpnest::kernels {

/// Calls `action.operator()<i>()` for each i from `Begin` up to `End`, for a body that needs its index as a constant.
template <int Begin, int End, class Action>
__device__ void for_each_constant(const Action& action) {
  if constexpr (Begin < End) {
    action.template operator()<Begin>();
    for_each_constant<Begin + 1, End>(action);
  }
}

}  // namespace warpnest::kernels
