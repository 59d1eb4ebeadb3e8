#include <cstdint>
#include <type_traits>

#include "cuda/update/update.cuh"

namespace warpnest::kernels {

template <class T>
instance update_instances<T>::update([[maybe_unused]] bool is_fill, bool wide) {
  constexpr int width = widest_access / sizeof(T);
  void (*kernel)(update_args<T>) = wide ? kernels::update<T, true, width> : kernels::update<T, true, 1>;
  if constexpr (std::is_floating_point_v<T>) {
    if (!is_fill) kernel = wide ? kernels::update<T, false, width> : kernels::update<T, false, 1>;
  }
  return instance_of(kernel, update_registers);
}

template <class T>
instance update_instances<T>::expected() {
  return instance_of(update_expected<T>, update_registers);
}

template struct update_instances<float>;
template struct update_instances<double>;
template struct update_instances<std::int32_t>;
template struct update_instances<std::int64_t>;

}  // namespace warpnest::kernels
