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
};

}  // namespace warpnest::kernels
