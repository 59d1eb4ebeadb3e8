#pragma once

#include "cuda/spectral/element.cuh"

namespace warpnest::kernels {

/// A thread of a slab: it has one i, `rows` values of j, and the whole column along k at each.
template <class T, class Shape>
class slab_thread {
 public:
  static constexpr int n = Shape::value.form.n, rows = Shape::value.rows;
  static constexpr int planes = ceil_div(n, Shape::value.plane_groups);  ///< The planes per block.
  using columns = T[rows][n];
  using values = T[rows];

  int i, j[rows];
  int first_plane, last_plane;  ///< The block's planes. `last_plane` is exclusive.
  element_view<T, Shape> element;
  bool active;

  __device__ explicit slab_thread(const spectral_args<T>& args) : element{args, 0} {
    constexpr slab_shape s = Shape::value;
    const unsigned slot = threadIdx.x / (n * lines);
    i = static_cast<int>(threadIdx.x % n);
    line_ = static_cast<int>(threadIdx.x / n % lines);
#pragma unroll
    for (int row = 0; row < rows; ++row) j[row] = lesser(line_ + row * lines, n - 1);
    first_plane = static_cast<int>(blockIdx.x % s.plane_groups) * planes;
    last_plane = n % planes == 0 ? first_plane + planes : lesser(first_plane + planes, +n);
    element.number = static_cast<index_t>(blockIdx.x / s.plane_groups) * s.elements + slot;
    active = slot < s.elements && element.number < args.elements;
    cubes_ = matrix(2) + slot * s.element_pitch;
  }

  /// False for a row past the end. It is clamped to another thread's row, and must not be stored.
  [[nodiscard]] __device__ bool owns(int row) const { return (row + 1) * lines <= n || line_ + row * lines < n; }

  /// Copies D and Dᵀ to shared memory, with rows aligned for vector loads. All of the block must call it.
  __device__ void stage_matrices() const {
    for (int at = static_cast<int>(threadIdx.x); at < n * n; at += Shape::value.threads)
      matrix(0)[at / n * pitch + at % n] = matrix(1)[at % n * pitch + at / n] = element.args.d(at / n, at % n);
  }

  /// This thread's point in a cube in shared memory. `plane` counts from the block's first plane.
  [[nodiscard]] __device__ T& held(int cube, int plane, int row) const {
    return plane_of(cube, plane)[j[row] * pitch + i];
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

  __device__ void hold(int cube, const columns& from) const {
#pragma unroll
    for (int k = 0; k < n; ++k) {
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        if (owns(row)) held(cube, k, row) = from[row][k];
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

  /// Loads rows i and j of D, or of Dᵀ, into registers.
  __device__ void take_rows(bool transposed) {
    const T* const other = matrix(transposed ? 0 : 1);
#pragma unroll
    for (int l = 0; l < n; ++l) {
      d_i_[l] = other[l * pitch + i];
#pragma unroll
      for (int row = 0; row < rows; ++row) d_j_[row][l] = other[l * pitch + j[row]];
    }
  }

  /// Adds the derivative along i of one cube to `r`, and that along j of another to `s`.
  __device__ void add_across(int plane, int r_cube, values& r, int s_cube, values& s) const {
#pragma unroll
    for (int row = 0; row < rows; ++row)
      for_each_in_line<n, pitch>(plane_of(r_cube, plane) + j[row] * pitch,
                                 [&](int l, T value) { r[row] = fma(d_i_[l], value, r[row]); });
#pragma unroll
    for (int l = 0; l < n; ++l) {
      const T value = plane_of(s_cube, plane)[l * pitch + i];
#pragma unroll
      for (int row = 0; row < rows; ++row) s[row] = fma(d_j_[row][l], value, s[row]);
    }
  }

  /// Calls `action(row, l, D(k, l))` for all rows and l.
  template <class Action>
  __device__ void along_k(int k, const Action& action) const {
    for_each_in_line<n, pitch>(matrix(0) + k * pitch, [&](int l, T value) {
#pragma unroll
      for (int row = 0; row < rows; ++row) action(row, l, value);
    });
  }

 private:
  static constexpr int lines = ceil_div(n, rows), pitch = Shape::value.line_pitch;

  static __device__ T* matrix(int number) {
    return dynamic_shared<T>() + number * round_up<int>(n * pitch, line_bytes / sizeof(T));
  }

  [[nodiscard]] __device__ T* plane_of(int cube, int plane) const {
    constexpr slab_shape s = Shape::value;
    return cubes_ + cube * s.cube_pitch + plane * s.plane_pitch;
  }

  int line_;
  T* cubes_;
  T d_i_[n], d_j_[rows][n];
};

}  // namespace warpnest::kernels
