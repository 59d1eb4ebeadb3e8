#include "cuda/spectral/cubes.cuh"
#include "cuda/spectral/expected.cuh"
#include "cuda/spectral/fluxes.cuh"
#include "cuda/spectral/plain.cuh"

namespace warpnest::kernels {

template <class T>
instance spectral_instances<T>::plain() {
  return instance_of(spectral_plain<T>, 2 * spectral_general_registers);
}

template <class T>
instance spectral_instances<T>::cubes() {
  return instance_of(spectral_cubes<T>, spectral_general_registers);
}

template <class T>
instance spectral_instances<T>::fluxes() {
  return instance_of(spectral_fluxes<T>, spectral_general_registers);
}

template <class T>
instance spectral_instances<T>::expected() {
  return instance_of(spectral_expected<T>);
}

template struct spectral_instances<float>;
template struct spectral_instances<double>;

}  // namespace warpnest::kernels
