#include "cuda/lines/sparse.cuh"

namespace warpnest::kernels {

template <class T>
instance lines_instances<T>::plain() {
  return {reinterpret_cast<const void*>(lines_plain<T>), lines_plain_registers, 0};
}

template <class T>
instance lines_instances<T>::expected() {
  return {reinterpret_cast<const void*>(lines_expected<T>), 0, 0};
}

template struct lines_instances<float>;
template struct lines_instances<double>;

}  // namespace warpnest::kernels
