#pragma once

#include "cuda/common/items.cuh"
#include "cuda/spectral/element.cuh"

namespace warpnest::kernels {

enum class along : int { k, j, i };

/// A block that works on one element. It sees an array in global or shared memory as a function from `(place, further)`
/// to a reference, as in `element_view::at`.
template <class T, class Shape>
class pencil_block {
 public:
  static constexpr int n = Shape::value.form.n, q = Shape::value.form.q, threads = Shape::value.threads;

  element_view<T, Shape> element;

  /// Copies the matrix to shared memory, and for a Laplacian its transpose too.
  __device__ void stage_matrices() const {
    for (int at = static_cast<int>(threadIdx.x); at < q * n; at += threads) {
      const T value = element.args.d(at / n, at % n);
      matrix(false)[at / n * pitch + at % n] = value;
      if (Shape::value.form.op == spectral_laplacian) matrix(true)[at % n * pitch + at / n] = value;
    }
  }

  template <int Field>
  [[nodiscard]] __device__ auto field(int first_plane = 0) const {
    return [this, first_plane](node place, node further) -> T& {
      return *element.template at<Field>({first_plane + place.k, place.j, place.i}, further);
    };
  }

  /// The array in shared memory that starts at `first_plane`.
  [[nodiscard]] static __device__ auto held(int first_plane = 0) {
    return [first_plane](node place, node further) -> T& {
      constexpr pencil_shape s = Shape::value;
      const auto offset = [](node p) { return p.k * Shape::value.plane_pitch + p.j * Shape::value.line_pitch + p.i; };
      return (dynamic_shared<T>() + s.cubes_at + first_plane * s.plane_pitch + offset(place))[offset(further)];
    };
  }

  /// The position of point `number` in fields `Begin` to `End`. If they are packed, it needs no division.
  template <int Begin, int End = Begin + 1>
  [[nodiscard]] static __device__ node nth(int number) {
    const int lines = lines_before(number), planes = lines_before(lines);
    return element_view<T, Shape>::template are_packed<Begin, End>()
               ? node{0, 0, number}
               : node{planes, lines - planes * n, number - lines * n};
  }

  template <int Field>
  [[nodiscard]] __device__ T& point(int number, int first_plane = 0) const {
    return *element.template at<Field>({first_plane, 0, 0}, nth<Field>(number));
  }

  [[nodiscard]] static __device__ T& held_point(int number, int first_plane = 0) {
    constexpr pencil_shape s = Shape::value;
    const int lines = lines_before(number);
    return dynamic_shared<T>()[s.cubes_at + first_plane * s.plane_pitch + number + lines * (s.line_pitch - n) +
                               lines_before(lines) * (s.plane_pitch - n * s.line_pitch)];
  }

  /// Calls `action` with the numbers of this thread's points among the first `count`.
  template <class Action>
  static __device__ void for_my_points(int count, const Action& action) {
#pragma unroll 4
    for (auto number = static_cast<int>(threadIdx.x); number < count; number += threads) action(number);
  }

  /// Issues cp.async copies of `count` planes of the first field to shared memory.
  __device__ void stage(int count, int from_plane, int to_plane) const {
    for_my_points(count * n * n, [&](int number) {
      copy_async<1>(&held_point(number, to_plane), &point<0>(number, from_plane), true);
    });
    commit_copies();
  }

  /// to = onto + matrix * from, for `Outer` x `Inner` pencils along an axis. The three arrays may alias. Along j the
  /// warps are assigned in reverse, so that with few pencils the products along i and j run on different warps at once.
  template <along Axis, int Outer, int Inner, bool Transposed = false, class From, class Onto, class To>
  static __device__ void multiply(const From& from, const Onto& onto, const To& to) {
    constexpr unsigned count = Outer * Inner, warps = threads / warp_lanes;
    const unsigned warp = Axis == along::j ? warps - 1 - threadIdx.x / warp_lanes : threadIdx.x / warp_lanes;
#pragma unroll 1
    for (unsigned first = warp * pencils * warp_lanes + threadIdx.x % warp_lanes; first < count;
         first += pencils * threads) {
      const auto exists = [&](int p) { return p == 0 || first + p * warp_lanes < count; };
      const auto place = [&](int p, int l) {
        const unsigned number = first + p * warp_lanes;
        return node_of<Axis>(l, static_cast<int>(number / Inner), static_cast<int>(number % Inner));
      };
      // Load whole pencils into registers first, which is what lets `to` alias `from`.
      T x[pencils][n] = {};
#pragma unroll
      for (int p = 0; p < pencils; ++p) {
#pragma unroll
        for (int l = 0; l < n; ++l) {
          if (exists(p)) x[p][l] = from(place(p, 0), node_of<Axis>(l));
        }
      }
      // Compute a few outputs of each pencil at a time. Every lane reads the same matrix entry, so it is a broadcast.
      const auto take_rows = [&]<int Rows>(int first_row) {
        T sum[Rows][pencils] = {};
        for_each_of<Rows>([&](int row, int p) {
          if (exists(p)) sum[row][p] = onto(place(p, 0), node_of<Axis>(first_row + row));
        });
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
          for_each_in_line<n, pitch>(matrix(Transposed) + (first_row + row) * pitch, [&](int l, T weight) {
            for_each_of<1>([&](int /*row*/, int p) { sum[row][p] = fma(weight, x[p][l], sum[row][p]); });
          });
        }
        for_each_of<Rows>([&](int row, int p) {
          if (exists(p)) to(place(p, 0), node_of<Axis>(first_row + row)) = sum[row][p];
        });
      };
      constexpr int rows = lesser(q, pencils > 2 ? 2 : 4);
#pragma unroll 1
      for (int row = 0; row + rows <= q; row += rows) take_rows.template operator()<rows>(row);
      if constexpr (q % rows != 0) take_rows.template operator()<q % rows>(q - q % rows);
    }
  }

  template <along Axis, int Outer, int Inner, bool Transposed = false, class From, class To>
  static __device__ void multiply(const From& from, const To& to) {
    multiply<Axis, Outer, Inner, Transposed>(from, [](node /*place*/, node /*further*/) { return T{0}; }, to);
  }

 private:
  static constexpr int pencils = Shape::value.pencils, pitch = Shape::value.matrix_pitch;

  static __device__ T* matrix(bool transposed) { return dynamic_shared<T>() + (transposed ? n * pitch : 0); }

  static __device__ int lines_before(int number) { return static_cast<int>(static_cast<unsigned>(number) / n); }

  template <along Axis>
  static __device__ node node_of(int l, int outer = 0, int inner = 0) {
    return Axis == along::k ? node{l, outer, inner} : Axis == along::j ? node{outer, l, inner} : node{outer, inner, l};
  }

  /// Calls `action(row, p)` for some rows of each of this thread's pencils.
  template <int Rows, class Action>
  static __device__ void for_each_of(const Action& action) {
#pragma unroll
    for (int at = 0; at < Rows * pencils; ++at) action(at / pencils, at % pencils);
  }
};

}  // namespace warpnest::kernels
