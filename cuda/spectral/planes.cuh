/// Loads and stores the planes of an element, in global or shared memory, as a warp's tensor core fragments.
#pragma once

#include "cuda/common/warp_matrix.cuh"
#include "cuda/spectral/element.cuh"

namespace warpnest::kernels {

/// A matrix in memory, whose strides are constants.
template <int RowStride, int ColumnStride, bool Paired>
struct plane {
  double* first;

  [[nodiscard]] __device__ plane<ColumnStride, RowStride, false> transposed() const { return {first}; }
  __device__ double& operator()(int row, int column) const { return first[row * RowStride + column * ColumnStride]; }

  template <int Rows, int Columns = Rows>
  [[nodiscard]] __device__ warp_matrix<Rows, Columns> load() const {
    return warp_matrix<Rows, Columns>::template load<Paired>(first, RowStride, ColumnStride);
  }
  template <class Matrix>
  __device__ void store(const Matrix& from) const {
    from.template store<Paired>(first, RowStride, ColumnStride);
  }
};

/// A three-axis array. Its planes have i as their columns.
template <field_shape Stride, bool Paired>
struct cube {
  double* first;

  [[nodiscard]] __device__ plane<Stride.j, Stride.i, Paired> at_k(int k) const { return {first + k * Stride.k}; }
  [[nodiscard]] __device__ plane<Stride.k, Stride.i, Paired> at_j(int j) const { return {first + j * Stride.j}; }
};

/// One warp of a block that works on one element.
template <class Shape>
struct plane_warp {
  static constexpr int n = Shape::value.form.n, q = Shape::value.form.q, warps = Shape::value.threads / warp_lanes;
  static constexpr int turns = ceil_div(q * q, warp_lanes);  ///< The iterations in which a warp covers a plane.

  template <int Field>
  static constexpr bool is_paired = (Shape::value.paired >> Field & 1) != 0;

  element_view<double, Shape> element;

  template <int Field>
  [[nodiscard]] __device__ cube<Shape::value.form.field[Field], is_paired<Field>> field() const {
    return {element.template at<Field>({})};
  }

  /// One of the block's cubes in shared memory.
  [[nodiscard]] static __device__ auto held(int number) {
    constexpr mma_shape s = Shape::value;
    return cube<field_shape{s.plane_pitch, s.line_pitch, 1}, true>{dynamic_shared<double>() + number * s.cube_pitch};
  }

  [[nodiscard]] __device__ warp_matrix<q, n> matrix(bool transposed = false) const {
    const spectral_args<double>& g = element.args;
    return warp_matrix<q, n>::template load<false>(g.matrix, transposed ? g.column_stride : g.row_stride,
                                                   transposed ? g.row_stride : g.column_stride);
  }

  [[nodiscard]] static __device__ int first_plane() { return static_cast<int>(threadIdx.x / warp_lanes); }

  /// Calls `action` with this warp's share of some planes.
  template <class Action>
  static __device__ void for_my_planes(int count, const Action& action) {
#pragma unroll 1
    for (int number = first_plane(); number < count; number += warps) action(number);
  }

  /// A plane of shared memory that is private to this warp, after the block's first `cubes` cubes.
  [[nodiscard]] static __device__ auto scratch(int cubes, int number = 0) {
    return held(cubes).at_k(number * warps + first_plane());
  }

  /// Calls `action(turn, j, i)` for this lane's points in iterations `Begin` to `End` over a plane. Adjacent lanes take
  /// adjacent points.
  template <int Begin, int End, class Action>
  static __device__ void for_my_points(const Action& action) {
#pragma unroll
    for (int turn = Begin; turn < End; ++turn) {
      const unsigned at = threadIdx.x % warp_lanes + turn * warp_lanes;
      if ((turn + 1) * warp_lanes <= q * q || at < q * q)
        action(turn, static_cast<int>(at / q), static_cast<int>(at % q));
    }
  }

  /// Calls `action(place, further)` for such a point of fields `Begin` to `End`. If their lines have no padding between
  /// them, all iterations share one base address.
  template <int Begin, int End, class Action>
  static __device__ auto locate(int k, int turn, int j, int i, const Action& action) {
    bool flat = true;
    for_each_constant<Begin, End>([&]<int Field> {
      constexpr field_shape stride = Shape::value.form.field[Field];
      flat = flat && stride.j == q * stride.i;
    });
    const int lane = static_cast<int>(threadIdx.x % warp_lanes);
    return flat ? action(node{k, 0, lane}, node{0, 0, turn * warp_lanes}) : action(node{k, j, i}, node{});
  }

  /// Copies a plane from shared memory to an output, with coalesced stores. An output that does not allow 16-byte
  /// stores needs this, since every store straight from a fragment would write partial sectors.
  template <int Field, class Plane>
  __device__ void copy_out(int k, Plane from) const {
    __syncwarp();
    for_my_points<0, turns>([&](int turn, int j, int i) {
      *locate<Field, Field + 1>(k, turn, j, i, [&](node place, node further) {
        return element.template at<Field>(place, further);
      }) = from(j, i);
    });
    __syncwarp();
  }

  /// Writes a plane of constant k to an output, through `spare` in shared memory unless the field is paired.
  template <int Field, class Plane>
  __device__ void write_at_k(int k, const warp_matrix<q, q>& result, Plane spare) const {
    if constexpr (is_paired<Field>) {
      field<Field>().at_k(k).store(result);
    } else {
      __syncwarp();
      spare.store(result);
      copy_out<Field>(k, spare);
    }
  }

  /// Writes `result(j)` to each plane of constant j of an output. Unless the field is paired, that goes through cube 0
  /// and has a `__syncthreads()`.
  template <int Field, class Result>
  __device__ void write_each_j(const Result& result) const {
    if constexpr (is_paired<Field>) {
      for_my_planes(q, [&](int j) { field<Field>().at_j(j).store(result(j)); });
    } else {
      for_my_planes(q, [&](int j) {
        const warp_matrix<q, q> plane = result(j);
        __syncwarp();
        held(0).at_j(j).store(plane);
      });
      __syncthreads();
      for_my_planes(q, [&](int k) { copy_out<Field>(k, held(0).at_k(k)); });
    }
  }
};

}  // namespace warpnest::kernels
