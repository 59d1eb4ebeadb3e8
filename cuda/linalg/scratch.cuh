/// A matrix in fast memory, and the arithmetic that the factorisations share.
#pragma once

#include "cuda/common/access.cuh"
#include "cuda/linalg/args.hpp"

namespace warpnest::kernels {

/// The scratch memory of one matrix.
template <class T>
class scratch {
 public:
  /// `memory` holds those of `count` matrices, and this is the one at `place`.
  __device__ scratch(char* memory, const scratch_sizes& sizes, int n, int count, int place)
      : vectors_(reinterpret_cast<T*>(memory) + place * sizes.vectors),
        tile_(reinterpret_cast<T*>(memory) + count * sizes.vectors + place * sizes.tile),
        integers_(reinterpret_cast<int*>(memory + count * (sizes.vectors + sizes.tile) * sizeof(T)) +
                  place * sizes.integers),
        row_pitch_(sizes.row_pitch),
        column_pitch_(sizes.column_pitch),
        width_(sizes.width),
        n_(n) {}

  [[nodiscard]] __device__ T& operator()(int i, int j) const { return tile_[i * row_pitch_ + j * column_pitch_]; }
  [[nodiscard]] __device__ T* vector(int number) const { return vectors_ + number * width_; }
  /// LAPACK's: step k exchanged row k with row `pivot(k) - 1`.
  [[nodiscard]] __device__ int& pivot(int k) const { return integers_[k]; }
  /// The row of the input that became row k, or the place of the k-th least eigenvalue.
  [[nodiscard]] __device__ int& source(int k) const { return integers_[n_ + k]; }
  [[nodiscard]] __device__ int& status() const { return integers_[2 * n_]; }
  /// Two integers for a message between threads.
  [[nodiscard]] __device__ int& note(int number) const { return integers_[2 * n_ + 1 + number]; }

 private:
  T* vectors_;
  T* tile_;
  int* integers_;
  int row_pitch_, column_pitch_, width_, n_;
};

/// Runs `action` on this thread's share of the indices below n. A team is the threads that share one matrix.
template <class Team, class Action>
__device__ void for_my_indices(const Team& team, const Action& action) {
  for (int first = 0; first < team.n(); first += team.size()) {
    if (const int i = first + team.rank(); i < team.n()) action(i);
  }
}

template <class T>
__device__ part_of<T> real_part(T value) {
  if constexpr (is_complex<T>) {
    return value.re;
  } else {
    return value;
  }
}

template <class T>
__device__ T divided(T value, part_of<T> divisor) {
  if constexpr (is_complex<T>) {
    return {value.re / divisor, value.im / divisor};
  } else {
    return value / divisor;
  }
}

/// `from - x * y`.
template <class T>
__device__ T less_product(T from, T x, T y) {
  return fma(x * part_of<T>{-1}, y, from);
}

template <class T>
__device__ T not_a_number() {
  const part_of<T> nan = float_from(0x7fc00000U);
  if constexpr (is_complex<T>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

template <class T>
__device__ bool is_finite(T value) {
  if constexpr (is_complex<T>) {
    return isfinite(value.re) && isfinite(value.im);
  } else {
    return isfinite(value);
  }
}

template <class T>
using size_key = either<sizeof(part_of<T>) == 4, unsigned, unsigned long long>;

/// |re| + |im|, by which LAPACK compares pivots.
template <class T>
__device__ part_of<T> size_of(T value) {
  if constexpr (is_complex<T>) {
    return fabs(value.re) + fabs(value.im);
  } else {
    return fabs(value);
  }
}

/// The bits of that size. They order as the sizes do, and a NaN is the greatest.
template <class T>
__device__ size_key<T> key_of(T value) {
  if constexpr (is_complex<T>) {
    return key_of(size_of(value));
  } else {
    return with_same_bits<size_key<T>>(value) << 1U >> 1U;
  }
}

}  // namespace warpnest::kernels
