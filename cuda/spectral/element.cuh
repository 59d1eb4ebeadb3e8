#pragma once

#include "cuda/common/unrolled.cuh"
#include "cuda/common/vector_loop.cuh"
#include "cuda/spectral/shapes.hpp"

namespace warpnest::kernels {

struct node {
  int k, j, i;

  [[nodiscard]] __device__ int offset(field_shape by) const { return k * by.k + j * by.j + i * by.i; }
};

/// One element of every field. The strides within it are constants, so most addresses cost nothing.
template <class T, class Shape>
struct element_view {
  static constexpr int n = Shape::value.form.n, laplacian_out = mass_field + Shape::value.form.mass;
  template <int Field>
  static constexpr field_shape shape = Shape::value.form.field[Field];

  const spectral_args<T>& args;
  index_t number;

  /// The address of point `place + further`. Pass a compile-time offset as `further`: only then does the compiler keep
  /// one base address for several points, and use immediate offsets.
  template <int Field>
  [[nodiscard]] __device__ T* at(node place, node further = {}) const {
    constexpr field_shape stride = shape<Field>;
    return anchored(args.field[Field].data + number * args.field[Field].stride[0] + place.offset(stride)) +
           further.offset(stride);
  }

  /// Whether fields `Begin` to `End` each have one stride between consecutive points, across lines and planes too.
  template <int Begin, int End>
  static constexpr __device__ bool are_packed() {
    if constexpr (Begin < End) {
      constexpr field_shape stride = shape<Begin>;
      return stride.j == n * stride.i && stride.k == n * stride.j && are_packed<Begin + 1, End>();
    }
    return true;
  }

  /// Prefetches some planes of an input into L2, if it is contiguous with `Step` values at each point.
  template <int Field, int Step = 1>
  __device__ void prefetch(int first_plane, int planes) const {
    if constexpr (are_packed<Field, Field + 1>() && shape<Field>.i == Step)
      prefetch_range(at<Field>({first_plane, 0, 0}), planes * n * n * Step);
  }

  /// Prefetches all of u for the element one wave later, whose block is likely to follow this one on its SM.
  __device__ void prefetch_next() const {
    const element_view next{args, number + Shape::value.wave};
    if (Shape::value.wave > 0 && threadIdx.x == 0 && next.number < args.elements) next.template prefetch<0>(0, n);
  }

  /// Calls `action<Interleaved>()`, which turns the run-time layout of the factors into a template argument.
  template <class Action>
  __device__ void with_factor_layout(const Action& action) const {
    if constexpr (Shape::value.form.may_interleave) {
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
