#pragma once

#include "cuda/gemm/chunk_copier.cuh"
#include "cuda/gemm/index_map.hpp"

namespace warpnest::kernels {

/// `Map.offset(index)`. Unrolling that function's loop for each of a tile's elements can take the compiler a minute.
template <index_map Map, int Loop = 0>
__device__ int mapped(unsigned index) {
  constexpr int extent = Map.extent[Loop], stride = Map.stride[Loop];
  if constexpr (Loop + 1 == Map.loops) {
    return static_cast<int>(index) * stride;
  } else {
    return static_cast<int>(index % extent) * stride + mapped<Map, Loop + 1>(index / extent);
  }
}

/// A `chunk_copier` for an input whose rows and k are each several loops. A thread decodes its rows once for a tile,
/// and its values of k once for a chunk. Rows past the matrix are not read, since their sums are never stored.
template <class T, large_side Side, matrix_map Map, int K, int Chunk, int Threads>
class nested_copier {
 public:
  __device__ void start(const T* matrix, unsigned row, int k) {
    constexpr unsigned last = Side.extent - (Side.copies_along_k ? 1 : Side.copy_width);
    matrix_ = matrix;
    k_ = k;
    rows_left_ = Side.extent - static_cast<int>(row) - walk::my_row();
#pragma unroll
    for (int i = 0; i < walk::row_passes; ++i)
      rows_[i] = mapped<Map.rows>(lesser(row + walk::my_row() + i * walk::row_step, last));
  }

  __device__ void advance() { k_ += Chunk; }

  /// Starts one of `Parts` parts of the copies of a chunk. Values of k past the end become zeros.
  template <int Part, int Parts>
  __device__ void copy_part(T* stage, bool wanted) const {
    if (!wanted) return;
    constexpr large_side side = Side;
    T* const target = stage + side.offset(walk::my_row(), walk::my_k());
    walk::template for_passes<Part, Parts>([&]<int Row, int Term>(bool in_tile) {
      constexpr large_side side = Side;
      constexpr bool is_additive = Map.columns.is_additive_over(Chunk);
      const unsigned k = walk::my_k() + Term;
      const bool present = K % Chunk == 0 || k_ + k < K;
      const int offset = is_additive ? mapped<Map.columns>(k_) + mapped<Map.columns>(k) : mapped<Map.columns>(k_ + k);
      if (in_tile && (!side.ragged() || Row < rows_left_))
        copy_async<side.copy_width, walk::hint>(
            target + side.offset(Row, Term), matrix_ + (rows_[Row / walk::row_step] + (present ? offset : 0)), present);
    });
  }

 private:
  using walk = chunk_walk<Side, Chunk, Threads>;

  const T* matrix_ = nullptr;
  int rows_[walk::row_passes] = {};
  int rows_left_ = 0;  ///< From the thread's first row on.
  unsigned k_ = 0;
};

}  // namespace warpnest::kernels
