/// The deformed box, and the equation's coefficient, load and exact solution.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>
#include <warpnest/warpnest.hpp>

#include "ranks.hpp"

namespace poisson {

namespace wn = warpnest;
using std::numbers::pi;
using vector3 = std::array<double, 3>;

inline double solution(const vector3& x) { return std::sin(pi * x[0]) * std::sin(pi * x[1]) * std::sin(pi * x[2]); }
inline double conductivity(const vector3& x) { return 1 + x[0] * x[1]; }

/// -∇·(κ ∇u) for that solution.
inline double load(const vector3& x) {
  const double along_x = std::cos(pi * x[0]) * std::sin(pi * x[1]), along_y = std::sin(pi * x[0]) * std::cos(pi * x[1]);
  return 3 * pi * pi * conductivity(x) * solution(x) - pi * (x[1] * along_x + x[0] * along_y) * std::sin(pi * x[2]);
}

/// A rank's layers of the elements of the unit cube, with each element's own copy of the points that it shares.
struct mesh {
  int side;  ///< The elements along an edge of the cube.
  int n;
  int first_layer, end_layer;
  wn::layout shape;
  std::vector<double> nodes = wn::spectral::gll_nodes(n);
  std::array<std::vector<double>, 3> coordinates;
  std::vector<double> share;  ///< One over the number of a point's copies in the whole cube.
  std::vector<std::int64_t> numbers;
  wn::numbering_options edges;             ///< The boundary, and the faces that other ranks share.
  std::vector<std::int32_t> outer, inner;  ///< The elements that touch another rank, and the others.

  /// A trilinear element has only its corners moved.
  mesh(const ranks& team, int elements_along, int points, bool is_trilinear)
      : side(elements_along),
        n(points),
        first_layer(side * team.number / team.count),
        end_layer(side * (team.number + 1) / team.count),
        shape(wn::row_major(side * side * (end_layer - first_layer), n, n, n)) {
    for (int element = 0; element < shape.extent(0); ++element) {
      const std::array<int, 3> cell{element % side, element / side % side, first_layer + element / side / side};
      const bool touches =
          (cell[2] == first_layer && first_layer > 0) || (cell[2] == end_layer - 1 && end_layer < side);
      (touches ? outer : inner).push_back(element);
      for (int point = 0; point < n * n * n; ++point)
        add_point(cell, {point % n, point / n % n, point / n / n}, is_trilinear);
    }
    edges.rank = team.number;
    if (first_layer > 0) share_plane(first_layer, team.number - 1);
    if (end_layer < side) share_plane(end_layer, team.number + 1);
  }

  /// The distinct points along an edge of the cube.
  [[nodiscard]] std::int64_t points_along() const { return side * (n - 1) + 1; }

  /// A function's value at every point.
  template <class Function>
  [[nodiscard]] std::vector<double> sampled(const Function& function) const {
    std::vector<double> values(numbers.size());
    for (std::size_t p = 0; p < values.size(); ++p)
      values[p] = function({coordinates[0][p], coordinates[1][p], coordinates[2][p]});
    return values;
  }

 private:
  void add_point(const std::array<int, 3>& cell, const std::array<int, 3>& node, bool is_trilinear) {
    vector3 x{};
    std::int64_t number = 0;
    double bulge = 0.04, copies = 1;  // The bulge leaves the boundary in place.
    bool is_on_boundary = false;
    for (int axis = 2; axis >= 0; --axis) {
      const double within = (1 + nodes[node[axis]]) / 2;
      const auto wave = [&](double at) { return std::sin(pi * (cell[axis] + at) / side); };
      x[axis] = (cell[axis] + within) / side;
      bulge *= is_trilinear ? std::lerp(wave(0), wave(1), within) : wave(within);
      const int place = cell[axis] * (n - 1) + node[axis];
      number = number * points_along() + place;
      is_on_boundary = is_on_boundary || place % (side * (n - 1)) == 0;
      copies *= place % (n - 1) == 0 ? 2 : 1;
    }
    if (is_on_boundary) edges.masked.push_back(std::ssize(numbers));
    numbers.push_back(1 + number);
    share.push_back(is_on_boundary ? 0 : 1 / copies);
    for (int axis = 0; axis < 3; ++axis) coordinates[axis].push_back(x[axis] + (axis + 1) * bulge);
  }

  void share_plane(int layer, int rank) {
    const std::int64_t points = points_along() * points_along();
    for (std::int64_t point = 0; point < points; ++point) {
      edges.shared_numbers.push_back(1 + points * layer * (n - 1) + point);
      edges.shared_ranks.push_back(rank);
    }
  }
};

}  // namespace poisson
