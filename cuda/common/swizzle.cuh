/// The layouts of a matrix in shared memory that TMA writes and `wgmma` reads, and the descriptors that name them.
///
/// In the 128-byte swizzle a tile is made of lines of 128 bytes. The eight 16-byte units of a line are permuted by an
/// XOR with the line's number, so that the same unit of eight adjacent lines lies in eight different groups of banks:
///
///   line 0   0 1 2 3 4 5 6 7
///   line 1   1 0 3 2 5 4 7 6
///   line 2   2 3 0 1 6 7 4 5   and so on, repeating after 8 lines. A tile starts at a multiple of those 1024 bytes.
#pragma once

#include "cuda/common/mbarrier.cuh"
#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

inline constexpr int swizzle_bytes = 8 * line_bytes;

__device__ inline char* dynamic_shared_for_swizzles() {
  extern __shared__ __align__(swizzle_bytes) char swizzled_shared_bytes[];
  return swizzled_shared_bytes;
}

/// The offset in a swizzled tile of one byte of a line.
__device__ constexpr unsigned swizzled(unsigned line, unsigned byte) {
  return line * line_bytes + (byte ^ line % 8 * widest_access);
}

/// Tells `wgmma` where an operand lies. Its rows are those of a, or the columns of b.
struct matrix_descriptor {
  unsigned long long bits;

  /// A swizzled tile with a line for each row.
  static __device__ matrix_descriptor along_k(const void* tile) { return of(tile, widest_access, swizzle_bytes, 1); }

  /// Swizzled tiles of 64 rows of a 16-bit type, with a line for each k. They lie `tile_bytes` apart.
  static __device__ matrix_descriptor along_rows(const void* tile, int tile_bytes) {
    return of(tile, tile_bytes, swizzle_bytes, 1);
  }

  /// No swizzle: 16 bytes of k for one row after another. The next 16 bytes of k are `k_bytes` further.
  static __device__ matrix_descriptor in_blocks(const void* first, int k_bytes) {
    return of(first, k_bytes, line_bytes, 0);
  }

  /// The same layout, from a multiple of 16 bytes further on.
  __device__ matrix_descriptor operator+(int bytes) const {
    return {bits >> 32U << 32U | (static_cast<unsigned>(bits) + bytes / widest_access)};
  }

 private:
  static __device__ matrix_descriptor of(const void* first, unsigned leading, unsigned stride, unsigned swizzle) {
    const auto field = [](unsigned bytes) -> unsigned long long { return bytes % (1U << 18U) / widest_access; };
    return {field(shared_address(first)) | field(leading) << 16U | field(stride) << 32U | 1ULL * swizzle << 62U};
  }
};

}  // namespace warpnest::kernels
