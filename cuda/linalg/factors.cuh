/// Factorisations in scratch memory, for any team of threads and any matrix: singular, not finite, or at the ends of
/// the type's range.
///
/// A solve takes one form of factors: a unit lower triangle and an upper triangle in the tile, and the order of the
/// rows. Cholesky's method gives L and D L', with no pivoting. A Cholesky factor G that the caller gives is stored as G
/// over its diagonal, and G', since the square of that diagonal could overflow. The solve then divides by the diagonal
/// once more, between the two substitutions.
#pragma once

#include "cuda/linalg/scratch.cuh"

namespace warpnest::kernels {

/// The status after the pivot of step k. Elimination carries every NaN and infinity of a matrix into some pivot.
template <class T>
__device__ int after_lu_pivot(int status, T pivot, int k) {
  return !is_finite(pivot) ? not_finite : status == 0 && pivot == T{} ? k + 1 : status;
}

template <class Real>
__device__ int after_cholesky_pivot(int status, Real pivot, int k) {
  return status != 0 ? status : !is_finite(pivot) ? not_finite : pivot <= 0 ? k + 1 : 0;
}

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

template <class T, class Team>
__device__ void update_trailing(const Team& team, const scratch<T>& m, int k) {
  team.sync();
  team.for_elements(k + 1, [&](int i, int j) { m(i, j) = less_product(m(i, j), m(i, k), m(k, j)); });
  team.sync();
}

template <class T, class Team>
__device__ int factor_lu(const Team& team, const scratch<T>& m) {
  int status = 0;
#pragma unroll 1
  for (int k = 0; k < team.n(); ++k) {
    int best = k;
#pragma unroll 1
    for (int i = k + 1; i < team.n(); ++i) best = key_of(m(i, k)) > key_of(m(best, k)) ? i : best;
    const T pivot = m(best, k);
    status = after_lu_pivot(status, pivot, k);
    if (team.rank() == 0) m.pivot(k) = best + 1;
    team.sync();
    for_my_indices(team, [&](int j) {
      const T upper = m(k, j);
      m(k, j) = m(best, j);
      m(best, j) = upper;
    });
    team.sync();
    for_my_indices(team, [&](int i) {
      if (i > k && pivot != T{}) m(i, k) = m(i, k) / pivot;
    });
    update_trailing(team, m, k);
  }
  if (team.rank() == 0) order_rows(m, team.n());
  return status;
}

template <class T, class Team>
__device__ int factor_cholesky(const Team& team, const scratch<T>& m) {
  int status = 0;
#pragma unroll 1
  for (int k = 0; k < team.n(); ++k) {
    const part_of<T> pivot = real_part(m(k, k));
    status = after_cholesky_pivot(status, pivot, k);
    team.sync();
    for_my_indices(team, [&](int i) {
      if (i < k) return;
      m(k, i) = i == k ? T{pivot} : conjugate_if(true, m(i, k));
      if (i > k) m(i, k) = divided(m(i, k), pivot);
    });
    update_trailing(team, m, k);
  }
  for_my_indices(team, [&](int i) { m.source(i) = i; });
  return status;
}

/// Entry (i, j) of the Cholesky factor, from that of the unit triangle and the square root of pivot j.
template <class T>
__device__ T cholesky_entry(int i, int j, T unit_entry, T root) {
  return j < i ? unit_entry * real_part(root) : j == i ? root : T{};
}

/// Replaces the result of `factor_cholesky` by the Cholesky factor itself.
template <class T, class Team>
__device__ void take_roots(const Team& team, const scratch<T>& m) {
  for_my_indices(team, [&](int i) { m.vector(0)[i] = T(sqrt(real_part(m(i, i)))); });
  team.sync();
  team.for_elements(0, [&](int i, int j) { m(i, j) = cholesky_entry(i, j, m(i, j), m.vector(0)[j]); });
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

}  // namespace warpnest::kernels
