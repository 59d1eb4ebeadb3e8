#pragma once

#include "cuda/common/division.cuh"
#include "cuda/linalg/factors.cuh"
#include "cuda/linalg/rows/lanes.cuh"

namespace warpnest::kernels {

/// LU or Cholesky elimination with the rows in registers, for matrices that need no special care. Its steps have no
/// checks: it finds out at the end whether its result holds.
///
/// Thread t has the rows t, t + lanes and so on, and a row never moves between threads. Every loop is unrolled, so that
/// no register is indexed at run time.
template <class T, class Shape>
class register_rows {
  using team = lane_team<T, Shape>;
  static constexpr linalg_op op = team::op();
  static constexpr int lanes = team::lanes, order = team::order, rows = Shape::value.rows();
  static constexpr int columns = order + Shape::value.carries_side, width = Shape::value.pack(sizeof(T));
  static constexpr bool is_pivoted = factors_by_lu(op);
  /// Whether the result shows the pivots, which must then be LAPACK's even where two candidates nearly tie.
  static constexpr bool shows_pivots = op == linalg_op::lu || is_determinant(op);
  static constexpr bool keeps_pivots = columns > order || op == linalg_op::cholesky;
  /// A positive definite solve is LU without pivoting. Rounding gives its pivots imaginary parts, which it must keep.
  using pivot_type = either<op == linalg_op::cholesky, part_of<T>, T>;

 public:
  __device__ void read_side(const matrix_at<const T>& b, bool conjugated) {
#pragma unroll
    for (int r = 0; r < rows; ++r) a_[r][columns - 1] = exists(r) ? conjugate_if(conjugated, b(row_of(r))) : T{};
  }

  __device__ __forceinline__ void eliminate(const scratch<T>& m) {
    read_rows(m);
    steps_from<0>(m);
  }

  /// Tells the whole team whether the result holds. Call it after `write_factors` or `solve`.
  [[nodiscard]] __device__ bool holds(const scratch<T>& m) const {
    bool doubt = false;
    for_my_rows([&](int r) {
      const pivot_type pivot = keeps_pivots ? pivot_[r] : as_pivot(m(step_of(r), step_of(r)));
      doubt = doubt || !quick_divisor<pivot_type>::takes(pivot) ||
              (is_pivoted ? (tag_[r] & beaten_bit) != 0 : real_part(pivot) < size_of(pivot) / 2);
      // The quick division turns an overflow into NaN.
      if (columns > order) doubt = doubt || !is_finite(m.vector(order % 2)[row_of(r)]);
    });
    return !team::any_in_team(doubt);
  }

  /// Puts the factors into the tile, as `factorise` would leave them.
  __device__ __forceinline__ void write_factors(const scratch<T>& m) const {
    T* const roots = m.vector(order % 2);
    if constexpr (op == linalg_op::cholesky) {
      for_my_rows([&](int r) { roots[row_of(r)] = T(sqrt(pivot_[r])); });
      team::sync();
    }
    for_my_rows([&](int r) {
      const int i = step_of(r);
      if (shows_pivots) m.pivot(i) = place_in(tag_[r]) + 1;
      if (!shows_pivots && op != linalg_op::cholesky) m.source(i) = row_of(r);
#pragma unroll
      for (int j = 0; j < order; ++j)
        m(i, j) = op == linalg_op::cholesky ? cholesky_entry(i, j, a_[r][j], roots[j]) : a_[r][j];
    });
  }

  /// Back substitution on the side that was carried along. Returns the solution, which is in shared memory.
  [[nodiscard]] __device__ __forceinline__ const T* solve(const scratch<T>& m) {
    T* const x = m.vector(order % 2);
#pragma unroll
    for (int k = order - 1; k >= 0; --k) {
      for_my_rows([&](int r) {
        const T unknown = quick_divisor<pivot_type>(pivot_[r]).roughly_into(a_[r][columns - 1]);
        if (step_of(r) == k) x[k] = unknown;
      });
      team::sync();
#pragma unroll
      for (int r = 0; r < rows; ++r) a_[r][columns - 1] = less_product(a_[r][columns - 1], a_[r][k], x[k]);
    }
    return x;
  }

 private:
  /// A candidate's key is the upper bits of its size, ORed with its row's tag. The bits of a tag are:
  ///
  ///   31       set until the row has been the pivot row, so that only such rows can win
  ///   30       set if the row was larger than a pivot, in bits that the key lacks
  ///   8 to 13  the step at which it was the pivot row
  ///   0 to 5   the complement of its place, so that the first of equal rows wins
  static constexpr unsigned place_bits = order > 32   ? 63
                                         : order > 16 ? 31
                                                      : 15,
                            waiting_bit = 1U << 31U, beaten_bit = 1U << 30U;
  static constexpr unsigned tag_bits = waiting_bit | place_bits, step_shift = 8;
  static __device__ unsigned tag_for(int place) { return tag_bits - place; }
  static __device__ int place_in(unsigned tag) { return static_cast<int>(~tag & place_bits); }

  static __device__ int row_of(int r) { return r * lanes + team::lane(); }
  static __device__ bool exists(int r) { return row_of(r) < order; }
  [[nodiscard]] __device__ int step_of(int r) const {
    return is_pivoted ? static_cast<int>(tag_[r] >> step_shift & place_bits) : row_of(r);
  }

  static __device__ pivot_type as_pivot(T value) {
    if constexpr (op != linalg_op::cholesky) {
      return value;
    } else {
      return real_part(value);
    }
  }

  template <class Action>
  static __device__ void for_my_rows(const Action& action) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (exists(r)) action(r);
    }
  }

  /// A positive definite solve needs U in its rows, so it mirrors the lower triangle.
  __device__ __forceinline__ void read_rows(const scratch<T>& m) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const int i = lesser(row_of(r), order - 1);
#pragma unroll
      for (int j = 0; j < order; ++j) {
        const bool is_mirrored = op == linalg_op::solve_spd && j > i;
        a_[r][j] = conjugate_if(is_mirrored, is_mirrored ? m(j, i) : m(i, j));
        if (is_complex<T> && op == linalg_op::solve_spd && j == i) a_[r][j] = T(real_part(a_[r][j]));
      }
      tag_[r] = exists(r) ? tag_for(i) : 0;
    }
  }

  /// The pivot row goes through shared memory. Two buffers take turns, so one barrier a step is enough.
  template <int K>
  __device__ __forceinline__ void steps_from(const scratch<T>& m) {
    T* const line = m.vector(K % 2);
    if constexpr (is_pivoted) {
      publish_best_row<K>(m, line);
    } else if constexpr (op == linalg_op::cholesky) {
      publish_column<K>(line);
    } else if (team::lane() == K % lanes) {
      // A solve is backward stable only if it substitutes with the very rows that it eliminated with.
      publish_row<K>(line, K / lanes);
    }
    team::sync();
    if constexpr (K + 1 < order) {
      subtract<K>(line);
      steps_from<K + 1>(m);
    }
  }

  static __device__ unsigned team_max(const scratch<T>& m, unsigned value) {
    constexpr int in_warp = lesser(lanes, warp_lanes);
#if __CUDA_ARCH__ >= 800
    constexpr int shuffled = in_warp < warp_lanes ? in_warp : 1;
    if constexpr (in_warp == warp_lanes) value = __reduce_max_sync(all_lanes, value);
#else
    constexpr int shuffled = in_warp;
#endif
#pragma unroll
    for (int distance = shuffled / 2; distance > 0; distance /= 2)
      value = greater(value, __shfl_xor_sync(all_lanes, value, distance));
    if constexpr (lanes > warp_lanes) {
      if (threadIdx.x % warp_lanes == 0) m.note(static_cast<int>(threadIdx.x / warp_lanes)) = static_cast<int>(value);
      __syncthreads();
      value = greater<unsigned>(m.note(0), m.note(1));
    }
    return value;
  }

  template <int K>
  __device__ __forceinline__ void publish_row(T* line, int r) {
    pivot_[r] = as_pivot(a_[r][K]);
#pragma unroll
    for (int j = K / width * width; j < columns && K + 1 < order; j += width) {
      pack<T, width> part;
#pragma unroll
      for (int w = 0; w < width; ++w) part.item[w] = a_[r][lesser(j + w, columns - 1)];
      store_pack(line + j, part);
    }
  }

  template <int K>
  __device__ __forceinline__ void publish_best_row(const scratch<T>& m, T* line) {
    unsigned key[rows], best = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const auto upper = static_cast<unsigned>(key_of(a_[r][K]) >> (8 * sizeof(size_key<T>) - 32));
      key[r] = (upper & ~tag_bits) | tag_[r];
      best = greater(best, key[r]);
    }
    if (K + 1 < order) best = team_max(m, best);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const bool wins = K + 1 < order ? key[r] == best : tag_[r] >= waiting_bit;
      if (wins) tag_[r] = (tag_[r] & ~waiting_bit) | K << step_shift;
      // In LAPACK the row at place k now goes to the winner's place.
      if (shows_pivots && tag_[r] == tag_for(K)) tag_[r] = best & tag_bits;
      if (wins) publish_row<K>(line, r);
    }
  }

  /// For the Cholesky factor alone, the pivot row is the conjugate of the pivot column, of which each thread has a
  /// part.
  template <int K>
  __device__ __forceinline__ void publish_column(T* line) {
#pragma unroll
    for (int r = K / lanes; r < rows; ++r) {
      if (exists(r)) line[row_of(r)] = conjugate_if(true, a_[r][K]);
      if (row_of(r) == K) pivot_[r] = real_part(a_[r][K]);
    }
  }

  /// Subtracts multiples of the pivot row from the rows that wait. One of them may turn out to be a better pivot.
  template <int K>
  __device__ __forceinline__ void subtract(const T* line) {
    const pivot_type pivot = as_pivot(line[K]);
    const quick_divisor<pivot_type> by_pivot(pivot);
    const int first_row = is_pivoted ? 0 : (K + 1) / lanes;
    T factor[rows];
#pragma unroll
    for (int r = first_row; r < rows; ++r) {
      const bool waits = is_pivoted ? tag_[r] >= waiting_bit : row_of(r) > K;
      const T quotient = by_pivot.into(a_[r][K]);
      if (shows_pivots && waits && size_of(a_[r][K]) > size_of(pivot)) tag_[r] |= beaten_bit;
      if (op == linalg_op::cholesky) {
        factor[r] = a_[r][K] = quotient;  // Nothing reads a row beyond its diagonal.
      } else if (columns > order) {
        factor[r] = waits ? quotient : T{};
      } else {
        // Unless the factor depends on this selection, the compiler delays all such selections to the end, and spills.
        a_[r][K] = waits ? quotient : a_[r][K];
        factor[r] = a_[r][K] * part_of<T>(waits ? 1 : 0);
      }
    }
#pragma unroll
    for (int j = (K + 1) / width * width; j < columns; j += width) {
      const pack<T, width> part = load_pack<width>(line + j);
#pragma unroll
      for (int w = 0; w < width; ++w) {
#pragma unroll
        for (int r = first_row; r < rows; ++r) {
          if (j + w > K && j + w < columns) a_[r][j + w] = less_product(a_[r][j + w], factor[r], part.item[w]);
        }
      }
    }
  }

  T a_[rows][columns] = {};
  pivot_type pivot_[rows] = {};  ///< Each row's own, from the step at which it is the pivot row.
  unsigned tag_[rows];
};

}  // namespace warpnest::kernels
