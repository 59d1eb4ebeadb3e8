/// Newell's formula loses about six digits to cancellation for each tenfold distance. So it is used only for cells that
/// nearly touch. The others integrate the dipole field by quadrature, or far away take two terms of its expansion.
#include "host/ops/field/demag/newell.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "host/support/text.hpp"
#include "warpnest/demag.hpp"
#include "warpnest/spectral.hpp"

namespace warpnest {
namespace ops::field {
namespace {

using real = long double;
using triple = std::array<real, 3>;
using tensor = std::array<real, 6>;

constexpr real pi = std::numbers::pi_v<real>;
constexpr int most_nodes = 14;
constexpr double most_aspect = 1000;
/// In longest sides of a cell. The expansion's error falls as the fourth power of the distance, and is below 1e-9 here.
constexpr double far_away = 320;

/// A term whose denominator is 0 vanishes.
real asinh_of(real x, real y, real z) { return y == 0 && z == 0 ? 0 : std::asinh(x / std::hypot(y, z)); }
real atan_of(real numerator, real denominator) { return denominator == 0 ? 0 : std::atan(numerator / denominator); }

real newell_f(real x, real y, real z) {
  const real r = std::hypot(x, y, z);
  return y * (z * z - x * x) / 2 * asinh_of(y, x, z) + z * (y * y - x * x) / 2 * asinh_of(z, x, y) -
         x * y * z * atan_of(y * z, x * r) + (2 * x * x - y * y - z * z) * r / 6;
}

real newell_g(real x, real y, real z) {
  const real r = std::hypot(x, y, z);
  return x * y * z * asinh_of(z, x, y) + y * (3 * z * z - y * y) / 6 * asinh_of(x, y, z) +
         x * (3 * z * z - x * x) / 6 * asinh_of(y, x, z) - z * z * z / 6 * atan_of(x * y, z * r) -
         z * y * y / 2 * atan_of(x * z, y * r) - z * x * x / 2 * atan_of(y * z, x * r) - x * y * r / 3;
}

tensor by_formula(const triple& offset, const triple& cell) {
  tensor sum{};
  for (int corner = 0; corner < 27; ++corner) {
    triple at{};
    real weight = 1 / (4 * pi * cell[0] * cell[1] * cell[2]);
    for (int axis = 0, rest = corner; axis < 3; ++axis, rest /= 3) {
      at[axis] = (offset[axis] + rest % 3 - 1) * cell[axis];
      weight *= rest % 3 == 1 ? 2 : -1;
    }
    for (std::size_t c = 0; c < sum.size(); ++c) {
      const auto [p, q] = tensor_axes[c];
      sum[c] +=
          weight * (p == q ? newell_f(at[p], at[(p + 1) % 3], at[(p + 2) % 3]) : newell_g(at[p], at[q], at[3 - p - q]));
    }
  }
  return sum;
}

struct node {
  double place, weight;
};

/// A quadrature rule for the offset between points of two unit cells, whose weight function is a triangle.
const std::vector<node>& triangle_rule(int nodes_a_side) {
  static const auto rules = [] {
    std::array<std::vector<node>, most_nodes + 1> all;
    for (int n = 3; n <= most_nodes; ++n) {
      const std::vector<double> x = spectral::gll_nodes(n), w = spectral::gll_weights(n);
      all[n].push_back({0, w[0]});
      for (int i = 1; i < n - 1; ++i) {
        for (const double side : {-1, 1}) all[n].push_back({side * (1 + x[i]) / 2, w[i] * (1 - x[i]) / 4});
      }
    }
    return all;
  }();
  return rules[nodes_a_side];
}

tensor by_quadrature(const triple& offset, const triple& cell, real gap) {
  // Each node adds about 2 log10(gap / side) correct digits.
  const auto rule = [&](int axis) -> const std::vector<node>& {
    return triangle_rule(
        std::min(most_nodes, 2 + static_cast<int>(std::ceil(6 / std::log10(1 + 4 * gap / cell[axis])))));
  };
  const std::vector<node>&along_x = rule(0), &along_y = rule(1), &along_z = rule(2);
  // There is little cancellation here, so doubles suffice, and they are many times faster than long doubles.
  std::array<double, 3> side{}, centre{};
  for (int axis = 0; axis < 3; ++axis) {
    side[axis] = static_cast<double>(cell[axis]);
    centre[axis] = static_cast<double>(offset[axis] * cell[axis]);
  }
  demag_tensor moment{};
  for (const node& i : along_x) {
    for (const node& j : along_y) {
      for (const node& k : along_z) {
        const double x = centre[0] + i.place * side[0], y = centre[1] + j.place * side[1],
                     z = centre[2] + k.place * side[2];
        const double squared = x * x + y * y + z * z;
        const double w = i.weight * j.weight * k.weight / (squared * squared * std::sqrt(squared));
        moment = {moment.xx + w * x * x, moment.xy + w * x * y, moment.xz + w * x * z,
                  moment.yy + w * y * y, moment.yz + w * y * z, moment.zz + w * z * z};
      }
    }
  }
  const double trace = moment.xx + moment.yy + moment.zz;
  tensor sum{trace - 3 * moment.xx, -3 * moment.xy, -3 * moment.xz,
             trace - 3 * moment.yy, -3 * moment.yz, trace - 3 * moment.zz};
  for (real& each : sum) each *= cell[0] * cell[1] * cell[2] / (4 * pi);
  return sum;
}

tensor tensor_at(const triple& offset, const triple& cell) {
  const auto apart = [&](int axis) { return std::max<real>(0, std::abs(offset[axis]) - 1) * cell[axis]; };
  const real gap = std::hypot(apart(0), apart(1), apart(2));
  const auto longest = static_cast<int>(std::ranges::max_element(cell) - cell.begin());
  if (gap >= cell[longest]) return by_quadrature(offset, cell, gap);
  if (cell[longest] <= 2 * std::max(cell[(longest + 1) % 3], cell[(longest + 2) % 3])) return by_formula(offset, cell);

  // Cancellation is worst for needle-shaped cells, so each is halved and the four pairs of halves are combined.
  triple half = cell, between = offset;
  half[longest] /= 2;
  tensor sum{};
  for (const int step : {-1, 0, 1}) {
    between[longest] = 2 * offset[longest] + step;
    const tensor part = tensor_at(between, half);
    for (std::size_t c = 0; c < sum.size(); ++c) sum[c] += step == 0 ? part[c] : part[c] / 2;
  }
  return sum;
}

/// The dipole field, with the correction for the cells' second moments.
symmetric_tensor by_expansion(const point& at, const point& cell, double squared) {
  const double inverse = 1 / squared,
               scale = cell[0] * cell[1] * cell[2] * inverse * std::sqrt(inverse) / (4 * std::numbers::pi);
  point moment{};
  double all = 0, radial = 0;
  for (int axis = 0; axis < 3; ++axis) {
    moment[axis] = cell[axis] * cell[axis] / 12 * inverse;
    all += moment[axis];
    radial += moment[axis] * at[axis] * at[axis] * inverse;
  }
  symmetric_tensor n{};
  for (std::size_t c = 0; c < n.size(); ++c) {
    const auto [p, q] = tensor_axes[c];
    const double along = at[p] * at[q] * inverse * (30 * (moment[p] + moment[q]) + 15 * all - 105 * radial - 3);
    n[c] = scale * (along + (p == q ? 1 - 6 * moment[p] - 3 * all + 15 * radial : 0));
  }
  return n;
}

}  // namespace

void check_cell(std::string_view title, const point& cell) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::isfinite(cell[axis]) || cell[axis] <= 0)
      core::refuse("{}: the cell's side along {} must be finite and above 0", title, "xyz"[axis]);
  }
  if (std::ranges::max(cell) / std::ranges::min(cell) > most_aspect * (1 + 1e-9))
    core::throw_error(errc::limit_exceeded, "{}: one side of the cell is over 1000 times another, which is the limit",
                      title);
}

symmetric_tensor newell_at(const point& offset, const point& cell) {
  const double unit = 1 / std::max({cell[0], cell[1], cell[2]});
  const point sides{cell[0] * unit, cell[1] * unit, cell[2] * unit};
  const point at{offset[0] * sides[0], offset[1] * sides[1], offset[2] * sides[2]};
  if (const double squared = at[0] * at[0] + at[1] * at[1] + at[2] * at[2]; squared >= far_away * far_away)
    return by_expansion(at, sides, squared);

  const tensor near =
      tensor_at({offset[0], offset[1], offset[2]}, {1, real{cell[1]} / cell[0], real{cell[2]} / cell[0]});
  symmetric_tensor n{};
  for (std::size_t c = 0; c < n.size(); ++c) {
    const auto [p, q] = tensor_axes[c];
    n[c] = p == q || (offset[p] > 0 && offset[q] > 0) ? static_cast<double>(near[c]) : 0;
  }
  return n;
}

}  // namespace ops::field

demag_tensor newell_tensor(const std::array<index_t, 3>& offset, const std::array<double, 3>& cell) {
  using namespace ops::field;
  check_cell("newell_tensor", cell);
  point distance{};
  std::ranges::transform(offset, distance.begin(), [](index_t cells) { return std::abs(static_cast<double>(cells)); });
  const symmetric_tensor n = newell_at(distance, cell);
  const auto component = [&](int c) {
    const auto [p, q] = tensor_axes[c];
    return (offset[p] < 0) != (offset[q] < 0) ? -n[c] : n[c];
  };
  return {component(0), component(1), component(2), component(3), component(4), component(5)};
}

}  // namespace warpnest
