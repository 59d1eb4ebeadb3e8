/// A batch of unequal sizes as its kernels take it.
#pragma once

#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// One matrix C, and the range of the terms that are summed into it.
struct alignas(widest_access) unequal_output {
  index_t c;
  int ldc, m, n;
  int first_term, terms;
};

/// One product.
struct alignas(widest_access) unequal_term {
  index_t a, b;
  int lda, ldb, k;
};

/// An output is cut into square pieces of this side, which are numbered down its columns. A warp computes a piece.
inline constexpr int piece_side = 32;

struct alignas(8) unequal_piece {
  int output, number;
};

struct unequal_lists {
  const unequal_output* outputs;
  const unequal_term* terms;
  const unequal_piece* pieces;  ///< Null if each output is one piece.
  index_t piece_count;
};

/// The part of an output that a piece covers.
struct unequal_region {
  unequal_output output;
  int row, column, rows, columns;
};

template <class T>
struct unequal_args {
  unequal_lists lists;
  const T* a;
  const T* b;
  T* c;
  factor_arg<T> alpha, beta;
  /// For the precompiled kernels. The others have them as constants.
  bool transpose_a, transpose_b, conjugate_a, conjugate_b;
  int lanes;  ///< The threads that share a piece.

  [[nodiscard]] WARPNEST_HD unequal_region region_of(index_t piece) const {
    if (lists.pieces == nullptr) {
      const unequal_output whole = lists.outputs[piece];
      return {whole, 0, 0, whole.m, whole.n};
    }
    const unequal_piece part = lists.pieces[piece];
    const unequal_output whole = lists.outputs[part.output];
    const int down = ceil_div(whole.m, piece_side);
    const int row = part.number % down * piece_side, column = part.number / down * piece_side;
    return {whole, row, column, lesser(whole.m - row, piece_side), lesser(whole.n - column, piece_side)};
  }

  /// Calls `action` with the addresses of the two factors of each term of element (i, j) of an output, in their order.
  template <class Action>
  WARPNEST_HD void for_each_term(const unequal_output& output, index_t i, index_t j, const Action& action) const {
    for (int t = output.first_term; t < output.first_term + output.terms; ++t) {
      const unequal_term term = lists.terms[t];
      const T* const row = a + term.a + (transpose_a ? i * term.lda : i);
      const T* const column = b + term.b + (transpose_b ? j : j * term.ldb);
      const index_t a_step = transpose_a ? 1 : term.lda, b_step = transpose_b ? term.ldb : 1;
      for (int l = 0; l < term.k; ++l) action(row + l * a_step, column + l * b_step);
    }
  }
};

/// The constants of `gemm_unequal`.
struct unequal_shape {
  static constexpr int lanes_m = 8, lanes_n = 4;
  /// A tile's extents are taken in steps of this, so that few loops are compiled.
  static constexpr int granule = 8;

  int rows, columns;  ///< The largest tile: multiples of `granule`, up to `piece_side`.
  int chunk;          ///< The values of k in shared memory at once, up to 64.
  int warps;
  int run;         ///< The pieces that a warp takes in turn.
  int min_blocks;  ///< The blocks that an SM must hold, which caps the registers.
  int transpose_a, transpose_b;

  /// The strides along k in shared memory. They are odd, so that a transposing copy has no bank conflicts.
  [[nodiscard]] WARPNEST_HD constexpr int a_pitch() const { return rows + 1; }
  [[nodiscard]] WARPNEST_HD constexpr int b_pitch() const { return columns + 1; }
  [[nodiscard]] WARPNEST_HD constexpr int warp_elements() const { return chunk * (a_pitch() + b_pitch()); }
};

/// `value` and `tolerance` have the offsets of c.
struct unequal_expectation {
  double* value;
  double* tolerance;
  double relative_tolerance;
};

inline constexpr int unequal_plain_threads = 256;
inline constexpr int unequal_plain_registers = 64;

template <class T>
struct unequal_instances {
  static instance plain();
  /// Takes the same arguments and grid, and then an `unequal_expectation`.
  static instance expected();
};

}  // namespace warpnest::kernels
