/// A matrix in fast memory.
#pragma once

#include "cuda/common/arithmetic.cuh"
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

}  // namespace warpnest::kernels
