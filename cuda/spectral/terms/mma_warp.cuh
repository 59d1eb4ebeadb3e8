#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/common/spread_matrix.cuh"
#include "cuda/spectral/terms/fields.cuh"

namespace warpnest::kernels {

/// One warp of a block that has every component of one element, and works on its planes with the FP64 tensor cores.
template <class Shape>
struct term_warp {
  static constexpr int n = Shape::value.n, q = Shape::value.q, components = Shape::value.term.components;
  static constexpr int warps = Shape::value.threads / warp_lanes;
  static constexpr int line_pitch = Shape::value.line_pitch(), plane_pitch = Shape::value.plane_pitch();
  using square = spread_matrix<n, n>;

  term_fields<double, Shape> fields;

  /// One of a component's two cubes in shared memory.
  static __device__ double* cube(int component, int number) {
    constexpr int pitch = Shape::value.cube_pitch();
    return dynamic_shared<double>() + (2 * component + number) * pitch;
  }

  template <int Rows, int Columns>
  [[nodiscard]] __device__ spread_matrix<Rows, Columns> matrix(int role, bool transposed = false) const {
    const auto& view = fields.args.array[role];
    return spread_matrix<Rows, Columns>::load(view.data, view.stride[transposed ? 3 : 2],
                                              view.stride[transposed ? 2 : 3]);
  }

  static __device__ int first_plane() { return warps == 1 ? 0 : static_cast<int>(threadIdx.x / warp_lanes); }

  /// Calls `action(component, j)` with this warp's share of the planes of constant j.
  template <class Action>
  static __device__ void for_my_planes_at_j(const Action& action) {
#pragma unroll
    for (int turn = 0; turn < ceil_div(n, warps); ++turn) {
      const int j = first_plane() + turn * warps;
#pragma unroll
      for (int component = 0; component < components; ++component) {
        if ((turn + 1) * warps <= n || j < n) action(component, j);
      }
    }
  }

  /// Prefetches a plane of constant k of some arrays into the L2 cache, if there is such a plane.
  template <int FirstRole, int EndRole>
  __device__ void prefetch(int k) const {
    if (threadIdx.x % warp_lanes == 0 && k < q) fields.template prefetch<FirstRole, EndRole, q>(k, 1);
  }

  __device__ void store_at_j(int component, int j, const square& result, const scaled_store<double>& epilogue) const {
    constexpr field_shape stride = Shape::value.term.strides[out_role];
    double* const first = fields.of_component(component).template at<out_role>({0, j, 0});
    square::for_each([&](auto at) { epilogue.store(&at.of(first, stride.k, stride.i), result[at]); });
  }
};

}  // namespace warpnest::kernels
