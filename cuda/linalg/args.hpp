/// The arguments of the kernels for batches of small matrices.
#pragma once

#include "cuda/common/numbers.hpp"
#include "cuda/common/status.hpp"

namespace warpnest::kernels {

enum class linalg_op {
  lu,
  cholesky,
  solve,
  solve_spd,
  lu_solve,
  cholesky_solve,
  inverse,
  det,
  slogdet,
  eigh,
  eigvalsh
};

WARPNEST_HD constexpr bool is_eigenproblem(linalg_op op) { return op == linalg_op::eigh || op == linalg_op::eigvalsh; }
WARPNEST_HD constexpr bool has_sides(linalg_op op) { return op >= linalg_op::solve && op <= linalg_op::cholesky_solve; }
WARPNEST_HD constexpr bool is_determinant(linalg_op op) { return op == linalg_op::det || op == linalg_op::slogdet; }
WARPNEST_HD constexpr bool factors_by_cholesky(linalg_op op) {
  return op == linalg_op::cholesky || op == linalg_op::solve_spd;
}
WARPNEST_HD constexpr bool factors_by_lu(linalg_op op) {
  return op == linalg_op::lu || op == linalg_op::solve || op == linalg_op::inverse || is_determinant(op);
}
/// Whether it reads only the lower triangle.
WARPNEST_HD constexpr bool is_symmetric(linalg_op op) {
  return factors_by_cholesky(op) || op == linalg_op::cholesky_solve || is_eigenproblem(op);
}

/// A status beside `not_finite`, for the second argument.
inline constexpr int invalid_pivots = -2;

/// The most axes that a batch may have, once those that continue each other are merged.
inline constexpr int batch_loops = 4;

/// One matrix. A vector has one column.
template <class T>
struct matrix_at {
  T* data;
  index_t row, column;

  [[nodiscard]] WARPNEST_HD T& operator()(index_t i, index_t j = 0) const { return data[i * row + j * column]; }
};

template <class T>
struct matrices {
  matrix_at<T> first;  ///< Its data is null if the operation has no such operand.
  index_t step[batch_loops];
};

struct batch_counter {
  index_t count;
  index_t extent[batch_loops];  ///< The fastest first.
  int loops;

  /// `IsFlat` promises that there is one loop.
  template <bool IsFlat = false, class T>
  [[nodiscard]] WARPNEST_HD matrix_at<T> of(const matrices<T>& all, index_t number) const {
    matrix_at<T> one = all.first;
    int loop = 0;
    for (; !IsFlat && loop + 1 < loops; ++loop) {
      one.data += number % extent[loop] * all.step[loop];
      number /= extent[loop];
    }
    one.data += number * all.step[loop];
    return one;
  }
};

template <class T>
struct linalg_args {
  batch_counter batch;
  linalg_op op;
  int n;
  index_t sides;  ///< The columns of b.
  bool conjugate_a, conjugate_b;
  bool in_place;  ///< Whether `out` is `a`.
  matrices<const T> a, b;
  matrices<T> out;             ///< Factors, solutions, inverses, determinants, signs or eigenvectors.
  matrices<part_of<T>> reals;  ///< Eigenvalues or logarithms.
  matrices<int> pivots, status;
  char* workspace;
};

/// How much scratch memory one matrix takes, in elements: a tile for the matrix, some vectors, and some integers.
struct scratch_sizes {
  int row_pitch, column_pitch, tile, width, vectors, integers;

  /// `lanes` threads share a matrix, and read its vectors in packs of `pack` elements. With a `copy_width` above 1, the
  /// tile takes vectorised copies, and is column-major if the matrix is. The padding spreads the lines of a tile, and
  /// the matrices of a warp, over all banks of shared memory. An odd n needs none.
  static WARPNEST_HD constexpr scratch_sizes of(linalg_op op, int n, int lanes, int pack, int copy_width = 1,
                                                bool is_column_major = false) {
    const auto odd_multiple = [](int least, int unit) { return (ceil_div(least, unit) | 1) * unit; };
    const bool is_dense = copy_width > 1 && n % 2 == 1, turned = copy_width > 1 && is_column_major;
    const int pitch = is_dense ? n : odd_multiple(n, copy_width), width = round_up(n + (has_sides(op) ? 1 : 0), pack);
    const int stagger = turned ? greater(lanes, copy_width) : lanes * copy_width;
    return {turned ? 1 : pitch,
            turned ? pitch : 1,
            stagger < warp_lanes && !is_dense ? odd_multiple(n * pitch, stagger) : n * pitch,
            width,
            odd_multiple((is_eigenproblem(op) ? 4 : 2) * width, pack),
            2 * n + 3};
  }

  [[nodiscard]] WARPNEST_HD constexpr int bytes(int count, int element_bytes) const {
    return round_up(count * ((tile + vectors) * element_bytes + integers * 4), widest_access);
  }
};

/// The order in which a warp walks through the elements of its matrices, so that it follows global memory.
enum walk_order : int { columns_first, rows_first, batch_first };

struct linalg_shape {
  int op, n;
  int lanes;  ///< The threads that share a matrix: a power of two up to 64.
  int warps, min_blocks;
  int a_order, out_order;
  int a_is_packed, out_is_packed;  ///< Whether the walk visits consecutive addresses.
  int by_columns;                  ///< Whether a thread solves for whole right-hand sides, instead of rows of each.
  int carries_side;                ///< Whether the only right-hand side is eliminated with the matrix.
  int copy_width;                  ///< The elements in one copy of a, if it is aligned.
  int is_flat;                     ///< Whether the batch has one loop.

  [[nodiscard]] WARPNEST_HD constexpr int rows() const { return ceil_div(n, lanes); }
  [[nodiscard]] WARPNEST_HD constexpr int matrices_in_block() const { return warps * warp_lanes / lanes; }
  [[nodiscard]] WARPNEST_HD constexpr int pack(int element_bytes) const {
    return lanes > 1 ? widest_access / element_bytes : 1;
  }
  [[nodiscard]] WARPNEST_HD constexpr scratch_sizes scratch(int element_bytes) const {
    return scratch_sizes::of(static_cast<linalg_op>(op), n, lanes, pack(element_bytes), copy_width,
                             a_order == rows_first);
  }
};

inline constexpr int linalg_plain_threads = 256, linalg_plain_registers = 128;

template <class T>
struct linalg_instances {
  static instance plain();
};

}  // namespace warpnest::kernels
