/// The demagnetising tensor between two equal cells that do not nearly touch, for the host and the GPU alike. It is
/// the field of a dipole, integrated over both cells by quadrature or, far away, by two terms of its expansion.
#pragma once

#include <cmath>
#include <numbers>

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// Device code cannot use `std::array`.
template <int Size>
struct doubles {
  double of[Size];

  WARPNEST_HD constexpr double& operator[](int i) { return of[i]; }
  WARPNEST_HD constexpr double operator[](int i) const { return of[i]; }
};

inline constexpr int tensor_components = 6;
/// xx, xy, xz, yy, yz and zz.
using symmetric_tensor = doubles<tensor_components>;

/// The two axes of one of those components.
struct tensor_axes {
  int p, q;

  WARPNEST_HD constexpr explicit tensor_axes(int component)
      : p(component / 3 + component / 5), q(component - p * (5 - p) / 2) {}
  [[nodiscard]] WARPNEST_HD constexpr bool is_odd_along(int axis) const { return (p == axis) != (q == axis); }
};

/// Two equal cells, measured in their longest side.
struct cell_pair {
  doubles<3> side{}, centre{};
  double squared_distance = 0, squared_gap = 0;

  /// `offset` counts cells.
  WARPNEST_HD cell_pair(const doubles<3>& offset, const doubles<3>& cell) {
    const double unit = 1 / greater(cell[0], greater(cell[1], cell[2]));
    for (int axis = 0; axis < 3; ++axis) {
      side[axis] = cell[axis] * unit;
      centre[axis] = offset[axis] * side[axis];
      const double gap = greater(0.0, std::abs(centre[axis]) - side[axis]);
      squared_distance += centre[axis] * centre[axis];
      squared_gap += gap * gap;
    }
  }

  [[nodiscard]] WARPNEST_HD double volume() const { return side[0] * side[1] * side[2]; }
};

/// Quadrature rules for the offset between points of two unit cells, whose weight function is a triangle. Rule `n` has
/// `n` Lobatto nodes on each side of the peak, less the outer ones, whose weight is 0.
struct triangle_rules {
  static constexpr int least = 3, most = 14;

  struct node {
    double place, weight;
  };
  node nodes[most + 1][2 * most - 3];

  static WARPNEST_HD constexpr int count(int rule) { return 2 * rule - 3; }
};

WARPNEST_HD inline symmetric_tensor by_quadrature(const cell_pair& cells, const triangle_rules& rules) {
  // Each node adds about 2 log10(gap / side) correct digits.
  int rule[3];
  for (int axis = 0; axis < 3; ++axis) {
    const double digits = std::log10(1 + 4 * std::sqrt(cells.squared_gap) / cells.side[axis]);
    rule[axis] = lesser(triangle_rules::most, 2 + static_cast<int>(std::ceil(6 / digits)));
  }
  // There is little cancellation here, so doubles suffice.
  double xx = 0, xy = 0, xz = 0, yy = 0, yz = 0, zz = 0;
  for (int i = 0; i < triangle_rules::count(rule[0]); ++i) {
    for (int j = 0; j < triangle_rules::count(rule[1]); ++j) {
      for (int k = 0; k < triangle_rules::count(rule[2]); ++k) {
        const triangle_rules::node a = rules.nodes[rule[0]][i], b = rules.nodes[rule[1]][j],
                                   c = rules.nodes[rule[2]][k];
        const double x = cells.centre[0] + a.place * cells.side[0], y = cells.centre[1] + b.place * cells.side[1],
                     z = cells.centre[2] + c.place * cells.side[2];
        const double squared = x * x + y * y + z * z;
        const double w = a.weight * b.weight * c.weight / (squared * squared * std::sqrt(squared));
        xx += w * x * x, xy += w * x * y, xz += w * x * z, yy += w * y * y, yz += w * y * z, zz += w * z * z;
      }
    }
  }
  const double trace = xx + yy + zz, scale = cells.volume() / (4 * std::numbers::pi);
  symmetric_tensor n{{trace - 3 * xx, -3 * xy, -3 * xz, trace - 3 * yy, -3 * yz, trace - 3 * zz}};
  for (int c = 0; c < tensor_components; ++c) {
    // An odd component is exactly 0 where the cells are level, which rounding would spoil.
    const auto [p, q] = tensor_axes(c);
    n[c] = p == q || (cells.centre[p] != 0 && cells.centre[q] != 0) ? scale * n[c] : 0;
  }
  return n;
}

/// The dipole field, with the correction for the cells' second moments.
WARPNEST_HD inline symmetric_tensor by_expansion(const cell_pair& cells) {
  const doubles<3>& at = cells.centre;
  const double inverse = 1 / cells.squared_distance,
               scale = cells.volume() * inverse * std::sqrt(inverse) / (4 * std::numbers::pi);
  doubles<3> moment{};
  double all = 0, radial = 0;
  for (int axis = 0; axis < 3; ++axis) {
    moment[axis] = cells.side[axis] * cells.side[axis] / 12 * inverse;
    all += moment[axis];
    radial += moment[axis] * at[axis] * at[axis] * inverse;
  }
  symmetric_tensor n{};
  for (int c = 0; c < tensor_components; ++c) {
    const auto [p, q] = tensor_axes(c);
    const double along = at[p] * at[q] * inverse * (30 * (moment[p] + moment[q]) + 15 * all - 105 * radial - 3);
    n[c] = scale * (along + (p == q ? 1 - 6 * moment[p] - 3 * all + 15 * radial : 0));
  }
  return n;
}

/// For cells whose gap is at least their longest side.
WARPNEST_HD inline symmetric_tensor dipole_tensor(const cell_pair& cells, const triangle_rules& rules) {
  // The expansion's error falls as the fourth power of the distance, and is below 1e-9 here.
  constexpr double far_away = 320;
  return cells.squared_distance >= far_away * far_away ? by_expansion(cells) : by_quadrature(cells, rules);
}

}  // namespace warpnest::kernels
