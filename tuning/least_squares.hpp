/// The linear step of a Gauss-Newton fit.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace warpnest::tuning {

/// The normal equations of a weighted least-squares problem whose rows are sparse.
class least_squares {
 public:
  using sparse_row = std::vector<std::pair<std::size_t, double>>;

  explicit least_squares(std::size_t unknowns) : size_(unknowns), matrix_(unknowns * unknowns), right_(unknowns) {}

  /// Adds `weight * (row . x - target)^2` to the sum.
  void add(const sparse_row& row, double target, double weight);
  /// The x that minimises the sum plus `damping * |x|^2`. The damping must be positive.
  [[nodiscard]] std::vector<double> solve(double damping) const;

 private:
  std::size_t size_;
  std::vector<double> matrix_, right_;
};

}  // namespace warpnest::tuning
