#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/gemm/large_shape.hpp"

namespace warpnest::kernels {

/// How a block's threads share the vector copies of a chunk. `copy_lanes` adjacent threads take a line of the tile, in
/// one or more passes, and the other threads take the next lines.
template <large_side Side, int Chunk, int Threads>
struct chunk_walk {
  static constexpr int fast_step = Side.copy_width * Side.copy_lanes, at_once = Threads / Side.copy_lanes;
  static constexpr int lines = Side.copies_along_k ? Side.block() : Chunk;
  static constexpr int fast_passes = (Side.copies_along_k ? Chunk : Side.block()) / fast_step;
  static constexpr int row_step = Side.copies_along_k ? at_once : fast_step,
                       row_passes = ceil_div(Side.block(), row_step);
  static constexpr copy_hint hint = Side.is_small ? reused : Side.copies_along_k ? read_ahead : no_hint;

  static __device__ int my_line() { return static_cast<int>(threadIdx.x / Side.copy_lanes); }
  static __device__ int my_place() {
    constexpr large_side side = Side;
    return side.copied_by(threadIdx.x);
  }
  static __device__ int my_row() { return Side.copies_along_k ? my_line() : my_place(); }
  static __device__ int my_k() { return Side.copies_along_k ? my_place() : my_line(); }

  /// Calls `copy.operator()<row, k>(whether it is inside the tile)` for one of `Parts` parts of the thread's copies.
  /// The row and k count from the thread's first.
  template <int Part, int Parts, class Copy>
  static __device__ void for_passes(const Copy& copy) {
    constexpr int passes = fast_passes * ceil_div(lines, at_once);
    for_each_constant<ceil_div(Part * passes, Parts), ceil_div((Part + 1) * passes, Parts)>([&]<int Pass> {
      constexpr int fast = Pass % fast_passes * fast_step, line = Pass / fast_passes * at_once;
      constexpr int row = Side.copies_along_k ? line : fast, k = Side.copies_along_k ? fast : line;
      copy.template operator()<row, k>(line + at_once <= lines || line + my_line() < lines);
    });
  }
};

/// One thread's `cp.async` copies of one input of a tile to shared memory, a chunk of k at a time. The strides are
/// compile-time constants, so one address register serves all its copies. Rows past the matrix are not read, since
/// their sums are never stored.
template <class T, large_side Side, int Chunk, int Threads>
class chunk_copier {
 public:
  /// Moves to the tile whose first row is `row`, and to its chunk that starts at `k`.
  __device__ void start(const T* matrix, unsigned row, int k) {
    corner_ = matrix + static_cast<index_t>(row) * Side.row_stride + static_cast<index_t>(k) * Side.k_stride;
    mine_ = corner_ + static_cast<index_t>(walk::my_row()) * Side.row_stride +
            static_cast<index_t>(walk::my_k()) * Side.k_stride;
    rows_left_ = Side.extent - static_cast<int>(row);
  }

  __device__ void advance() {
    corner_ += index_t{Chunk} * Side.k_stride;
    mine_ += index_t{Chunk} * Side.k_stride;
  }

  [[nodiscard]] __device__ bool is_aligned() const { return kernels::is_aligned(corner_, Side.copy_width); }

  /// The fast path: starts one of `Parts` parts of the copies of a chunk, which must be aligned and full along k.
  template <int Part, int Parts>
  __device__ void copy_part(T* stage, bool wanted) const {
    constexpr large_side side = Side;
    T* const target = stage + side.offset(walk::my_row(), walk::my_k());
    const int left = rows_left_ - walk::my_row();
    walk::template for_passes<Part, Parts>([&]<int Row, int Term>(bool in_tile) {
      constexpr large_side side = Side;
      if (wanted && in_tile && (!side.ragged() || Row < left))
        copy_async<side.copy_width, walk::hint>(
            target + side.offset(Row, Term), mine_ + (index_t{Row} * side.row_stride + index_t{Term} * side.k_stride),
            true);
    });
  }

  /// The general path: starts scalar copies of any chunk, and fills it with zeros from k = `terms` on.
  __device__ void copy_elements(T* stage, int terms) const {
    constexpr large_side side = Side;
    constexpr unsigned block = side.block();
#pragma unroll 2
    for (unsigned number = threadIdx.x; number < block * Chunk; number += Threads) {
      const int row = side.copies_along_k ? number / Chunk : number % block,
                k = side.copies_along_k ? number % Chunk : number / block;
      const bool present = k < terms && row < rows_left_;
      copy_async<1>(
          stage + side.offset(row, k),
          corner_ +
              (present ? static_cast<index_t>(row) * side.row_stride + static_cast<index_t>(k) * side.k_stride : 0),
          present);
    }
  }

 private:
  using walk = chunk_walk<Side, Chunk, Threads>;

  const T* corner_ = nullptr;
  const T* mine_ = nullptr;
  int rows_left_ = 0;
};

}  // namespace warpnest::kernels
