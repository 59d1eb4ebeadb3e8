/// The steps of every operation on one matrix, for any team of threads. Each kernel brings a team that moves matrices
/// between global and scratch memory.
#pragma once

#include "cuda/linalg/eigen.cuh"
#include "cuda/linalg/factors.cuh"

namespace warpnest::kernels {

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
__device__ scratch<T> load_matrix(const linalg_args<T>& g, const Team& team) {
  const scratch<T> m = team.load(g);
  if constexpr (is_complex<T>) {
    if (g.conjugate_a) team.for_elements(0, [&](int i, int j) { m(i, j) = m(i, j).conjugate(); });
    team.sync();
  }
  return m;
}

/// Returns the status, on the first thread.
template <class T, class Team>
__device__ int factorise(const linalg_args<T>& g, const Team& team, const scratch<T>& m) {
  const linalg_op op = team.op();
  if constexpr (!is_complex<T>) {
    if (is_eigenproblem(op)) return eigensolver<T, Team>(team, m).solve(op == linalg_op::eigh);
  }
  if (factors_by_lu(op)) return factor_lu(team, m);
  if (!factors_by_cholesky(op)) return adopt_factors(team, m, team.mine_of(g, g.pivots));
  const int status = factor_cholesky(team, m);
  if (op == linalg_op::cholesky) take_roots(team, m);
  return status;
}

/// Stores the tile as the result, or NaN if that has `failed`.
template <class T, class Team>
__device__ void write_tile(const linalg_args<T>& g, const Team& team, const scratch<T>& m, bool failed) {
  if (failed) team.for_elements(0, [&](int i, int j) { m(i, j) = not_a_number<T>(); });
  team.sync_all();
  team.store_tile(g, team.op() == linalg_op::cholesky && g.in_place);
}

/// Writes the results. `Team::store` calls its function for the elements of other teams' matrices too.
template <class T, class Team>
__device__ void write_results(const linalg_args<T>& g, const Team& team, const scratch<T>& mine) {
  using matrix = const scratch<T>&;
  const linalg_op op = team.op();
  const auto unless_failed = []<class Value>(matrix m, Value value) {
    return m.status() != 0 ? not_a_number<Value>() : value;
  };
  if (op == linalg_op::lu) {
    write_tile(g, team, mine, mine.status() < 0);
    team.store_vector(g, g.pivots, [](matrix m, int i) { return m.pivot(i); });
  } else if (op == linalg_op::cholesky) {
    write_tile(g, team, mine, mine.status() != 0);
  } else if (is_eigenproblem(op)) {
    team.store_vector(g, g.reals,
                      [&](matrix m, int i) { return unless_failed(m, real_part(m.vector(0)[m.source(i)])); });
    if (op == linalg_op::eigh)
      team.store(g, [&](matrix m, int i, int j, T& out) { out = unless_failed(m, m(m.source(j), i)); });
  } else if (op == linalg_op::inverse) {
    team.invert(g, mine);
  } else if (has_sides(op)) {
    const matrix_at<const T> b = team.mine_of(g, g.b);
    team.substitute(
        mine, g.sides, [&](int i, index_t j) { return team.has_matrix() ? conjugate_if(g.conjugate_b, b(i, j)) : T{}; },
        team.mine_of(g, g.out));
  } else if (team.rank() == 0 && team.has_matrix()) {
    const determinant<T> found(mine, team.n());
    team.mine_of(g, g.out)(0) = op == linalg_op::det ? found.value() : found.sign();
    if (op == linalg_op::slogdet) team.mine_of(g, g.reals)(0) = found.logarithm();
  }
}

template <class T, class Team>
__device__ void write_status(const linalg_args<T>& g, const Team& team, const scratch<T>& m) {
  if (team.rank() == 0 && team.has_matrix() && g.status.first.data != nullptr)
    team.mine_of(g, g.status)(0) = m.status();
}

}  // namespace warpnest::kernels
