/// The operators of a cubic-spline filter on unit nodes, for each end condition.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>
#include <warpnest/warpnest.hpp>

namespace splines {

/// Rn takes n coefficients from an end. Its Tm fix the value (0), the slope (1) or the curvature (2) there.
enum class end { r0, r1t0, r1t1, r1t2, r2t10, r2t20, r3, periodic };

inline int dropped(end condition) { return std::array{0, 1, 1, 1, 2, 2, 3, 1}[static_cast<int>(condition)]; }

/// A dense row-major matrix.
struct matrix {
  int rows, columns;
  std::vector<double> values = std::vector<double>(static_cast<std::size_t>(rows) * columns);

  double& operator()(int row, int column) { return values[static_cast<std::size_t>(row) * columns + column]; }
  double operator()(int row, int column) const { return values[static_cast<std::size_t>(row) * columns + column]; }
  [[nodiscard]] warpnest::view<const double> view() const {
    return {values.data(), warpnest::row_major(rows, columns)};
  }
};

/// Γ, which folds the coefficients that the end conditions fix into the free ones. A periodic axis is so at both ends.
inline matrix gamma_of(int length, end left, end right) {
  const bool periodic = left == end::periodic;
  matrix gamma{length - dropped(left) - (periodic ? 2 : dropped(right)), length};
  for (int row = 0; row < gamma.rows; ++row) gamma(row, row + dropped(left)) = 1;
  if (periodic) gamma(gamma.rows - 1, 0) = gamma(0, length - 2) = gamma(1, length - 1) = 1;

  struct entry {
    end condition;
    int row, column;
    double value;
  };
  for (const auto& [condition, row, column, value] : {entry{end::r1t0, 0, 0, -4},
                                                      {end::r1t0, 1, 0, -1},
                                                      {end::r1t1, 1, 0, 1},
                                                      {end::r1t2, 0, 0, 2},
                                                      {end::r1t2, 1, 0, -1},
                                                      {end::r2t10, 0, 0, 1},
                                                      {end::r2t10, 0, 1, -0.5},
                                                      {end::r2t20, 0, 0, -1}}) {
    if (condition == left) gamma(row, column) = value;
    if (condition == right) gamma(gamma.rows - 1 - row, length - 1 - column) = value;
  }
  return gamma;
}

/// The integrals of products of B-splines, plus `(cutoff / 2π)⁶` times those of their third derivatives.
inline matrix energy_of(int length, end left, end right, double cutoff) {
  const double penalty = std::pow(cutoff / (2 * std::numbers::pi), 6);
  matrix energy{length, length};
  for (int cell = std::min(dropped(left), 1); cell < length - 1 - std::min(dropped(right), 1); ++cell) {
    for (const double side : {-1, 1}) {
      const double t = (1 + side * std::numbers::inv_sqrt3) / 2, s = 1 - t;
      const std::array value{s * s * s / 6, 2.0 / 3 - t * t + t * t * t / 2, 2.0 / 3 - s * s + s * s * s / 2,
                             t * t * t / 6};
      constexpr std::array third{-1, 3, -3, 1};
      for (int a = cell == 0 ? 1 : 0; a < std::min(4, length + 1 - cell); ++a) {
        for (int b = cell == 0 ? 1 : 0; b < std::min(4, length + 1 - cell); ++b)
          energy(cell - 1 + a, cell - 1 + b) += (value[a] * value[b] + penalty * third[a] * third[b]) / 2;
      }
    }
  }
  return energy;
}

/// Γ, and the lower band of Γ P Γᵀ for the energy P.
struct filter {
  matrix gamma, band;

  filter(int length, end left, end right, double cutoff = 2)
      : gamma(gamma_of(length, left, right)), band{gamma.rows, left == end::periodic ? length - 2 : 4} {
    const matrix energy = energy_of(length, left, right, cutoff);
    for (int row = 0; row < band.rows; ++row) {
      for (int k = 0; k < length; ++k) {
        for (int l = std::max(0, k - 3); gamma(row, k) != 0 && l < std::min(length, k + 4); ++l) {
          for (int d = 0; d < std::min(band.columns, row + 1); ++d)
            band(row, d) += gamma(row, k) * energy(k, l) * gamma(row - d, l);
        }
      }
    }
  }

  [[nodiscard]] warpnest::line_system<double> system() const {
    return {band.view(), gamma.view(), warpnest::band_kind::positive_definite};
  }
};

}  // namespace splines
