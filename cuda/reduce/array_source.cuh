#pragma once

#include "cuda/common/access.cuh"
#include "cuda/reduce/args.hpp"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// The products of the elements of `Inputs` arrays.
template <class T, int Inputs>
struct array_source : reduce_inputs {
  static constexpr bool opaque = false;
  template <int Width>
  struct loaded {
    pack<T, Width> of[Inputs];
  };

  template <int Width>
  [[nodiscard]] __device__ loaded<Width> load(const offsets& at) const {
    loaded<Width> packs;
    for (int i = 0; i < Inputs; ++i) packs.of[i] = load_pack<Width>(static_cast<const T*>(data[i]) + at.of[1 + i]);
    return packs;
  }

  template <int Width>
  static __device__ T value(const loaded<Width>& packs, int element) {
    auto product = static_cast<wrapping<T>>(packs.of[0].item[element]);
    for (int i = 1; i < Inputs; ++i) product *= static_cast<wrapping<T>>(packs.of[i].item[element]);
    return static_cast<T>(product);
  }

  /// The number of elements from `at` to the next aligned pack. The host ensures that it is the same for all inputs.
  template <int Width>
  [[nodiscard]] __device__ int to_next_pack(const offsets& at) const {
    return elements_to_next_pack<Width>(static_cast<const T*>(data[0]) + at.of[1]);
  }
};

}  // namespace warpnest::kernels
