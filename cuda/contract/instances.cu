#include "cuda/contract/expected.cuh"
#include "cuda/contract/plain.cuh"

namespace warpnest::kernels {

template <class T>
instance contract_instances<T>::plain() {
  return instance_of(contract_plain<T>, contract_plain_registers);
}

template <class T>
instance contract_instances<T>::expected() {
  return instance_of(contract_expected<T>);
}

template struct contract_instances<float>;
template struct contract_instances<double>;
template struct contract_instances<complex<float>>;
template struct contract_instances<complex<double>>;
template struct contract_instances<float16>;
template struct contract_instances<bfloat16>;

}  // namespace warpnest::kernels
