#include "cuda/gemm/args.hpp"
#include "cuda/gemm/block_dot.cuh"
#include "cuda/gemm/expected.cuh"
#include "cuda/gemm/plain.cuh"
#include "cuda/gemm/staged.cuh"
#include "cuda/gemm/sum_splits.cuh"

namespace warpnest::kernels {

template <int Size, bool AAlongK, bool BAlongK>
struct general {
  static constexpr gemm_shape value = general_shape(Size, AAlongK, BAlongK);
};

namespace {

template <class T, int Size>
instance tiled_of_size(bool a_along_k, bool b_along_k) {
  void (*const by_order[2][2])(gemm_staged_args<T>) = {
      {gemm_staged<T, general<Size, false, false>>, gemm_staged<T, general<Size, false, true>>},
      {gemm_staged<T, general<Size, true, false>>, gemm_staged<T, general<Size, true, true>>}};
  return instance_of(by_order[a_along_k ? 1 : 0][b_along_k ? 1 : 0], general_registers);
}

}  // namespace

template <class T>
instance gemm_instances<T>::plain() {
  return instance_of(gemm_plain<T>, gemm_simple_registers);
}

template <class T>
instance real_gemm_instances<T>::block_dot() {
  return instance_of(gemm_block_dot<T>, gemm_simple_registers, sizeof(typename gemm_block_sum<T>::TempStorage));
}

template <class T>
instance gemm_instances<T>::sum_splits() {
  return instance_of(gemm_sum_splits<T>, gemm_simple_registers);
}

template <class T>
instance real_gemm_instances<T>::sum_tiles() {
  return instance_of(gemm_sum_tiles<T>, gemm_simple_registers);
}

template <class T>
instance gemm_instances<T>::expected() {
  return instance_of(gemm_expected<T>, gemm_simple_registers);
}

template <class T>
instance real_gemm_instances<T>::tiled(int size, bool a_along_k, bool b_along_k) {
  if (size == general_sizes[0]) return tiled_of_size<T, general_sizes[0]>(a_along_k, b_along_k);
  if (size == general_sizes[1]) return tiled_of_size<T, general_sizes[1]>(a_along_k, b_along_k);
  return tiled_of_size<T, general_sizes[2]>(a_along_k, b_along_k);
}

template struct gemm_instances<float>;
template struct gemm_instances<double>;
template struct gemm_instances<complex<float>>;
template struct gemm_instances<complex<double>>;
template struct gemm_instances<float16>;
template struct gemm_instances<bfloat16>;
template struct real_gemm_instances<float>;
template struct real_gemm_instances<double>;

}  // namespace warpnest::kernels
