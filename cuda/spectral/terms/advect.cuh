#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/spectral/terms/fields.cuh"
#include "cuda/spectral/terms/metric.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// A block's stages for `together` components of one element, from `fields.component` on.
/// Indices k, j and i are of the n points, and c, b and a of the q.
template <class T, class Shape>
class advect_block {
 public:
  term_fields<T, Shape> fields;

  /// Leaves J, D J and Jᵀ in shared memory.
  __device__ void stage_matrices() const {
    const term_args<T>& g = fields.args;
    for_tasks<q * n>([&](int at) {
      const int row = at / n, column = at % n;
      T slope{};
#pragma unroll
      for (int l = 0; l < q; ++l) slope = fma(g.d(row, l), g.entry(interpolation_role, l, column), slope);
      matrix(true)[row * n_pitch + column] = slope;
      matrix(false)[row * n_pitch + column] = back()[column * q_pitch + row] = g.entry(interpolation_role, row, column);
    });
  }

  /// narrow[1] is the derivative along j, and narrow[0] the value.
  __device__ void along_j() const {
    for_tasks<2 * n * n>([&](int at) {
      const int which = at / (n * n), k = at / n % n, i = at % n;
      multiply<q, n, n_pitch>(
          matrix(which == 1), [&](int m, int j) { return *member(m).template at<u_role>({k, 0, i}, {0, j, 0}); },
          [&](int m, int b, T value) { narrow(m, which, k, b)[i] = value; });
    });
  }

  /// wide[0] is the derivative along i, wide[1] that along j, and wide[2] the value.
  __device__ void along_i() const {
    for_tasks<3 * n * q>([&](int at) {
      const int which = at / (n * q), k = at / q % n, b = at % q;
      multiply<q, n, n_pitch>(
          matrix(which == 0), [&](int m, int i) { return narrow(m, which == 1 ? 1 : 0, k, b)[i]; },
          [&](int m, int a, T value) { wide(m, which, k, b)[a] = value; });
    });
  }

  /// A thread takes its three columns along k to each fine point in turn, multiplies by the convecting field, and takes
  /// the product back. So the q^3 fine values are never stored.
  __device__ void along_k() const {
    for_tasks<q * q>([&](int at) {
      const int b = at / q, a = at % q;
      const auto convecting = [&](int c) {
        return triple<T>{{*fields.template at<g_role>({0, b, a}, {c, 0, 0}),
                          *fields.template at<g_role + 1>({0, b, a}, {c, 0, 0}),
                          *fields.template at<g_role + 2>({0, b, a}, {c, 0, 0})}};
      };
      triple<T> next = convecting(0), after_next = convecting(lesser(1, q - 1));
      T column[together][3][n], result[together][n] = {};
      for_members([&](int m) {
#pragma unroll
        for (int k = 0; k < 3 * n; ++k) column[m][k / n][k % n] = wide(m, k / n, k % n, b)[a];
      });
#pragma unroll 1
      for (int c = 0; c < q; ++c) {
        const triple<T> now = next;
        next = after_next;
        if (c + 2 < q) after_next = convecting(c + 2);
        triple<T> gradient[together] = {};
        T weights[n];
        for_each_in_line<n, n_pitch>(matrix(true) + c * n_pitch, [&](int k, T slope) {
          for_members([&](int m) { gradient[m].of[2] = fma(slope, column[m][2][k], gradient[m].of[2]); });
        });
        for_each_in_line<n, n_pitch>(matrix(false) + c * n_pitch, [&](int k, T weight) {
          weights[k] = weight;
          for_members([&](int m) {
            gradient[m].of[0] = fma(weight, column[m][0][k], gradient[m].of[0]);
            gradient[m].of[1] = fma(weight, column[m][1][k], gradient[m].of[1]);
          });
        });
        for_members([&](int m) {
          const T product = now.dot(gradient[m]);
#pragma unroll
          for (int k = 0; k < n; ++k) result[m][k] = fma(weights[k], product, result[m][k]);
        });
      }
      for_members([&](int m) {
#pragma unroll
        for (int k = 0; k < n; ++k) wide(m, 0, k, b)[a] = result[m][k];
      });
    });
  }

  __device__ void back_along_i() const {
    for_tasks<n * q>([&](int at) {
      multiply<n, q, q_pitch>(
          back(), [&](int m, int a) { return wide(m, 0, at / q, at % q)[a]; },
          [&](int m, int i, T value) { narrow(m, 0, at / q, at % q)[i] = value; });
    });
  }

  __device__ void back_along_j(const scaled_store<T>& epilogue) const {
    for_tasks<n * n>([&](int at) {
      const int k = at / n, i = at % n;
      multiply<n, q, q_pitch>(
          back(), [&](int m, int b) { return narrow(m, 0, k, b)[i]; },
          [&](int m, int j, T value) { epilogue.store(member(m).template at<out_role>({k, 0, i}, {0, j, 0}), value); });
    });
  }

 private:
  static constexpr int n = Shape::value.n, q = Shape::value.q, together = Shape::value.together;
  static constexpr int component_pitch = Shape::value.component_pitch();
  static constexpr int n_pitch = Shape::value.n_pitch, q_pitch = Shape::value.q_pitch;
  static constexpr int narrow_at = Shape::value.narrow_at(), wide_at = Shape::value.wide_at();

  static __device__ T* matrix(bool of_slopes) { return dynamic_shared<T>() + (of_slopes ? q * n_pitch : 0); }
  static __device__ T* back() { return dynamic_shared<T>() + 2 * q * n_pitch; }
  static __device__ T* narrow(int m, int which, int k, int b) {
    return dynamic_shared<T>() + narrow_at + m * component_pitch + ((which * n + k) * q + b) * (n | 1);
  }
  static __device__ T* wide(int m, int which, int k, int b) {
    return dynamic_shared<T>() + wide_at + m * component_pitch + ((which * n + k) * q + b) * (q | 1);
  }

  [[nodiscard]] __device__ term_fields<T, Shape> member(int m) const {
    return fields.of_component(fields.component + m);
  }

  template <class Action>
  static __device__ void for_members(const Action& action) {
#pragma unroll
    for (int m = 0; m < together; ++m) action(m);
  }

  /// Ends with a `__syncthreads()`.
  template <int Count, class Action>
  static __device__ void for_tasks(const Action& action) {
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < Count; at += Shape::value.threads) action(static_cast<int>(at));
    __syncthreads();
  }

  /// A matrix in shared memory, times a line of points of each component, which a thread holds in registers.
  template <int Rows, int Columns, int Pitch, class From, class To>
  static __device__ void multiply(const T* rows, const From& from, const To& to) {
    T x[together][Columns];
    for_members([&](int m) {
#pragma unroll
      for (int l = 0; l < Columns; ++l) x[m][l] = from(m, l);
    });
    constexpr int group = Rows % 4 == 0 ? 4 : Rows % 3 == 0 ? 3 : Rows % 5 == 0 ? 5 : 2;
#pragma unroll 1
    for (int first = 0; first < Rows; first += group) {
      T sums[together][group] = {};
#pragma unroll
      for (int row = 0; row < group; ++row) {
        for_each_in_line<Columns, Pitch>(
            rows + (Rows % group == 0 ? first + row : lesser(first + row, Rows - 1)) * Pitch,
            [&](int l, T weight) { for_members([&](int m) { sums[m][row] = fma(weight, x[m][l], sums[m][row]); }); });
      }
#pragma unroll
      for (int row = 0; row < group; ++row) {
        if (Rows % group == 0 || first + row < Rows) for_members([&](int m) { to(m, first + row, sums[m][row]); });
      }
    }
  }
};

/// Dealiased advection, `Jᵀ (c · D) J u`. A block takes one element after another, and its components in turn or, to
/// share each read of a matrix, together. The derivatives come from D J, applied on the way to the fine points, and a
/// thread always holds a whole line of points:
///
///   u [n][n][n] --j--> 2 x [n][q][n] --i--> 3 x [n][q][q] --k, times c, and back--> [n][q][q] --i--> --j--> out
///
/// Bound by arithmetic and by shared memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    term_advect(const __grid_constant__ term_args<T> g) {
  advect_block<T, Shape> me{{g, blockIdx.x}};
  wait_for_previous_kernel();
  const scaled_store<T> epilogue(g);
  me.stage_matrices();
  for (; me.fields.element < g.elements; me.fields.element += gridDim.x) {
    if (threadIdx.x == 0) me.fields.template prefetch<g_role, g_role + 3, Shape::value.q>(0, Shape::value.q);
#pragma unroll 1
    for (me.fields.component = 0; me.fields.component < Shape::value.term.components;
         me.fields.component += Shape::value.together) {
      me.along_j();
      me.along_i();
      me.along_k();
      me.back_along_i();
      me.back_along_j(epilogue);
    }
  }
}

}  // namespace warpnest::kernels
