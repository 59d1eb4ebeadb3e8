/// The deformed box, its exact solution, and the geometric factors of its elements.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>
#include <warpnest/warpnest.hpp>

namespace poisson {

namespace wn = warpnest;
using std::numbers::pi;
using vector3 = std::array<double, 3>;

/// A point on a corner belongs to eight elements.
constexpr int most_copies = 8;

inline double solution(const vector3& x) { return std::sin(pi * x[0]) * std::sin(pi * x[1]) * std::sin(pi * x[2]); }

/// Some layers of the elements of the unit cube, with each element's own copy of the points that it shares.
struct mesh {
  int n;
  int layer;  ///< The elements in one.
  wn::layout shape;
  std::array<std::vector<double>, 3> coordinates;
  std::vector<double> weight;  ///< Of the quadrature on the reference element.
  std::vector<int> copies;     ///< For each point, all those here at its place, and then -1. None on the boundary.
  std::vector<double> share;   ///< One over their number in the whole cube.

  mesh(int elements_along, int points, int first_layer, int end_layer)
      : n(points),
        layer(elements_along * elements_along),
        shape(wn::row_major(layer * (end_layer - first_layer), n, n, n)) {
    const std::vector<double> nodes = wn::spectral::gll_nodes(n), weights = wn::spectral::gll_weights(n);
    std::map<std::array<int, 3>, std::vector<int>> at_place;
    for (int point = 0; point < shape.size(); ++point) {
      std::array<int, 3> place{};
      vector3 x{};
      double product = 1;
      for (int axis = 0, node = point, element = first_layer * layer + point / (n * n * n); axis < 3;
           ++axis, node /= n, element /= elements_along) {
        place[axis] = element % elements_along * (n - 1) + node % n;
        x[axis] = (element % elements_along + (1 + nodes[node % n]) / 2) / elements_along;
        product *= weights[node % n];
      }
      const double bulge = 0.04 * solution(x);  // It leaves the boundary in place.
      for (int axis = 0; axis < 3; ++axis) coordinates[axis].push_back(x[axis] + (axis + 1) * bulge);
      weight.push_back(product);
      if (std::ranges::none_of(place, [&](int index) { return index % (elements_along * (n - 1)) == 0; }))
        at_place[place].push_back(point);
    }
    copies.assign(most_copies * weight.size(), -1);
    share.assign(weight.size(), 0);
    for (const auto& [place, together] : at_place) {
      const auto on_faces = std::ranges::count_if(place, [&](int index) { return index % (n - 1) == 0; });
      for (const int point : together) {
        std::ranges::copy(together, copies.begin() + most_copies * point);
        share[point] = 1.0 / (1 << on_faces);
      }
    }
  }

  [[nodiscard]] vector3 position(std::size_t point) const {
    return {coordinates[0][point], coordinates[1][point], coordinates[2][point]};
  }
};

/// The factors, as [6][point], and the right-hand side before it is assembled.
struct discretisation {
  std::vector<double> factors, load;
};

inline discretisation discretise(const wn::context& ctx, const mesh& box, const wn::view<const double>& d) {
  const std::size_t points = box.weight.size();
  std::array<std::vector<double>, 3> slopes;  // Of each coordinate, as [r, s or t][point].
  for (int axis = 0; axis < 3; ++axis) {
    const wn::buffer<double> x(ctx, box.coordinates[axis]);
    wn::buffer<double> all(ctx, 3 * points);
    const auto part = [&](int number) { return wn::view{all.data() + number * points, box.shape}; };
    wn::spectral::gradient(ctx, d, x.view(box.shape), part(0), part(1), part(2));
    slopes[axis] = all.download();
  }
  discretisation made{std::vector<double>(6 * points), std::vector<double>(points)};
  for (std::size_t p = 0; p < points; ++p) {
    const auto jacobian = [&](int x, int r) { return slopes[x % 3][r % 3 * points + p]; };
    const auto cofactor = [&](int x, int r) {
      return jacobian(x + 1, r + 1) * jacobian(x + 2, r + 2) - jacobian(x + 1, r + 2) * jacobian(x + 2, r + 1);
    };
    const double volume =
        jacobian(0, 0) * cofactor(0, 0) + jacobian(1, 0) * cofactor(1, 0) + jacobian(2, 0) * cofactor(2, 0);
    for (int r = 0, component = 0; r < 3; ++r) {
      for (int s = r; s < 3; ++s, ++component) {
        for (int x = 0; x < 3; ++x)
          made.factors[component * points + p] += box.weight[p] * cofactor(x, r) * cofactor(x, s) / volume;
      }
    }
    made.load[p] = box.weight[p] * volume * 3 * pi * pi * solution(box.position(p));
  }
  return made;
}

}  // namespace poisson
