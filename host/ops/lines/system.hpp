/// One variable's operator on the host.
#pragma once

#include <string>
#include <vector>

#include "warpnest/lines.hpp"

namespace warpnest::ops::lines {

using vector = std::vector<long double>;

struct line_matrices {
  int length, rank, band;
  std::vector<double> factor;  ///< [rank][band], with zeros in the unused corner.
  std::vector<double> gamma;   ///< [rank][length]. Empty if it is absent.

  /// L(row, row - d).
  [[nodiscard]] double l(int row, int d) const { return d < band ? factor[index_t{row} * band + d] : 0; }
  [[nodiscard]] double g(int row, int column) const {
    return gamma.empty() ? (row == column ? 1 : 0) : gamma[index_t{row} * length + column];
  }
  /// How far left of the diagonal a row of L reaches.
  [[nodiscard]] int reach(int row) const;

  /// The steps of the plain formula Γᵀ (L Lᵀ)⁻¹ Γ, which `apply` runs in turn.
  [[nodiscard]] vector project(const vector& line) const;
  void substitute_forward(vector& y) const;
  void substitute_backward(vector& y) const;
  [[nodiscard]] vector spread(const vector& x) const;
  [[nodiscard]] vector apply(const vector& line) const;

  friend auto operator<=>(const line_matrices&, const line_matrices&) = default;
};

/// Copies a system, and factors it if need be. Throws if it is not valid.
line_matrices read_system(const context& ctx, const detail::any_line_system& given, int variable);

}  // namespace warpnest::ops::lines
