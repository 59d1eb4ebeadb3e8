/// Newell's formula loses about six digits to cancellation for each tenfold distance. So it is used only for cells that
/// nearly touch. The others take `kernels::dipole_tensor`.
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
constexpr double most_aspect = 1000;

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
    for (int c = 0; c < kernels::tensor_components; ++c) {
      const auto [p, q] = tensor_axes(c);
      sum[c] +=
          weight * (p == q ? newell_f(at[p], at[(p + 1) % 3], at[(p + 2) % 3]) : newell_g(at[p], at[q], at[3 - p - q]));
    }
  }
  return sum;
}

kernels::doubles<3> rounded(const triple& values) {
  return {static_cast<double>(values[0]), static_cast<double>(values[1]), static_cast<double>(values[2])};
}

tensor tensor_at(const triple& offset, const triple& cell) {
  const auto apart = [&](int axis) { return std::max<real>(0, std::abs(offset[axis]) - 1) * cell[axis]; };
  const real gap = std::hypot(apart(0), apart(1), apart(2));
  const auto longest = static_cast<int>(std::ranges::max_element(cell) - cell.begin());
  if (gap >= cell[longest]) {
    const symmetric_tensor n = kernels::dipole_tensor({rounded(offset), rounded(cell)}, quadrature_rules());
    return {n[0], n[1], n[2], n[3], n[4], n[5]};
  }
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

const kernels::triangle_rules& quadrature_rules() {
  static const auto rules = [] {
    kernels::triangle_rules all{};
    for (int n = kernels::triangle_rules::least; n <= kernels::triangle_rules::most; ++n) {
      const std::vector<double> x = spectral::gll_nodes(n), w = spectral::gll_weights(n);
      kernels::triangle_rules::node* next = all.nodes[n];
      *next++ = {0, w[0]};
      for (int i = 1; i < n - 1; ++i) {
        for (const double side : {-1, 1}) *next++ = {side * (1 + x[i]) / 2, w[i] * (1 - x[i]) / 4};
      }
    }
    return all;
  }();
  return rules;
}

symmetric_tensor newell_at(const point& offset, const point& cell) {
  const kernels::cell_pair cells({offset[0], offset[1], offset[2]}, {cell[0], cell[1], cell[2]});
  if (cells.squared_gap >= 1) return kernels::dipole_tensor(cells, quadrature_rules());

  const tensor near =
      tensor_at({offset[0], offset[1], offset[2]}, {1, real{cell[1]} / cell[0], real{cell[2]} / cell[0]});
  symmetric_tensor n{};
  for (int c = 0; c < kernels::tensor_components; ++c) {
    const auto [p, q] = tensor_axes(c);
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
    const auto [p, q] = tensor_axes(c);
    return (offset[p] < 0) != (offset[q] < 0) ? -n[c] : n[c];
  };
  return {component(0), component(1), component(2), component(3), component(4), component(5)};
}

}  // namespace warpnest
