#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/spectral/args.hpp"

namespace warpnest::kernels {

struct node {
  int k, j, i;
};

/// Calls `action(l, value)` for the first `Count` values of a line, with the widest accesses that its pitch allows.
template <int Count, int Pitch, class T, class Action>
__device__ void for_each_in_line(const T* line, const Action& action) {
  constexpr int width = lesser<int>(Pitch & -Pitch, widest_access / sizeof(T));
#pragma unroll
  for (int first = 0; first < Count; first += width) {
    const pack<T, width> some = load_pack<width>(line + first);
#pragma unroll
    for (int w = 0; w < width; ++w) {
      if (first + w < Count) action(first + w, some.item[w]);
    }
  }
}

/// One element of every field. The strides within it are constants, so most addresses cost nothing.
template <class T, class Shape>
struct element_view {
  static constexpr int laplacian_out = mass_field + Shape::value.mass;
  template <int Field>
  static constexpr field_shape shape = Shape::value.field[Field];

  const spectral_args<T>& args;
  index_t number;

  /// The compiler shares one address between points only if their constant distance is given apart, as `further`.
  template <int Field>
  [[nodiscard]] __device__ T* at(node place, node further = {}) const {
    constexpr field_shape stride = shape<Field>;
    const auto offset = [](node p, field_shape by) { return p.k * by.k + p.j * by.j + p.i * by.i; };
    return anchored(args.field[Field].data + number * args.field[Field].stride[0] + offset(place, stride)) +
           offset(further, stride);
  }

  /// Calls `action` with whether the factors are interleaved, as a constant.
  template <class Action>
  __device__ void with_factor_layout(const Action& action) const {
    if constexpr (Shape::value.may_interleave) {
      if (args.interleaved) return action.template operator()<true>();
    }
    action.template operator()<false>();
  }

  template <bool Interleaved>
  [[nodiscard]] __device__ point_factors<T> factors(node place, node further) const {
    point_factors<T> all;
    for_each_constant<0, factor_count / 2>([&]<int Pair> {
      const pack<T, 2> two = Interleaved
                                 ? load_pack<2>(at<1>(place, further) + 2 * Pair)
                                 : pack<T, 2>{{*at<1 + 2 * Pair>(place, further), *at<2 + 2 * Pair>(place, further)}};
      all.of[2 * Pair] = two.item[0];
      all.of[2 * Pair + 1] = two.item[1];
    });
    return all;
  }
};

}  // namespace warpnest::kernels
