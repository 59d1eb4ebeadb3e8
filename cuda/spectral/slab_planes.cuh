#pragma once

#include "cuda/spectral/element.cuh"

namespace warpnest::kernels {

/// A thread of a slab, and its work on the planes in shared memory. It has one i, `rows` values of j, and the whole
/// column along k at each.
template <class T, class Shape>
class slab_planes {
 public:
  static constexpr int n = Shape::value.form.n, rows = Shape::value.rows;
  using columns = T[rows][n];
  using values = T[rows];

  int i, j[rows];

  __device__ slab_planes() : i(static_cast<int>(threadIdx.x % n)), line_(static_cast<int>(threadIdx.x / n % lines)) {
#pragma unroll
    for (int row = 0; row < rows; ++row) j[row] = lesser(line_ + row * lines, n - 1);
    cubes_ = matrix(2) + slot() * Shape::value.element_pitch;
  }

  /// Which of the block's slabs it belongs to. The threads that round the block up to whole warps come after the last.
  static __device__ unsigned slot() { return threadIdx.x / (n * lines); }

  /// False for a row past the end. It is clamped to another thread's row, and must not be stored.
  [[nodiscard]] __device__ bool owns(int row) const { return (row + 1) * lines <= n || line_ + row * lines < n; }

  /// Copies D and Dᵀ to shared memory, with rows aligned for vector loads. All of the block must call it.
  template <class Args>
  __device__ void stage_matrices(const Args& args) const {
    for (int at = static_cast<int>(threadIdx.x); at < n * n; at += Shape::value.threads)
      matrix(0)[at / n * pitch + at % n] = matrix(1)[at % n * pitch + at / n] = args.d(at / n, at % n);
  }

  /// This thread's point in a cube in shared memory. `plane` counts from the block's first plane.
  [[nodiscard]] __device__ T& held(int cube, int plane, int row) const {
    return plane_of(cube, plane)[j[row] * pitch + i];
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

 protected:
  static constexpr int lines = ceil_div(n, rows), pitch = Shape::value.line_pitch;

  static __device__ T* matrix(int number) {
    return dynamic_shared<T>() + number * round_up<int>(n * pitch, line_bytes / sizeof(T));
  }

  [[nodiscard]] __device__ T* plane_of(int cube, int plane) const {
    constexpr slab_shape s = Shape::value;
    return cubes_ + cube * s.cube_pitch + plane * s.plane_pitch;
  }

 private:
  int line_;
  T* cubes_;
  T d_i_[n], d_j_[rows][n];
};

}  // namespace warpnest::kernels
