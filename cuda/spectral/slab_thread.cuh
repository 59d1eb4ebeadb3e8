#pragma once

#include "cuda/spectral/slab_planes.cuh"

namespace warpnest::kernels {

/// A thread of `spectral_slab`, which moves its points between the fields and its registers or its planes.
template <class T, class Shape>
class slab_thread : public slab_planes<T, Shape> {
  using base = slab_planes<T, Shape>;

 public:
  using base::n, base::rows, base::i, base::j, base::owns, base::held;
  using typename base::columns, typename base::values;
  static constexpr int planes = ceil_div(n, Shape::value.plane_groups);  ///< The planes per block.

  int first_plane, last_plane;  ///< The block's planes. `last_plane` is exclusive.
  element_view<T, Shape> element;
  bool active;

  __device__ explicit slab_thread(const spectral_args<T>& args) : element{args, 0} {
    constexpr slab_shape s = Shape::value;
    first_plane = static_cast<int>(blockIdx.x % s.plane_groups) * planes;
    last_plane = n % planes == 0 ? first_plane + planes : lesser(first_plane + planes, +n);
    element.number = static_cast<index_t>(blockIdx.x / s.plane_groups) * s.elements + base::slot();
    active = base::slot() < s.elements && element.number < args.elements;
  }

  template <int Field>
  __device__ void load(columns& to) const {
#pragma unroll
    for (int k = 0; k < n; ++k) {
#pragma unroll
      for (int row = 0; row < rows; ++row) to[row][k] = *element.template at<Field>({0, j[row], i}, {k, 0, 0});
    }
  }

  /// Issues cp.async copies of the block's planes of a field to a cube in shared memory.
  template <int Field>
  __device__ void stage(int cube) const {
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) {
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        if (owns(row) && first_plane + plane < last_plane)
          copy_async<1>(&held(cube, plane, row), element.template at<Field>({first_plane, j[row], i}, {plane, 0, 0}),
                        true);
      }
    }
  }

  template <int Field>
  __device__ void store(int plane, const values& from) const {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      if (!owns(row)) continue;
      if constexpr (Shape::value.gathers) {
        held(Field, plane, row) = from[row];
      } else {
        *element.template at<Field>({first_plane, j[row], i}, {plane, 0, 0}) = from[row];
      }
    }
  }

  /// Writes what `store` left in cubes 1 to 3, with adjacent threads at adjacent points. All of the block must call it.
  __device__ void write_gathered() const {
    constexpr slab_shape s = Shape::value;
    __syncthreads();
#pragma unroll 4
    for (unsigned at = threadIdx.x; at < s.elements * n * n * n; at += s.threads) {
      const unsigned slot = at / (n * n * n);
      const node p{static_cast<int>(at / (n * n) % n), static_cast<int>(at / n % n), static_cast<int>(at % n)};
      const element_view<T, Shape> owner{element.args, static_cast<index_t>(blockIdx.x) * s.elements + slot};
      if (owner.number >= element.args.elements) return;
      const T* const from = matrix(2) + slot * s.element_pitch + p.k * s.plane_pitch + p.j * pitch + p.i;
      for_each_constant<1, 4>([&]<int Field> { *owner.template at<Field>(p) = from[Field * Shape::value.cube_pitch]; });
    }
  }

 private:
  using base::matrix, base::pitch;
};

}  // namespace warpnest::kernels
