#include "tuning/least_squares.hpp"

#include <cmath>
#include <numeric>

namespace warpnest::tuning {

void least_squares::add(const sparse_row& row, double target, double weight) {
  for (const auto& [i, of_i] : row) {
    right_[i] += weight * of_i * target;
    for (const auto& [j, of_j] : row) matrix_[i * size_ + j] += weight * of_i * of_j;
  }
}

std::vector<double> least_squares::solve(double damping) const {
  // Cholesky's factor replaces the lower triangle row by row, and the forward substitution keeps pace with it.
  std::vector<double> factor = matrix_, x = right_;
  const auto row = [&](std::size_t i) { return factor.data() + i * size_; };
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = row(i)[j] - std::inner_product(row(i), row(i) + j, row(j), 0.0);
      row(i)[j] = j < i ? rest / row(j)[j] : std::sqrt(rest + damping);
    }
    x[i] = (x[i] - std::inner_product(row(i), row(i) + i, x.data(), 0.0)) / row(i)[i];
  }
  for (std::size_t i = size_; i-- > 0;) {
    x[i] /= row(i)[i];
    for (std::size_t j = 0; j < i; ++j) x[j] -= row(i)[j] * x[i];
  }
  return x;
}

}  // namespace warpnest::tuning
