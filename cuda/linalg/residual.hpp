/// Judges results by their residuals, with none of the kernels' algorithms. The tuner runs this on the GPU, and the
/// tests on the host.
#pragma once

#include <cmath>

#include "cuda/linalg/args.hpp"

namespace warpnest::kernels {

/// Computes in `Real`. Each ratio is an error over its bound, so that up to 1 is right, and NaN is wrong.
template <class T, class Real>
class residuals {
 public:
  WARPNEST_HD residuals(const linalg_args<T>& g, index_t number) : g_(g), number_(number), n_(g.n) {}

  /// The worst ratio in row i of the equation that the result must satisfy. Determinants have none.
  [[nodiscard]] WARPNEST_HD Real of_row(int i) const {
    Real worst = 0;
    const auto note = [&](Real error, Real bound) {
      if (const Real ratio = error == 0 ? 0 : error / bound; !std::isnan(worst) && !(ratio <= worst)) worst = ratio;
    };
    if (g_.op == linalg_op::lu || g_.op == linalg_op::cholesky) check_product(i, note);
    if (has_sides(g_.op) || g_.op == linalg_op::inverse) check_solutions(i, note);
    if (is_eigenproblem(g_.op)) check_eigenpairs(i, note);
    return worst;
  }

 private:
  using number = with_parts<T, Real>;
  static constexpr Real epsilon = parts_of<T>::count * (sizeof(part_of<T>) == 4 ? 0x1p-23 : 0x1p-52);

  struct sum_of_terms {
    number sum{};
    Real size = 0;  ///< The sum of their absolute values.

    WARPNEST_HD void add(number x, number y) {
      sum += x * y;
      size += size_of(x) * size_of(y);
    }
  };

  static WARPNEST_HD Real size_of(number z) {
    if constexpr (is_complex<T>) {
      return greater(z.re, -z.re) + greater(z.im, -z.im);
    } else {
      return greater(z, -z);
    }
  }

  [[nodiscard]] WARPNEST_HD number out(int i, index_t j) const {
    return converted<number>(g_.batch.of(g_.out, number_)(i, j));
  }

  /// A Hermitian matrix has a real diagonal, whatever is stored there.
  [[nodiscard]] WARPNEST_HD number a(int i, int j) const {
    const matrix_at<const T> given = g_.batch.of(g_.a, number_);
    const bool is_mirrored = is_symmetric(g_.op) && j > i;
    const number value =
        conjugate_if(g_.conjugate_a != is_mirrored, converted<number>(is_mirrored ? given(j, i) : given(i, j)));
    return is_symmetric(g_.op) && i == j ? (value + conjugate_if(true, value)) * Real{0.5} : value;
  }

  /// The row of the matrix that the pivots bring to row i, or -1 if they are invalid.
  [[nodiscard]] WARPNEST_HD int source_of(int i) const {
    for (int k = n_ - 1; k >= 0 && g_.pivots.first.data != nullptr; --k) {
      const int other = g_.batch.of(g_.pivots, number_)(k) - 1;
      if (other < k || other >= n_) return -1;
      i = i == k ? other : i == other ? k : i;
    }
    return i;
  }

  /// Entry (i, j) of L U or L L', where `factor` reads what LAPACK would store.
  template <class Factor>
  [[nodiscard]] WARPNEST_HD sum_of_terms product(const Factor& factor, int i, int j) const {
    sum_of_terms terms;
    for (int k = 0; k <= lesser(i, j); ++k) {
      const bool by_cholesky = is_symmetric(g_.op);
      terms.add(k == i && !by_cholesky ? number{1} : factor(i, k),
                by_cholesky ? conjugate_if(true, factor(j, k)) : factor(k, j));
    }
    return terms;
  }

  template <class Note>
  WARPNEST_HD void check_product(int i, const Note& note) const {
    const int source = source_of(i);
    if (source < 0) return note(1, 0);
    for (int j = 0; j < (g_.op == linalg_op::lu ? n_ : i + 1); ++j) {
      const sum_of_terms terms = product([this](int row, int column) { return out(row, column); }, i, j);
      note(size_of(terms.sum - a(source, j)), (n_ + 4) * epsilon * terms.size);
      // Partial pivoting keeps the multipliers small.
      if (g_.op == linalg_op::lu && j < i) note(size_of(out(i, j)), parts_of<T>::count * (1 + 4 * epsilon));
    }
  }

  template <class Note>
  WARPNEST_HD void check_solutions(int i, const Note& note) const {
    const bool has_factors = g_.op == linalg_op::lu_solve || g_.op == linalg_op::cholesky_solve;
    const int source = source_of(i);
    if (source < 0) return note(1, 0);
    const Real norm = has_factors ? 0 : norm_of_a();
    for (index_t column = 0; column < (has_sides(g_.op) ? g_.sides : n_); ++column) {
      number sum{};
      Real largest = 0, row_size = 0;
      for (int j = 0; j < n_; ++j) {
        const sum_of_terms entry =
            has_factors ? product([this](int row, int k) { return a(row, k); }, i, j) : sum_of_terms{a(i, j)};
        sum += entry.sum * out(j, column);
        row_size += entry.size;
        largest = greater(largest, size_of(out(j, column)));
      }
      const number side =
          has_sides(g_.op) ? conjugate_if(g_.conjugate_b, converted<number>(g_.batch.of(g_.b, number_)(source, column)))
                           : number{i == column ? Real{1} : Real{0}};
      note(size_of(sum - side), 16 * epsilon * (norm + row_size) * largest);
    }
  }

  template <class Note>
  WARPNEST_HD void check_eigenpairs(int i, const Note& note) const {
    const auto value = [this](int k) -> Real { return g_.batch.of(g_.reals, number_)(k); };
    const Real bound = (4 * n_ + 8) * epsilon, norm = norm_of_a();
    if (i > 0 && value(i) < value(i - 1)) note(1, 0);
    if (g_.op == linalg_op::eigvalsh) return check_moments(value, bound, norm, note);
    for (int k = 0; k < n_; ++k) {
      sum_of_terms image, overlap;
      for (int j = 0; j < n_; ++j) {
        image.add(a(i, j), out(j, k));
        overlap.add(out(j, i), out(j, k));
      }
      note(size_of(image.sum - out(i, k) * value(k)), bound * norm);
      note(size_of(overlap.sum - number{i == k ? Real{1} : Real{0}}), bound);
    }
  }

  /// Without vectors, the values must give the trace and the Frobenius norm.
  template <class Value, class Note>
  WARPNEST_HD void check_moments(const Value& value, Real bound, Real norm, const Note& note) const {
    number trace{}, squares{};
    for (int k = 0; k < n_; ++k) {
      trace += a(k, k) - number{value(k)};
      squares += number{-value(k) * value(k)};
      for (int j = 0; j < n_; ++j) squares += a(k, j) * a(k, j);
    }
    note(size_of(trace), bound * norm);
    note(size_of(squares), 2 * bound * norm * norm);
  }

  /// The largest sum of a row's absolute values.
  [[nodiscard]] WARPNEST_HD Real norm_of_a() const {
    Real norm = 0;
    for (int i = 0; i < n_; ++i) {
      Real sum = 0;
      for (int j = 0; j < n_; ++j) sum += size_of(a(i, j));
      norm = greater(norm, sum);
    }
    return norm;
  }

  const linalg_args<T>& g_;
  index_t number_;
  int n_;
};

}  // namespace warpnest::kernels
