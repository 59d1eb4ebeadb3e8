/// Elimination without pivots on a stretch of a line.
///
/// The last W unknowns of a stretch, for a band with W entries on each side, are its separator. Once the separators on
/// both sides are known, the rest of the stretch follows from them:
///
///   ... left | head ... own | next ...
///
/// Two adjacent stretches merge into one when the separator between them is eliminated.
#pragma once

#include "cuda/banded/args.hpp"
#include "cuda/common/division.cuh"

namespace warpnest::kernels {

/// At least the modulus, and at most 8% more. A NaN stays one.
template <class T>
__device__ part_of<T> magnitude(T value) {
  if constexpr (is_complex<T>) {
    return fma(size_of(value), part_of<T>{0.4143}, fmax(fabs(value.re), fabs(value.im)) * part_of<T>{0.5858});
  } else {
    return fabs(value);
  }
}

template <class T, int Count>
__device__ part_of<T> magnitude(const T (&values)[Count]) {
  part_of<T> sum = magnitude(values[0]);
#pragma unroll
  for (int i = 1; i < Count; ++i) sum += magnitude(values[i]);
  return sum;
}

/// An unknown in terms of W unknowns before it and W after it: `value - left · before - right · after`.
template <class T, int W>
struct solved_row {
  T left[W], right[W], value;

  /// How much it can amplify errors in those unknowns. It is at most 1 in a diagonally dominant matrix.
  [[nodiscard]] __device__ part_of<T> gain() const { return magnitude(left) + magnitude(right); }

  [[nodiscard]] __device__ T given(const T* before, const T* after) const {
    T sum = value;
#pragma unroll
    for (int j = W - 1; j >= 0; --j) sum = less_product(less_product(sum, left[j], before[j]), right[j], after[j]);
    return sum;
  }

  __device__ void subtract(T multiple, const solved_row& other) {
#pragma unroll
    for (int j = 0; j < W; ++j) {
      left[j] = less_product(left[j], multiple, other.left[j]);
      right[j] = less_product(right[j], multiple, other.right[j]);
    }
    value = less_product(value, multiple, other.value);
  }

  /// Replaces the unknowns after it with their own rows, which must have the same unknowns before them.
  [[nodiscard]] __device__ solved_row through(const solved_row* after) const {
    solved_row result = *this;
#pragma unroll
    for (int j = 0; j < W; ++j) result.right[j] = T{};
#pragma unroll
    for (int j = W - 1; j >= 0; --j) result.subtract(right[j], after[j]);
    return result;
  }

  /// The row of `value - factors · unknowns`, given the rows of those unknowns.
  static __device__ solved_row combining(T value, const T* factors, const solved_row* unknowns) {
    solved_row result{{}, {}, value};
#pragma unroll
    for (int j = 0; j < W; ++j) result.subtract(factors[j], unknowns[j]);
    return result;
  }
};

/// The equation of a separator's unknown: `own · separator = rest`, where `rest.right` is for the next stretch's head.
template <class T, int W>
struct open_row {
  T own[W];
  solved_row<T, W> rest;
  T least_pivot;
};

/// Whether elimination without pivots has been safe so far. Bounded gains bound the growth of every entry, and so the
/// backward error. Matrices that are diagonally dominant by rows pass, and so do many others.
template <class T>
struct stability {
  using real = part_of<T>;
  /// A separator's gain is compounded over the levels of the tree, so it has the tighter limit.
  static constexpr real most_row_gain = 4, most_separator_gain = 1.25;
  /// Rounding errors add up along a segment. In a diagonally dominant matrix they grow by at most 1 for each row.
  static constexpr real most_growth_per_row = 2;

  bool holds = true;

  __device__ void limit(real gain, real most) { holds = holds && gain <= most; }

  /// Divides a row by its pivot, and returns the pivot's reciprocal.
  template <int W>
  __device__ T divide(solved_row<T, W>& row, T pivot, real least_pivot) {
    holds = holds && quick_divisor<T>::takes(pivot) && size_of(pivot) >= least_pivot;
    const T reciprocal = rough_reciprocal(pivot);
#pragma unroll
    for (int j = 0; j < W; ++j) {
      row.left[j] = row.left[j] * reciprocal;
      row.right[j] = row.right[j] * reciprocal;
    }
    row.value = row.value * reciprocal;
    return reciprocal;
  }

  /// Solves a separator's equations, by Gauss-Jordan elimination, and leaves the result in each `rest`.
  template <int W>
  __device__ void solve(open_row<T, W> (&rows)[W]) {
#pragma unroll
    for (int p = 0; p < W; ++p) {
      const T reciprocal = divide(rows[p].rest, rows[p].own[p], real_part(rows[p].least_pivot));
      real gain = rows[p].rest.gain();
#pragma unroll
      for (int j = p + 1; j < W; ++j) gain += magnitude(rows[p].own[j] = rows[p].own[j] * reciprocal);
      if (p + 1 < W) limit(gain, most_row_gain);
#pragma unroll
      for (int i = 0; i < W; ++i) {
        if (i == p) continue;
        rows[i].rest.subtract(rows[i].own[p], rows[p].rest);
#pragma unroll
        for (int j = p + 1; j < W; ++j) rows[i].own[j] = less_product(rows[i].own[j], rows[i].own[p], rows[p].own[j]);
      }
    }
#pragma unroll
    for (int i = 0; i < W; ++i) limit(rows[i].rest.gain(), most_separator_gain);
  }
};

/// What the rest of a line needs to know of a stretch.
template <class T, int W>
struct piece {
  solved_row<T, W> head[W];  ///< Its first unknowns, in terms of the separator before it and its own.
  open_row<T, W> tail[W];
  T nonzero_sums;  ///< The number of its segments that have a row whose `row_sum` is not 0.

  /// A NaN here reaches a pivot of every piece that this one becomes part of, so no flag has to travel with it.
  __device__ void mark(const stability<T>& found) {
    if (!found.holds) tail[0].own[0] = not_a_number<T>();
  }

  /// The equations of its separator, in terms of the one before it and that of the `next` piece.
  __device__ void couple(const piece& next, open_row<T, W> (&rows)[W]) const {
#pragma unroll
    for (int i = 0; i < W; ++i) {
      const auto reached = solved_row<T, W>::combining(tail[i].rest.value, tail[i].rest.right, next.head);
      rows[i] = tail[i];
      rows[i].rest.value = reached.value;
#pragma unroll
      for (int j = 0; j < W; ++j) {
        rows[i].own[j] += reached.left[j];
        rows[i].rest.right[j] = reached.right[j];
      }
    }
  }

  /// Takes in the `next` piece. `between` gets the separator that is eliminated.
  __device__ void merge(const piece& next, solved_row<T, W> (&between)[W]) {
    stability<T> found;
    open_row<T, W> rows[W];
    couple(next, rows);
    found.solve(rows);
#pragma unroll
    for (int i = 0; i < W; ++i) between[i] = rows[i].rest;
#pragma unroll
    for (int i = 0; i < W; ++i) {
      head[i] = head[i].through(between);
      const auto reached = solved_row<T, W>::combining(next.tail[i].rest.value, next.tail[i].rest.left, between);
      tail[i] = next.tail[i];
      tail[i].rest.value = reached.value;
#pragma unroll
      for (int j = 0; j < W; ++j) {
        tail[i].own[j] += reached.right[j];
        tail[i].rest.left[j] = reached.left[j];
      }
    }
    nonzero_sums += next.nonzero_sums;
    mark(found);
  }

  /// Finds the last separator of a piece that is a whole line. Such a piece is its own neighbour on both sides, with
  /// couplings of 0 unless the line is periodic. Returns whether the elimination was safe and some row sum is not 0.
  __device__ bool close(T (&separator)[W]) const {
    stability<T> found;
    open_row<T, W> rows[W];
    couple(*this, rows);
#pragma unroll
    for (int i = 0; i < W; ++i) {
#pragma unroll
      for (int j = 0; j < W; ++j) rows[i].own[j] += rows[i].rest.left[j] + rows[i].rest.right[j];
      rows[i].rest = {{}, {}, rows[i].rest.value};
    }
    found.solve(rows);
#pragma unroll
    for (int i = 0; i < W; ++i) separator[i] = rows[i].rest.value;
    return found.holds && real_part(nonzero_sums) > 0;
  }
};

}  // namespace warpnest::kernels
