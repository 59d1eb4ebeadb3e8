#pragma once

#include "cuda/linalg/rows/elimination.cuh"
#include "cuda/linalg/steps.cuh"

namespace warpnest::kernels {

/// A team whose substitutions keep whole columns in registers.
template <class T, class Shape>
class register_team : public lane_team<T, Shape> {
  using team = lane_team<T, Shape>;
  using team::lanes, team::order;
  static constexpr int rows = Shape::value.rows();

 public:
  using team::team, team::rank, team::sync;

  template <class Side>
  __device__ void substitute(const scratch<T>& m, index_t sides, const Side& side, const matrix_at<T>& x) const {
    if constexpr (Shape::value.by_columns == 0) {
      substitute_by_rows(*this, m, sides, side, x);
    } else {
#pragma unroll 1
      for (index_t column = rank(); column < sides && this->has_matrix(); column += lanes) {
        T y[1][order];
#pragma unroll
        for (int i = 0; i < order; ++i) y[0][i] = side(m.source(i), column);
        solve_columns(m, y, [&](T value, int k) { return value / m(k, k); });
#pragma unroll
        for (int i = 0; i < order; ++i) x(i, column) = m.status() != 0 ? not_a_number<T>() : y[0][i];
      }
    }
  }

  /// Solves for the columns of the identity, which then leave through the tile. Like LAPACK's `getri`, it multiplies by
  /// the reciprocals of the pivots.
  __device__ void invert(const linalg_args<T>& g, const scratch<T>& m) const {
    for_my_indices(*this, [&](int i) { m(i, i) = T{1} / m(i, i); });
    sync();
    T y[rows][order];
#pragma unroll
    for (int i = 0; i < order; ++i) {
#pragma unroll
      for (int r = 0; r < rows; ++r) y[r][i] = m.source(i) == r * lanes + rank() ? T{1} : T{};
    }
    solve_columns(m, y, [&](T value, int k) { return value * m(k, k); });
    sync();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const int column = r * lanes + rank();
#pragma unroll
      for (int i = 0; i < order; ++i) {
        if (column < order) m(i, column) = y[r][i];
      }
    }
    sync();
    write_tile(g, *this, m, m.status() != 0);
  }

 private:
  /// Forward and back substitution. Each entry of the factors is one broadcast read for the team.
  template <int Columns, class ByPivot>
  static __device__ void solve_columns(const scratch<T>& m, T (&y)[Columns][order], const ByPivot& by_pivot) {
    const auto subtract = [&](int i, int k) {
#pragma unroll
      for (int c = 0; c < Columns; ++c) y[c][i] = less_product(y[c][i], m(i, k), y[c][k]);
    };
#pragma unroll
    for (int k = 0; k < order; ++k) {
#pragma unroll
      for (int i = k + 1; i < order; ++i) subtract(i, k);
#pragma unroll
      for (int c = 0; c < Columns && team::op() == linalg_op::cholesky_solve; ++c) y[c][k] = by_pivot(y[c][k], k);
    }
#pragma unroll
    for (int k = order - 1; k >= 0; --k) {
#pragma unroll
      for (int c = 0; c < Columns; ++c) y[c][k] = by_pivot(y[c][k], k);
#pragma unroll
      for (int i = 0; i < k; ++i) subtract(i, k);
    }
  }
};

/// Any operation on a batch of matrices of up to 64 rows, which it reads once.
/// From 1 to 64 threads share a matrix, and each holds whole rows in registers: with one thread, the whole matrix. A
/// warp copies its matrices to and from shared memory together, so that global accesses coalesce in any layout, and it
/// needs no barrier with other warps. Eigenproblems stay in shared memory. Bound by memory bandwidth for small
/// factorisations, and by the pivot rows' way through shared memory for large ones. With 4 lanes for 8 rows:
///
///   row        0   1   2   3   4   5   6   7
///   matrix 0   t0  t1  t2  t3  t0  t1  t2  t3
///   matrix 1   t4  t5  t6  t7  t4  t5  t6  t7
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.warps* warp_lanes, Shape::value.min_blocks)
    linalg_rows(const __grid_constant__ linalg_args<T> g) {
  using team_type = register_team<T, Shape>;
  constexpr bool eliminates = factors_by_lu(team_type::op()) || factors_by_cholesky(team_type::op());
  constexpr bool carries_side = Shape::value.carries_side != 0;
  const team_type team(g.batch.count);
  if (team.is_idle()) return;

  // Load the matrix, and meanwhile its right-hand side.
  register_rows<T, Shape> rows;
  if (carries_side && team.has_matrix()) rows.read_side(team.mine_of(g, g.b), g.conjugate_b);
  const scratch<T> m = load_matrix(g, team);

  // Eliminate in registers.
  bool is_done = false;
  if constexpr (eliminates) {
    rows.eliminate(m);
    if constexpr (carries_side) {
      const T* const x = rows.solve(m);
      is_done = rows.holds(m);
      if (is_done && team.has_matrix()) for_my_indices(team, [&](int i) { team.mine_of(g, g.out)(i) = x[i]; });
    } else {
      rows.write_factors(m);
      is_done = rows.holds(m);
    }
    if (team.rank() == 0) m.status() = 0;
  }

  // Matrices whose result does not hold are read again and factored in shared memory. A team that is done rests
  // meanwhile, so that no result depends on its neighbours.
  if (!eliminates || team.any(!is_done && team.has_matrix())) {
    team_type others = team;
    if constexpr (eliminates) {
      others.rest_if(is_done || !team.has_matrix());
      team.sync();
      const matrix_at<const T> a = team.mine_of(g, g.a);
      others.for_elements(0, [&](int i, int j) { m(i, j) = conjugate_if(g.conjugate_a, a(i, j)); });
      team.sync();
    }
    const int status = factorise(g, others, m);
    if (others.rank() == 0) m.status() = status;
    team.sync();
    if (carries_side) write_results(g, others, m);
  }

  // Write the results, which the teams of a warp do together.
  if constexpr (!carries_side) {
    team.sync_all();
    write_results(g, team, m);
  }
  write_status(g, team, m);
}

}  // namespace warpnest::kernels
