#include <cstdint>
#include <type_traits>

#include "cuda/update/update.cuh"

namespace warpnest::kernels {
namespace {

template <class X, class Y, bool Fill>
instance of_width(bool wide) {
  constexpr int width = widest_access / greater(sizeof(X), sizeof(Y));
  void (*const kernel)(update_args<update_factor<X, Y>>) = wide ? update<X, Y, Fill, width> : update<X, Y, Fill, 1>;
  return instance_of(kernel, update_registers);
}

template <class Y, class... X>
instance from_one_of(dtype x, bool wide) {
  instance found{};
  ((found = x == dtype_of<X> ? of_width<X, Y, false>(wide) : found), ...);
  return found;
}

}  // namespace

template <class Y>
instance update_instances<Y>::fill(bool wide) {
  return of_width<Y, Y, true>(wide);
}

template <class Y>
instance update_instances<Y>::axpby([[maybe_unused]] dtype x, [[maybe_unused]] bool wide) {
  if constexpr (std::is_integral_v<Y>) {
    return {};
  } else if constexpr (is_complex<Y>) {
    return from_one_of<Y, complex<float>, complex<double>>(x, wide);
  } else {
    return from_one_of<Y, float, double, float16, bfloat16>(x, wide);
  }
}

template <class Y>
instance update_instances<Y>::expected() {
  return instance_of(update_expected<Y>, update_registers);
}

template struct update_instances<float>;
template struct update_instances<double>;
template struct update_instances<std::int32_t>;
template struct update_instances<std::int64_t>;
template struct update_instances<complex<float>>;
template struct update_instances<complex<double>>;
template struct update_instances<float16>;
template struct update_instances<bfloat16>;

}  // namespace warpnest::kernels
