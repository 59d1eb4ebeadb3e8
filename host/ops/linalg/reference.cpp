/// The textbook algorithms in long double. Eigenproblems use Jacobi's method, which the kernels do not.
#include <cmath>
#include <complex>
#include <numeric>

#include "host/arrays/host_numbers.hpp"
#include "host/ops/linalg/problem.hpp"

namespace warpnest::ops::linalg {
namespace {

using real = long double;
constexpr real nan = std::numeric_limits<real>::quiet_NaN();

template <class Number>
class dense {
 public:
  explicit dense(int n) : n_(n), values_(static_cast<std::size_t>(n) * n) {}
  Number& operator()(int i, int j) { return values_[static_cast<std::size_t>(i) * n_ + j]; }

 private:
  int n_;
  std::vector<Number> values_;
};

template <class T>
class one_matrix {
 public:
  one_matrix(const kernels::linalg_args<T>& g, index_t which) : g_(g), which_(which), n_(g.n), m_(g.n), pivots_(g.n) {
    std::iota(pivots_.begin(), pivots_.end(), 1);
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < (is_symmetric(g.op) ? i + 1 : n_); ++j) {
        const number value = read(g.a, i, j, g.conjugate_a);
        m_(i, j) = is_symmetric(g.op) && i == j ? std::real(value) : value;
        if (!std::isfinite(size_of(m_(i, j)))) status_ = kernels::not_finite;
      }
    }
  }

  void run() {
    if (g_.op == linalg_op::lu_solve) read_pivots();
    if (status_ == 0 && factors_by_lu(g_.op)) factor_lu();
    if (status_ == 0 && factors_by_cholesky(g_.op)) factor_cholesky();
    for (int k = 0; k < n_ && status_ == 0 && !is_eigenproblem(g_.op); ++k) status_ = m_(k, k) == number{} ? k + 1 : 0;

    if (g_.op == linalg_op::lu || g_.op == linalg_op::cholesky) write_factors();
    if (has_sides(g_.op) || g_.op == linalg_op::inverse) write_solutions();
    if (is_determinant(g_.op)) write_determinant();
    if constexpr (!kernels::is_complex<T>) {
      if (is_eigenproblem(g_.op)) write_eigenpairs();
    }
    if (g_.status.first.data != nullptr) g_.batch.of(g_.status, which_)(0) = status_;
  }

 private:
  using number = std::conditional_t<kernels::is_complex<T>, std::complex<real>, real>;

  static real size_of(number z) { return std::abs(std::real(z)) + std::abs(std::imag(z)); }
  static number conjugate(number z) {
    if constexpr (kernels::is_complex<T>) return std::conj(z);
    return z;
  }

  [[nodiscard]] number read(const kernels::matrices<const T>& from, int i, index_t j, bool conjugated) const {
    const core::precise<T> value = core::read_precisely(&g_.batch.of(from, which_)(i, j), conjugated);
    if constexpr (kernels::is_complex<T>) {
      return {value.re, value.im};
    } else {
      return value;
    }
  }

  void write(int i, index_t j, number value, bool failed) const {
    T* const place = &g_.batch.of(g_.out, which_)(i, j);
    if constexpr (kernels::is_complex<T>) {
      core::store_at(place,
                     kernels::converted<T>(core::precise<T>{failed ? nan : value.real(), failed ? nan : value.imag()}));
    } else {
      *place = static_cast<T>(failed ? nan : value);
    }
  }

  void read_pivots() {
    for (int k = 0; k < n_; ++k) {
      pivots_[k] = g_.batch.of(g_.pivots, which_)(k);
      if (pivots_[k] < 1 || pivots_[k] > n_) status_ = kernels::invalid_pivots;
    }
  }

  void factor_lu() {
    for (int k = 0; k < n_; ++k) {
      int best = k;
      for (int i = k; i < n_; ++i) best = size_of(m_(i, k)) > size_of(m_(best, k)) ? i : best;
      pivots_[k] = best + 1;
      for (int j = 0; j < n_; ++j) std::swap(m_(k, j), m_(best, j));
      for (int i = k + 1; i < n_ && m_(k, k) != number{}; ++i) {
        // Equal rows must cancel exactly, which a complex quotient alone does not promise.
        m_(i, k) = m_(i, k) == m_(k, k) ? number{1} : m_(i, k) / m_(k, k);
        for (int j = k + 1; j < n_; ++j) m_(i, j) -= m_(i, k) * m_(k, j);
      }
      for (int j = k; j < n_; ++j) {
        const real largest = std::max(std::abs(std::real(m_(k, j))), std::abs(std::imag(m_(k, j))));
        if (largest > std::numeric_limits<kernels::part_of<T>>::max()) status_ = kernels::not_finite;
      }
    }
  }

  void factor_cholesky() {
    for (int k = 0; k < n_; ++k) {
      const real pivot = std::real(m_(k, k));
      if (pivot <= 0) {
        status_ = k + 1;
        return;
      }
      for (int i = k + 1; i < n_; ++i) {
        for (int j = k + 1; j <= i; ++j) m_(i, j) -= m_(i, k) / pivot * conjugate(m_(j, k));
      }
      for (int i = k + 1; i < n_; ++i) m_(i, k) /= std::sqrt(pivot);
      m_(k, k) = std::sqrt(pivot);
    }
  }

  void write_factors() {
    const bool is_lu = g_.op == linalg_op::lu;
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < (!is_lu && g_.in_place ? i + 1 : n_); ++j)
        write(i, j, m_(i, j), is_lu ? status_ < 0 : status_ != 0);
      if (is_lu) g_.batch.of(g_.pivots, which_)(i) = pivots_[i];
    }
  }

  void write_solutions() {
    const bool by_cholesky = is_symmetric(g_.op);
    std::vector<number> y(n_);
    for (index_t column = 0; column < (has_sides(g_.op) ? g_.sides : n_); ++column) {
      for (int i = 0; i < n_; ++i)
        y[i] = has_sides(g_.op) ? read(g_.b, i, column, g_.conjugate_b) : number(i == column ? 1 : 0);
      for (int i = 0; i < n_ && status_ == 0; ++i) std::swap(y[i], y[pivots_[i] - 1]);
      for (int i = 0; i < n_ && status_ == 0; ++i) {
        for (int k = 0; k < i; ++k) y[i] -= m_(i, k) * y[k];
        if (by_cholesky) y[i] /= m_(i, i);
      }
      for (int i = n_ - 1; i >= 0 && status_ == 0; --i) {
        for (int k = i + 1; k < n_; ++k) y[i] -= (by_cholesky ? conjugate(m_(k, i)) : m_(i, k)) * y[k];
        y[i] /= m_(i, i);
      }
      for (int i = 0; i < n_; ++i) write(i, column, y[i], status_ != 0);
    }
  }

  void write_determinant() {
    number fraction = status_ == 0 ? 1 : 0;
    int exponent = 0;
    for (int k = 0; k < n_ && status_ == 0; ++k) {
      fraction *= pivots_[k] == k + 1 ? m_(k, k) : -m_(k, k);
      const int own = std::ilogb(size_of(fraction));
      fraction *= std::ldexp(real{1}, -own);
      exponent += own;
    }
    constexpr int beyond_any_type = 4000;
    if (g_.op == linalg_op::det)
      return write(0, 0, fraction * std::ldexp(real{1}, std::clamp(exponent, -beyond_any_type, beyond_any_type)),
                   status_ < 0);
    write(0, 0, status_ == 0 ? fraction / std::abs(fraction) : number{}, status_ < 0);
    g_.batch.of(g_.reals, which_)(0) = static_cast<kernels::part_of<T>>(
        status_ < 0 ? nan : std::log(std::abs(fraction)) + exponent * std::log(real{2}));
  }

  /// Returns whether the entry was worth a rotation.
  bool annihilate(int p, int q, dense<real>& vectors, real negligible) {
    if (std::abs(m_(p, q)) <= negligible) return false;
    const real slope = (m_(q, q) - m_(p, p)) / (2 * m_(p, q));
    const real tangent = std::copysign(1 / (std::abs(slope) + std::hypot(slope, real{1})), slope);
    const real cosine = 1 / std::hypot(tangent, real{1}), sine = tangent * cosine;
    const auto turn = [&](real& x, real& y) {
      std::tie(x, y) = std::pair(cosine * x - sine * y, sine * x + cosine * y);
    };
    for (int k = 0; k < n_; ++k) turn(m_(k, p), m_(k, q));
    for (int k = 0; k < n_; ++k) turn(m_(p, k), m_(q, k));
    for (int k = 0; k < n_; ++k) turn(vectors(p, k), vectors(q, k));
    m_(p, q) = m_(q, p) = 0;
    return true;
  }

  void write_eigenpairs() {
    dense<real> vectors(n_);
    real largest = 0;
    for (int i = 0; i < n_; ++i) {
      vectors(i, i) = 1;
      for (int j = 0; j <= i; ++j) largest = std::max(largest, std::abs(m_(j, i) = m_(i, j)));
    }
    for (bool has_turned = status_ == 0; std::exchange(has_turned, false);) {
      for (int p = 0; p < n_; ++p) {
        for (int q = p + 1; q < n_; ++q) has_turned |= annihilate(p, q, vectors, largest * 0x1p-80L);
      }
    }
    std::vector<int> order(n_);
    std::iota(order.begin(), order.end(), 0);
    if (status_ == 0) std::ranges::stable_sort(order, {}, [&](int k) { return m_(k, k); });
    for (int k = 0; k < n_; ++k) {
      g_.batch.of(g_.reals, which_)(k) = static_cast<T>(status_ == 0 ? m_(order[k], order[k]) : nan);
      for (int i = 0; i < n_ && g_.op == linalg_op::eigh; ++i) write(i, k, vectors(order[k], i), status_ != 0);
    }
  }

  const kernels::linalg_args<T>& g_;
  index_t which_;
  int n_, status_ = 0;
  dense<number> m_;
  std::vector<int> pivots_;
};

}  // namespace

void problem::run_reference(const core::call& args) const {
  matrix_types::dispatch(type(), [&]<class T>(T) {
    const kernels::linalg_args<T> g = form_.bind<T>(args);
    for (index_t which = 0; which < g.batch.count; ++which) one_matrix<T>(g, which).run();
  });
}

}  // namespace warpnest::ops::linalg
