#include "cuda/contract/expected.cuh"
#include "cuda/contract/plain.cuh"

namespace warpnest::kernels {

template <class T>
instance contract_instances<T>::plain() {
  return {reinterpret_cast<const void*>(contract_plain<T>), contract_plain_registers, 0};
}

template <class T>
instance contract_instances<T>::expected() {
  return {reinterpret_cast<const void*>(contract_expected<T>), 0, 0};
}

template struct contract_instances<float>;
template struct contract_instances<double>;

}  // namespace warpnest::kernels
