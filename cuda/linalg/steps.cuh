/// The steps of every operation on one matrix, for any team of threads. Each kernel brings a team that moves matrices
/// between global and scratch memory, and factors them.
///
/// Every factorisation ends in one form: a unit lower triangle L and an upper triangle U in the tile, and the order of
/// the rows. Cholesky's has no pivoting, and U = D L'. A Cholesky factor that the caller gives stays U, since its
/// square might be out of range. A solve then divides by the diagonal once more, between the two substitutions.
#pragma once

#include "cuda/linalg/eigen.cuh"

namespace warpnest::kernels {

/// For the first thread: finds the order of the rows from the pivots. Returns false if those are out of range.
template <class T>
__device__ bool order_rows(const scratch<T>& m, int n) {
  for (int k = 0; k < n; ++k) m.source(k) = k;
  for (int k = 0; k < n; ++k) {
    if (m.pivot(k) < 1 || m.pivot(k) > n) return false;
    const int other = m.source(m.pivot(k) - 1);
    m.source(m.pivot(k) - 1) = m.source(k);
    m.source(k) = other;
  }
  return true;
}

/// Takes factors that the caller gives. Only the first thread's status counts.
template <class T, class Team>
__device__ int adopt_factors(const Team& team, const scratch<T>& m, const matrix_at<int>& pivots) {
  const bool by_cholesky = team.op() == linalg_op::cholesky_solve;
  for_my_indices(team, [&](int i) {
    m.pivot(i) = by_cholesky || !team.has_matrix() ? i + 1 : pivots(i);
    bool finite = true;
    for (int j = 0; j < (by_cholesky ? i : team.n()); ++j) finite = is_finite(m(i, j)) && finite;
    m.source(i) = finite ? 0 : not_finite;
    for (int j = 0; j < i && by_cholesky; ++j) {
      m(j, i) = conjugate_if(true, m(i, j));
      m(i, j) = divided(m(i, j), real_part(m(j, j)));
    }
  });
  team.sync();
  if (team.rank() != 0) return 0;
  int status = 0;
  for (int k = 0; k < team.n(); ++k) {
    if (by_cholesky) m(k, k) = T(real_part(m(k, k)));
    status = m.source(k) != 0 ? not_finite : after_lu_pivot(status, m(k, k), k);
  }
  return order_rows(m, team.n()) ? status : invalid_pivots;
}

/// Solves for one right-hand side after another, with the team's threads on its rows.
template <class T, class Team, class Side>
__device__ void substitute_by_rows(const Team& team, const scratch<T>& m, index_t sides, const Side& side,
                                   const matrix_at<T>& x) {
  T* const y = m.vector(0);
  for (index_t column = 0; column < sides; ++column) {
    for_my_indices(team, [&](int i) { y[i] = side(m.source(i), column); });
    for (int k = 0; k + 1 < team.n(); ++k) {
      team.sync();
      for_my_indices(team, [&](int i) {
        if (i > k) y[i] = less_product(y[i], m(i, k), y[k]);
      });
    }
    if (team.op() == linalg_op::cholesky_solve) {
      team.sync();
      for_my_indices(team, [&](int i) { y[i] = y[i] / m(i, i); });
    }
    for (int k = team.n() - 1; k > 0; --k) {
      team.sync();
      const T known = y[k] / m(k, k);
      for_my_indices(team, [&](int i) {
        if (i < k) y[i] = less_product(y[i], m(i, k), known);
      });
    }
    for_my_indices(team, [&](int i) {
      if (team.has_matrix()) x(i, column) = m.status() != 0 ? not_a_number<T>() : y[i] / m(i, i);
    });
    team.sync();
  }
}

/// A determinant as `fraction * 2^exponent`, so that no partial product overflows or underflows.
template <class T>
struct determinant {
  using real = part_of<T>;
  T fraction{1};
  int exponent = 0;

  __device__ determinant(const scratch<T>& m, int n) {
    for (int k = 0; k < n; ++k)
      fraction = normalised(fraction * normalised(m(k, k)) * real(m.pivot(k) == k + 1 ? 1 : -1));
    if (m.status() != 0) fraction = m.status() > 0 ? T{} : not_a_number<T>();
  }

  [[nodiscard]] __device__ T value() const { return shifted(fraction, exponent); }
  [[nodiscard]] __device__ T sign() const { return fraction == T{} ? fraction : divided(fraction, modulus()); }
  /// The fraction is taken near 1, so that the two terms do not cancel.
  [[nodiscard]] __device__ real logarithm() const {
    const int up = modulus() < real{0.75} ? 1 : 0;
    return fma(static_cast<real>(exponent - up), static_cast<real>(0.6931471805599453), log(ldexp(modulus(), up)));
  }

 private:
  [[nodiscard]] __device__ real modulus() const {
    if constexpr (is_complex<T>) {
      return hypot(fraction.re, fraction.im);
    } else {
      return fabs(fraction);
    }
  }

  static __device__ T shifted(T value, int by) {
    if constexpr (is_complex<T>) {
      return {ldexp(value.re, by), ldexp(value.im, by)};
    } else {
      return ldexp(value, by);
    }
  }

  /// Moves a number's power of two into `exponent`.
  __device__ T normalised(T value) {
    int own = 0;
    if constexpr (is_complex<T>) {
      frexp(fmax(fabs(value.re), fabs(value.im)), &own);
      value = shifted(value, -own);
    } else {
      value = frexp(value, &own);
    }
    exponent += own;
    return value;
  }
};

template <class T, class Team>
__device__ int factorise(const linalg_args<T>& g, const Team& team, const scratch<T>& m) {
  const linalg_op op = team.op();
  if constexpr (is_complex<T>) {
    for_my_indices(team, [&](int i) {
      for (int j = 0; j < team.n() && g.conjugate_a; ++j) m(i, j) = m(i, j).conjugate();
    });
    team.sync();
  } else {
    if (is_eigenproblem(op)) return eigensolver<T, Team>(team, m).solve(op == linalg_op::eigh);
  }
  if (factors_by_lu(op)) return team.factor_lu(m);
  if (!factors_by_cholesky(op)) return adopt_factors(team, m, g.batch.of(g.pivots, team.number()));
  const int status = team.factor_cholesky(m);
  for_my_indices(team, [&](int i) {
    m.source(i) = i;
    if (op == linalg_op::cholesky) m.vector(0)[i] = T(sqrt(real_part(m(i, i))));
  });
  return status;
}

/// Writes the results. `Team::store` calls its function for the elements of other teams' matrices too.
template <class T, class Team>
__device__ void write_results(const linalg_args<T>& g, const Team& team, const scratch<T>& mine) {
  using matrix = const scratch<T>&;
  const linalg_op op = team.op();
  const auto unless_failed = []<class Value>(bool failed, Value value) {
    return failed ? not_a_number<Value>() : value;
  };
  if (op == linalg_op::lu) {
    team.store(g, [&](matrix m, int i, int j, T& out) { out = unless_failed(m.status() < 0, m(i, j)); });
    team.store_vector(g, g.pivots, [](matrix m, int i) { return m.pivot(i); });
  } else if (op == linalg_op::cholesky) {
    team.store(g, [&](matrix m, int i, int j, T& out) {
      const part_of<T> root = real_part(m.vector(0)[j]);
      if (j <= i || !g.in_place) out = unless_failed(m.status() != 0, j < i ? m(i, j) * root : T(j == i ? root : 0));
    });
  } else if (is_eigenproblem(op)) {
    team.store_vector(g, g.reals, [&](matrix m, int i) {
      return unless_failed(m.status() != 0, real_part(m.vector(0)[m.source(i)]));
    });
    if (op == linalg_op::eigh)
      team.store(g, [&](matrix m, int i, int j, T& out) { out = unless_failed(m.status() != 0, m(m.source(j), i)); });
  } else if (op == linalg_op::inverse) {
    team.invert(g, mine);
  } else if (has_sides(op)) {
    const matrix_at<const T> b = g.batch.of(g.b, team.number());
    team.substitute(
        mine, g.sides, [&](int i, index_t j) { return team.has_matrix() ? conjugate_if(g.conjugate_b, b(i, j)) : T{}; },
        g.batch.of(g.out, team.number()));
  }
  if (team.rank() != 0 || !team.has_matrix()) return;
  if (is_determinant(op)) {
    const determinant<T> found(mine, team.n());
    g.batch.of(g.out, team.number())(0) = op == linalg_op::det ? found.value() : found.sign();
    if (op == linalg_op::slogdet) g.batch.of(g.reals, team.number())(0) = found.logarithm();
  }
  if (g.status.first.data != nullptr) g.batch.of(g.status, team.number())(0) = mine.status();
}

template <class T, class Team>
__device__ void run_steps(const linalg_args<T>& g, const Team& team) {
  const scratch<T> m = team.load(g);
  const int status = factorise(g, team, m);
  if (team.rank() == 0) m.status() = status;
  team.sync_all();
  write_results(g, team, m);
}

}  // namespace warpnest::kernels
