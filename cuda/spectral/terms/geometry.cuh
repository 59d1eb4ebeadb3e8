/// The geometric factors of a column of points along k, as a thread of a Helmholtz kernel holds them.
#pragma once

#include "cuda/common/division.cuh"
#include "cuda/spectral/terms/fields.cuh"
#include "cuda/spectral/terms/metric.hpp"

namespace warpnest::kernels {

/// `fetch` loads the factors of a plane ahead of their use, and `apply` turns a gradient there into a flux.
template <class T, class Shape>
class stored_geometry {
 public:
  /// What all the columns of an element start from.
  struct of_element {
    __device__ explicit of_element(const term_fields<T, Shape>& /*fields*/) {}
  };

  __device__ void start(const term_fields<T, Shape>& /*fields*/, const of_element& /*shared*/, node /*column*/) {}
  __device__ void fetch(const term_fields<T, Shape>& fields, node column, int k) {
    for_each_constant<0, factor_count>(
        [&]<int C> { next_.of[C] = *fields.template at<g_role + C>(column, {k, 0, 0}); });
  }
  __device__ void apply(T h1, T& r, T& s, T& t) const {
    next_.apply(r, s, t);
    r *= h1;
    s *= h1;
    t *= h1;
  }
  [[nodiscard]] __device__ T mass(const term_fields<T, Shape>& fields, node column, int k) const {
    return *fields.template at<mass_role>(column, {k, 0, 0});
  }

 private:
  point_factors<T> next_;
};

/// The same, recomputed from the element's corners. A column of a trilinear element is straight, and the factors do not
/// change when space is rotated. So each column takes coordinates whose third axis runs along it. Its Jacobian is then
/// block triangular, which halves the arithmetic at each point.
template <class T, class Shape>
class trilinear_geometry {
 public:
  struct of_element {
    triple<T> corners[2][2][2];

    __device__ explicit of_element(const term_fields<T, Shape>& fields) {
      for_each_constant<0, 3>([&]<int Axis> {
#pragma unroll
        for (int at = 0; at < 8; ++at)
          corners[at / 4][at / 2 % 2][at % 2].of[Axis] =
              *fields.template at<g_role + Axis>({}, {at / 4, at / 2 % 2, at % 2});
      });
    }
    __device__ triple<T> operator()(int k, int j, int i) const { return corners[k][j][i]; }
  };

  __device__ void start(const term_fields<T, Shape>& fields, const of_element& corner, node column) {
    const trilinear_column<T> given(corner, of<nodes_role>(fields, column.i), of<nodes_role>(fields, column.j));
    const T squared = given.along_t.dot(given.along_t), inverse = rsqrt(squared);

    // The images of the axes under the reflection that takes the third to z, with signs that keep them right-handed.
    const triple<T> z = given.along_t * inverse;
    const T sign = copysign(T{1}, z.of[2]), scale = -rough_reciprocal(sign + z.of[2]);
    const T first = scale * z.of[0], second = scale * z.of[1];
    const triple<T> x{1 + sign * first * z.of[0], sign * first * z.of[1], -sign * z.of[0]};
    const triple<T> y{first * z.of[1], sign + second * z.of[1], -z.of[1]};
    const auto rotated = [&](const triple<T>& v) { return triple<T>{v.dot(x), v.dot(y), v.dot(z * inverse)}; };
    r_ = rotated(given.along_r);
    r_slope_ = rotated(given.r_slope);
    s_ = rotated(given.along_s);
    s_slope_ = rotated(given.s_slope);

    // The rotation's rounding could give a flat element a small positive volume.
    const bool is_upright = given.at(of<nodes_role>(fields, 0)).volume > 0;
    const T weight = of<weights_role>(fields, column.i) * of<weights_role>(fields, column.j);
    weight_over_length_ = is_upright ? weight * inverse : not_a_number<T>();
    weight_by_length_ = weight_over_length_ * squared;
  }
  __device__ void fetch(const term_fields<T, Shape>& fields, node /*column*/, int k) {
    next_node_ = of<nodes_role>(fields, k);
    next_weight_ = of<weights_role>(fields, k);
  }
  __device__ void apply(T h1, T& r, T& s, T& t) const {
    const triple<T> along_r = r_ + r_slope_ * next_node_, along_s = s_ + s_slope_ * next_node_;
    const auto& [rx, ry, rz] = along_r.of;
    const auto& [sx, sy, sz] = along_s.of;
    const T area = rx * sy - ry * sx, weight = h1 * next_weight_;
    const bool is_upright = area > 0 && key_of(area) < key_of(largest_area);
    const T scale = is_upright ? weight * weight_by_length_ * rough_reciprocal(area) : not_a_number<T>();
    const T across_r = r - rz * t, across_s = s - sz * t;
    const T x = (sy * across_r - ry * across_s) * scale, y = (rx * across_s - sx * across_r) * scale;
    r = sy * x - sx * y;
    s = rx * y - ry * x;
    t = weight * weight_over_length_ * area * t - rz * r - sz * s;
  }
  [[nodiscard]] __device__ T mass(const term_fields<T, Shape>& fields, node /*column*/, int k) const {
    const T node = of<nodes_role>(fields, k);
    return weight_by_length_ * of<weights_role>(fields, k) * (r_ + r_slope_ * node).cross(s_ + s_slope_ * node).of[2];
  }

 private:
  /// The reciprocal of a larger one would be flushed to 0.
  static constexpr T largest_area = sizeof(T) == 4 ? 0x1p126 : 0x1p1022;

  template <int Role>
  static __device__ T of(const term_fields<T, Shape>& fields, int index) {
    return fields.args.array[Role].data[index * Shape::value.term.strides[Role].i];
  }

  /// As in `trilinear_column`. Their third coordinates are in units of the length of `along_t`.
  triple<T> r_, r_slope_, s_, s_slope_;
  T weight_by_length_, weight_over_length_, next_node_, next_weight_;
};

template <class T, class Shape>
using column_geometry =
    either<Shape::value.term.trilinear != 0, trilinear_geometry<T, Shape>, stored_geometry<T, Shape>>;

}  // namespace warpnest::kernels
