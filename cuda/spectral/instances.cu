#include "cuda/spectral/cubes.cuh"
#include "cuda/spectral/expected.cuh"
#include "cuda/spectral/plain.cuh"

namespace warpnest::kernels {

template <class T>
instance spectral_instances<T>::plain() {
  return {reinterpret_cast<const void*>(spectral_plain<T>), 2 * spectral_general_registers, 0};
}

template <class T>
instance spectral_instances<T>::cubes() {
  return {reinterpret_cast<const void*>(spectral_cubes<T>), spectral_general_registers, 0};
}

template <class T>
instance spectral_instances<T>::expected() {
  return {reinterpret_cast<const void*>(spectral_expected<T>), 0, 0};
}

template struct spectral_instances<float>;
template struct spectral_instances<double>;

}  // namespace warpnest::kernels
