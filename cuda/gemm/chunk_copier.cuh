#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/gemm/large_shape.hpp"

namespace warpnest::kernels {

/// One thread's `cp.async` copies of one input of a tile to shared memory, a chunk of k at a time. The strides are
/// compile-time constants, so one address register serves all its copies. Rows past the matrix are not read, since
/// their sums are never stored.
template <class T, large_side Side, int Chunk, int Threads>
class chunk_copier {
 public:
  /// Moves to the tile whose first row is `row`, and to its chunk that starts at `k`.
  __device__ void start(const T* matrix, unsigned row, int k) {
    corner_ = matrix + static_cast<index_t>(row) * Side.row_stride + static_cast<index_t>(k) * Side.k_stride;
    mine_ = corner_ + static_cast<index_t>(my_row()) * Side.row_stride + static_cast<index_t>(my_k()) * Side.k_stride;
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
    constexpr int fast_passes = (side.copies_along_k ? Chunk : side.block()) / (side.copy_width * side.copy_lanes);
    constexpr int lines = side.copies_along_k ? side.block() : Chunk, at_once = Threads / side.copy_lanes;
    constexpr int passes = fast_passes * ceil_div(lines, at_once);
    T* const target = stage + side.offset(my_row(), my_k());
    const int left = rows_left_ - my_row();
    for_each_constant<ceil_div(Part * passes, Parts), ceil_div((Part + 1) * passes, Parts)>([&]<int Pass> {
      constexpr large_side side = Side;
      constexpr int fast = Pass % fast_passes * side.copy_width * side.copy_lanes, line = Pass / fast_passes * at_once;
      constexpr int row = side.copies_along_k ? line : fast, k = side.copies_along_k ? fast : line;
      const bool in_tile = line + at_once <= lines || line + my_line() < lines;
      if (wanted && in_tile && (!side.ragged() || row < left))
        copy_async<side.copy_width, side.copies_along_k != 0>(
            target + side.offset(row, k), mine_ + (index_t{row} * side.row_stride + index_t{k} * side.k_stride), true);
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
  static __device__ int my_line() { return static_cast<int>(threadIdx.x / Side.copy_lanes); }
  static __device__ int my_place() { return static_cast<int>(threadIdx.x % Side.copy_lanes) * Side.copy_width; }
  static __device__ int my_row() { return Side.copies_along_k ? my_line() : my_place(); }
  static __device__ int my_k() { return Side.copies_along_k ? my_place() : my_line(); }

  const T* corner_ = nullptr;
  const T* mine_ = nullptr;
  int rows_left_ = 0;
};

}  // namespace warpnest::kernels
