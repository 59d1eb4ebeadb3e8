/// The geometry of an element at a point, for any type of number.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

template <class Number>
struct triple {
  Number of[3];

  [[nodiscard]] WARPNEST_HD Number dot(const triple& y) const {
    return of[0] * y.of[0] + of[1] * y.of[1] + of[2] * y.of[2];
  }
  [[nodiscard]] WARPNEST_HD triple cross(const triple& y) const {
    return {of[1] * y.of[2] - of[2] * y.of[1], of[2] * y.of[0] - of[0] * y.of[2], of[0] * y.of[1] - of[1] * y.of[0]};
  }
  [[nodiscard]] WARPNEST_HD triple operator*(Number x) const { return {of[0] * x, of[1] * x, of[2] * x}; }
  [[nodiscard]] WARPNEST_HD triple operator+(const triple& y) const {
    return {of[0] + y.of[0], of[1] + y.of[1], of[2] + y.of[2]};
  }
  [[nodiscard]] WARPNEST_HD triple operator-(const triple& y) const {
    return {of[0] - y.of[0], of[1] - y.of[1], of[2] - y.of[2]};
  }
};

/// With J the Jacobian of the position by (r, s, t), the geometric factors are `weight * |J| J⁻¹ J⁻ᵀ`.
template <class Number>
struct metric {
  triple<Number> normal[3];  ///< The rows of |J| J⁻¹.
  Number volume;             ///< |J|.

  /// From the derivatives of the position along r, s and t.
  WARPNEST_HD metric(const triple<Number>& r, const triple<Number>& s, const triple<Number>& t)
      : normal{s.cross(t), t.cross(r), r.cross(s)}, volume(normal[2].dot(t)) {}

  /// `scale` is the weight over the volume. It is applied between the two products, which would otherwise underflow for
  /// a small element.
  [[nodiscard]] WARPNEST_HD Number factor(int row, int column, Number scale) const {
    return (normal[row] * scale).dot(normal[column]);
  }
  WARPNEST_HD void apply(Number scale, Number& r, Number& s, Number& t) const {
    const triple<Number> gradient = (normal[0] * r + normal[1] * s + normal[2] * t) * scale;
    r = normal[0].dot(gradient);
    s = normal[1].dot(gradient);
    t = normal[2].dot(gradient);
  }
};

/// The points of a trilinear element that have one r and s. Along them the Jacobian is linear in t.
template <class Number>
struct trilinear_column {
  /// The derivatives of the position along r, s and t at t = 0, and the slopes of the first two.
  triple<Number> along_r, r_slope, along_s, s_slope, along_t;

  /// `corner(k, j, i)` gives a position. Edges are taken first, so that an element far from the origin loses no digits.
  template <class Corner>
  WARPNEST_HD trilinear_column(const Corner& corner, Number r, Number s) {
    const Number half(0.5F), quarter(0.25F);
    const auto between = [half](const triple<Number>& low, const triple<Number>& high, Number at) {
      return low + (high - low) * (half + half * at);
    };
    const auto r_edge = [&](int k) {
      return between(corner(k, 0, 1) - corner(k, 0, 0), corner(k, 1, 1) - corner(k, 1, 0), s);
    };
    const auto s_edge = [&](int k) {
      return between(corner(k, 1, 0) - corner(k, 0, 0), corner(k, 1, 1) - corner(k, 0, 1), r);
    };
    const auto t_edge = [&](int j) {
      return between(corner(1, j, 0) - corner(0, j, 0), corner(1, j, 1) - corner(0, j, 1), r);
    };
    along_r = (r_edge(1) + r_edge(0)) * quarter;
    r_slope = (r_edge(1) - r_edge(0)) * quarter;
    along_s = (s_edge(1) + s_edge(0)) * quarter;
    s_slope = (s_edge(1) - s_edge(0)) * quarter;
    along_t = between(t_edge(0), t_edge(1), s) * half;
  }

  [[nodiscard]] WARPNEST_HD metric<Number> at(Number t) const {
    return {along_r + r_slope * t, along_s + s_slope * t, along_t};
  }
};

}  // namespace warpnest::kernels
