#pragma once

#include "cuda/banded/piece.cuh"

namespace warpnest::kernels {

/// A row of the system as it was given. Its entries run from W columns before the diagonal to W after it.
template <class T, int W>
struct given_row {
  T entries[2 * W + 1], b;
};

/// Some rows of one line in a thread's registers, solved by Thomas's algorithm in terms of the separators around them.
/// A segment that is one row short leaves its first slot empty, so that its separator is always in the last W.
template <class T, int W, int Rows>
class banded_segment {
 public:
  using real = part_of<T>;

  /// Eliminates forward.
  __device__ banded_segment(const given_row<T, W> (&given)[Rows], bool is_short, real least_pivot)
      : is_short_(is_short) {
#pragma unroll
    for (int slot = 0; slot < Rows; ++slot) {
      row_sum<T> sum;
#pragma unroll
      for (int j = 0; j <= 2 * W; ++j) sum.add(given[slot].entries[j], j == W);
      if (slot > 0 || !is_short) has_nonzero_sum_ = has_nonzero_sum_ || !sum.is_zero();
    }
#pragma unroll
    for (int j = 0; j < W; ++j) rows_[j] = is_short ? left_unknown(j - 1) : left_unknown(j);
#pragma unroll
    for (int slot = 0; slot < inner; ++slot) {
      const given_row<T, W> row = reduced(given[slot], slot, W, rows_[W + slot]);
      solved_row<T, W>& solved = rows_[W + slot];
#pragma unroll
      for (int j = 0; j < W; ++j) solved.right[j] = row.entries[W + 1 + j];
      found_.divide(solved, row.entries[W], least_pivot * magnitude(given[slot].entries));
      found_.limit(solved.gain(), found_.most_row_gain);
      if (slot == 0 && is_short) solved = left_unknown(W - 1);
    }
#pragma unroll
    for (int i = 0; i < W; ++i) {
      open_row<T, W>& open = tail_[i];
      const given_row<T, W> row = reduced(given[inner + i], inner + i, W - i, open.rest);
#pragma unroll
      for (int j = 0; j < W; ++j) {
        open.own[j] = row.entries[W - i + j];
        open.rest.right[j] = j <= i ? row.entries[lesser(2 * W - i + j, 2 * W)] : T{};
      }
      open.least_pivot = T{least_pivot * magnitude(given[inner + i].entries)};
    }
  }

  /// Substitutes backward with the separators as symbols. `growth` bounds how far that can amplify rounding errors.
  [[nodiscard]] __device__ piece<T, W> summary() {
    solved_row<T, W> back[Rows] = {};
    real growth[Rows] = {};
#pragma unroll
    for (int j = 0; j < W; ++j) back[inner + j].right[j] = T{-1};
#pragma unroll
    for (int slot = inner - 1; slot >= 0; --slot) {
      back[slot] = rows_[W + slot].through(back + slot + 1);
      growth[slot] = 1;
#pragma unroll
      for (int j = 0; j < W; ++j) growth[slot] += magnitude(rows_[W + slot].right[j]) * growth[slot + 1 + j];
      found_.limit(growth[slot], found_.most_growth_per_row * Rows);
    }
    piece<T, W> made;
#pragma unroll
    for (int i = 0; i < W; ++i) {
      made.head[i] = is_short_ ? back[i + 1] : back[i];
      made.tail[i] = tail_[i];
      found_.limit(made.head[i].gain(), found_.most_row_gain);
    }
    made.nonzero_sums = has_nonzero_sum_ ? T{1} : T{};
    made.mark(found_);
    return made;
  }

  /// Substitutes backward with the separators' values.
  __device__ void solve(const T* left, const T* own, T (&x)[Rows]) const {
#pragma unroll
    for (int j = 0; j < W; ++j) x[inner + j] = own[j];
#pragma unroll
    for (int slot = inner - 1; slot >= 0; --slot) x[slot] = rows_[W + slot].given(left, x + slot + 1);
  }

 private:
  static constexpr int inner = Rows - W;
  static_assert(inner > 0);

  /// The row which says that an unknown is number j of the separator before the segment.
  static __device__ solved_row<T, W> left_unknown(int j) {
    solved_row<T, W> row{};
    if (j >= 0) row.left[j] = T{-1};
    return row;
  }

  /// Eliminates a row's first `count` entries. `rest` gets its right-hand side and its coupling to the left separator.
  __device__ given_row<T, W> reduced(given_row<T, W> row, int slot, int count, solved_row<T, W>& rest) const {
    rest = {{}, {}, row.b};
#pragma unroll
    for (int k = 0; k < W; ++k) {
      if (k >= count) break;
      const solved_row<T, W>& above = rows_[slot + k];
#pragma unroll
      for (int j = 0; j < W; ++j) {
        rest.left[j] = less_product(rest.left[j], row.entries[k], above.left[j]);
        row.entries[k + 1 + j] = less_product(row.entries[k + 1 + j], row.entries[k], above.right[j]);
      }
      rest.value = less_product(rest.value, row.entries[k], above.value);
    }
    return row;
  }

  /// The left separator's unknowns, and then the inner rows, each in terms of that separator and the next W unknowns.
  solved_row<T, W> rows_[Rows];
  open_row<T, W> tail_[W];
  stability<T> found_;
  bool is_short_, has_nonzero_sum_ = false;
};

}  // namespace warpnest::kernels
