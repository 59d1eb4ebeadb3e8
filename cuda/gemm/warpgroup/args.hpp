/// The constants and the arguments of `gemm_warpgroup`, and of the kernel that packs its b.
#pragma once

#include "cuda/common/tensor_map.hpp"
#include "cuda/gemm/args.hpp"

namespace warpnest::kernels {

/// How the factors reach the tensor cores: whole, or each as two TF32 or two FP16 parts. The kernel splits a itself,
/// and gets b already split.
enum factor_form : int { whole_factors, tf32_parts, f16_parts };

/// The axis of c along which a thread stores two elements at once.
enum pair_axis : int { no_pairs, pairs_along_m, pairs_along_n };

struct warpgroup_shape {
  static constexpr int rows = 128, threads = 384, registers = 168;
  /// b is copied in pieces of 64 columns by one chunk.
  static constexpr int piece_columns = 64, piece_bytes = piece_columns * line_bytes;

  int factors;
  int element_bytes;
  int columns, stages;
  int a_along_k, b_along_k;
  int pairs;

  [[nodiscard]] WARPNEST_HD constexpr int parts() const { return factors == whole_factors ? 1 : 2; }
  /// The size of a number as the tensor cores read it.
  [[nodiscard]] WARPNEST_HD constexpr int part_bytes() const { return factors == f16_parts ? 2 : element_bytes; }
  /// The values of k in one stage, which are four steps of `wgmma`.
  [[nodiscard]] WARPNEST_HD constexpr int chunk() const { return line_bytes / part_bytes(); }
  /// The stage of a is a row of swizzled panels, each one line wide.
  [[nodiscard]] WARPNEST_HD constexpr int panel_lines() const { return a_along_k != 0 ? rows : chunk(); }
  [[nodiscard]] WARPNEST_HD constexpr int a_bytes() const { return rows * chunk() * element_bytes; }
  [[nodiscard]] WARPNEST_HD constexpr int b_bytes() const { return parts() * columns * line_bytes; }
  [[nodiscard]] WARPNEST_HD constexpr int stage_bytes() const { return a_bytes() + b_bytes(); }
  [[nodiscard]] WARPNEST_HD constexpr int shared_bytes() const { return stages * (stage_bytes() + 16); }
};

template <class T>
struct gemm_warpgroup_args {
  tensor_map a, b;  ///< The second part of b follows the first, as more matrices.
  gemm_args<T> gemm;
  unsigned a_matrices, b_matrices;  ///< 1 if the whole batch shares a matrix.
  unsigned tiles_m, tiles_n, tiles;
  const float* column_scales;  ///< For `f16_parts`: a `group_scale` for each column of b.
};

struct pack_shape {
  static constexpr int side = 32, threads = 256, registers = 32;

  int parts, along_k;
};

/// `out` is [part][matrix][column][k], with `pitch` elements from one column to the next.
template <class T>
struct gemm_pack_args {
  gemm_args<T> gemm;
  T* out;
  index_t matrices, pitch;
};

}  // namespace warpnest::kernels
