#pragma once

#include "cuda/linalg/rows/pivot.cuh"
#include "cuda/linalg/steps.cuh"

namespace warpnest::kernels {

/// Factorisations and substitutions with the rows or columns in registers. Every loop is unrolled, so that no register
/// is indexed at run time.
template <class T, class Shape>
class register_team : public lane_team<T, Shape> {
  using team = lane_team<T, Shape>;
  using team::lanes, team::order;
  static constexpr int rows = Shape::value.rows(), width = Shape::value.pack(sizeof(T)),
                       padded = round_up(order, width);

 public:
  using team::team, team::rank, team::sync;

  /// A row never moves between threads. It only changes its `place`, and goes there in the tile at the end.
  [[nodiscard]] __device__ int factor_lu(const scratch<T>& m) const {
    T a[rows][padded];
    int place[rows], status = 0;
    read_rows(m, a);
#pragma unroll
    for (int r = 0; r < rows; ++r) place[r] = row_of(r) < order ? row_of(r) : -1;

#pragma unroll
    for (int k = 0; k < order; ++k) {
      pivot_candidate<size_key<T>> mine;
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (place[r] >= k) mine.consider({key_of(a[r][k]), place[r]});
      }
      const int best = k + 1 < order ? best_row<lanes>(mine) : k;
      if (rank() == 0) m.pivot(k) = best + 1;

      // Its owner publishes the pivot row. Two buffers take turns, so one barrier a step is enough.
      T* const line = m.vector(k % 2);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (place[r] == best) write_packs(line, k, a[r]);
        place[r] = place[r] == best ? k : place[r] == k ? best : place[r];
      }
      sync();

      const T pivot = line[k];
      status = after_lu_pivot(status, pivot, k);
      T factor[rows] = {};
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (k + 1 < order && place[r] > k && pivot != T{}) a[r][k] = factor[r] = a[r][k] / pivot;
      }
      eliminate(line, k, factor, a);
    }

#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (place[r] < 0) continue;
      m.source(place[r]) = row_of(r);
#pragma unroll
      for (int j = 0; j < order; ++j) m(place[r], j) = a[r][j];
    }
    return status;
  }

  /// The pivot row is the conjugate of the pivot column, of which each thread has a part.
  [[nodiscard]] __device__ int factor_cholesky(const scratch<T>& m) const {
    T a[rows][padded];
    int status = 0;
    read_rows(m, a);
    sync();
#pragma unroll
    for (int k = 0; k < order; ++k) {
      T* const line = m.vector(k % 2);
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (const int i = row_of(r); i >= k && i < order) {
          line[i] = i == k ? T{real_part(a[r][k])} : conjugate_if(true, a[r][k]);
          if (team::op() != linalg_op::cholesky || i == k) m(k, i) = line[i];
        }
      }
      sync();

      const part_of<T> pivot = real_part(line[k]);
      status = after_cholesky_pivot(status, pivot, k);
      T factor[rows] = {};
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (const int i = row_of(r); i > k && i < order) m(i, k) = factor[r] = divided(a[r][k], pivot);
      }
      eliminate(line, k, factor, a);
    }
    sync();
    return status;
  }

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
        solve_columns(m, y);
#pragma unroll
        for (int i = 0; i < order; ++i) x(i, column) = m.status() != 0 ? not_a_number<T>() : y[0][i];
      }
    }
  }

  /// Solves for the columns of the identity, which then leave through the tile.
  __device__ void invert(const linalg_args<T>& g, const scratch<T>& m) const {
    T y[rows][order];
#pragma unroll
    for (int i = 0; i < order; ++i) {
#pragma unroll
      for (int r = 0; r < rows; ++r) y[r][i] = m.source(i) == row_of(r) ? T{1} : T{};
    }
    solve_columns(m, y);
    sync();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int i = 0; i < order; ++i) {
        if (row_of(r) < order) m(i, row_of(r)) = y[r][i];
      }
    }
    this->sync_all();
    this->store(g, [](const scratch<T>& from, int i, int j, T& out) {
      out = from.status() != 0 ? not_a_number<T>() : from(i, j);
    });
  }

 private:
  static __device__ int row_of(int r) { return r * lanes + rank(); }

  static __device__ void read_rows(const scratch<T>& m, T (&a)[rows][padded]) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int j = 0; j < padded; ++j) a[r][j] = j < order && row_of(r) < order ? m(row_of(r), j) : T{};
    }
  }

  /// Writes the elements of a row from about `from` on.
  static __device__ void write_packs(T* line, int from, const T (&row)[padded]) {
#pragma unroll
    for (int j = from / width * width; j < padded; j += width) {
      pack<T, width> part;
#pragma unroll
      for (int w = 0; w < width; ++w) part.item[w] = row[j + w];
      store_pack(line + j, part);
    }
  }

  /// Subtracts multiples of the pivot row from the columns after k. A row that has finished has a factor of 0.
  static __device__ void eliminate(const T* line, int k, const T (&factor)[rows], T (&a)[rows][padded]) {
#pragma unroll
    for (int j = (k + 1) / width * width; j < order; j += width) {
      const pack<T, width> part = load_pack<width>(line + j);
#pragma unroll
      for (int w = 0; w < width; ++w) {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          if (j + w > k && j + w < order) a[r][j + w] = less_product(a[r][j + w], factor[r], part.item[w]);
        }
      }
    }
  }

  /// Forward and back substitution. Each entry of the factors is one broadcast read for the team.
  template <int Columns>
  static __device__ void solve_columns(const scratch<T>& m, T (&y)[Columns][order]) {
    const auto subtract = [&](int i, int k) {
#pragma unroll
      for (int c = 0; c < Columns; ++c) y[c][i] = less_product(y[c][i], m(i, k), y[c][k]);
    };
#pragma unroll
    for (int k = 0; k < order; ++k) {
#pragma unroll
      for (int i = k + 1; i < order; ++i) subtract(i, k);
#pragma unroll
      for (int c = 0; c < Columns && team::op() == linalg_op::cholesky_solve; ++c) y[c][k] = y[c][k] / m(k, k);
    }
#pragma unroll
    for (int k = order - 1; k >= 0; --k) {
#pragma unroll
      for (int c = 0; c < Columns; ++c) y[c][k] = y[c][k] / m(k, k);
#pragma unroll
      for (int i = 0; i < k; ++i) subtract(i, k);
    }
  }
};

/// Any operation on a batch of matrices of up to 64 rows, which it reads once.
/// From 1 to 64 threads share a matrix, and each holds whole rows in registers: with one thread, the whole matrix. A
/// warp copies its matrices to and from shared memory together, so that global accesses coalesce in any layout, and it
/// needs no barrier with other warps. Eigenproblems stay in shared memory. Bound by memory bandwidth for small
/// factorisations, and by instruction issue for the rest.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.warps* warp_lanes, Shape::value.min_blocks)
    linalg_rows(const __grid_constant__ linalg_args<T> g) {
  const register_team<T, Shape> team(g.batch.count);
  if (!team.is_idle()) run_steps(g, team);
}

}  // namespace warpnest::kernels
