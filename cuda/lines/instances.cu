#include "cuda/lines/sparse.cuh"

namespace warpnest::kernels {

template <class T>
instance lines_instances<T>::plain() {
  return instance_of(lines_plain<T>, lines_plain_registers);
}

template <class T>
instance lines_instances<T>::expected() {
  return instance_of(lines_expected<T>);
}

template struct lines_instances<float>;
template struct lines_instances<double>;

}  // namespace warpnest::kernels
