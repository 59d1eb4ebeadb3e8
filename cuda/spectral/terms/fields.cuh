#pragma once

#include "cuda/spectral/element.cuh"
#include "cuda/spectral/terms/args.hpp"

namespace warpnest::kernels {

/// One element of every array of a `term_op`, with the constant strides that `element_view` has too.
template <class T, class Shape>
struct term_fields {
  const term_args<T>& args;
  index_t element;
  int component = 0;

  /// The address of point `place + further`. The fields and the outputs are those of `component`.
  template <int Role>
  [[nodiscard]] __device__ T* at(node place, node further = {}) const {
    constexpr field_shape stride = Shape::value.term.strides[Role];
    const auto& view = args.array[Role == u_role || Role == out_role ? Role + component : Role];
    return anchored(view.data + element * view.stride[0] + place.offset(stride)) + further.offset(stride);
  }

  [[nodiscard]] __device__ term_fields of_component(int number) const { return {args, element, number}; }

  /// A constant times a coefficient at plane k of a column, or the constant alone if the call has no such field.
  template <int Role>
  [[nodiscard]] __device__ T times(T constant, node column, int k) const {
    if constexpr (Shape::value.term.has(Role)) return constant * *at<Role>(column, {k, 0, 0});
    return constant;
  }

  [[nodiscard]] __device__ bool has_mass_term() const {
    return Shape::value.term.trilinear != 0 ? args.has_mass_term != 0 : Shape::value.term.has(mass_role);
  }

  /// Prefetches some planes of `Side` x `Side` points into the L2 cache, for each of these arrays that is contiguous.
  template <int FirstRole, int EndRole, int Side>
  __device__ void prefetch(int first_plane, int planes) const {
    for_each_constant<FirstRole, EndRole>([&]<int Role> {
      constexpr field_shape stride = Shape::value.term.strides[Role];
      if constexpr (stride.i == 1 && stride.j == Side && stride.k == Side * Side)
        prefetch_range(at<Role>({first_plane, 0, 0}), planes * Side * Side);
    });
  }
};

}  // namespace warpnest::kernels
