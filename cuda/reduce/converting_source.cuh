#pragma once

#include "cuda/common/access.cuh"
#include "cuda/reduce/args.hpp"

namespace warpnest::kernels {

/// As the number of inputs of a source: one to three, decided at run time. It spares the build two kernels in three.
inline constexpr int any_inputs = 0;

/// The value of 16 bits in either format. Converting both ways and then selecting avoids a branch for each element.
__device__ inline float widened(float16 stored, bool is_bfloat16) {
  const float as_bfloat16 = with_same_bits<bfloat16>(stored), as_float16 = stored;
  return is_bfloat16 ? as_bfloat16 : as_float16;
}

/// The products of the elements of complex or 16-bit arrays, as accumulators. `float16` stands for both 16-bit types.
template <class T, int Inputs>
struct converting_source : converted_inputs {
  static constexpr bool opaque = false;
  static constexpr int most = Inputs == any_inputs ? 3 : Inputs;
  template <int Width>
  struct loaded {
    pack<T, Width> of[most];
  };

  template <int Width>
  [[nodiscard]] __device__ loaded<Width> load(const offsets& at) const {
    loaded<Width> packs{};
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (has(i)) packs.of[i] = load_pack<Width>(static_cast<const T*>(data[i]) + at.of[1 + i]);
    }
    return packs;
  }

  template <int Width>
  [[nodiscard]] __device__ accumulator<T> value(const loaded<Width>& packs, int element) const {
    accumulator<T> product = number(packs.of[0].item[element], 0);
#pragma unroll
    for (int i = 1; i < most; ++i) {
      if (has(i)) product = unfused_product(product, number(packs.of[i].item[element], i));
    }
    return product;
  }

  /// As in `array_source`.
  template <int Width>
  [[nodiscard]] __device__ int to_next_pack(const offsets& at) const {
    return elements_to_next_pack<Width>(static_cast<const T*>(data[0]) + at.of[1]);
  }

 private:
  [[nodiscard]] __device__ bool has(int input) const {
    return Inputs != any_inputs || input == 0 || data[input] != nullptr;
  }

  [[nodiscard]] __device__ accumulator<T> number(T stored, int input) const {
    if constexpr (is_narrow<T>) {
      return widened(stored, is_bfloat16 != 0);
    } else {
      return conjugate_if((conjugated >> input & 1U) != 0, stored);
    }
  }
};

}  // namespace warpnest::kernels
