#pragma once

#include "cuda/common/bulk_copy.cuh"
#include "cuda/common/pipeline.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/warpgroup/sums.cuh"

namespace warpnest::kernels {

/// The corner of a tile of c.
template <class Shape>
struct warpgroup_tile {
  unsigned problem;
  int row, column;

  template <class T>
  __device__ warpgroup_tile(const gemm_warpgroup_args<T>& args, unsigned number) {
    constexpr warpgroup_shape s = Shape::value;
    const tile_place place = place_of_tile(number, args.tiles_m, args.tiles_n);
    problem = place.problem;
    row = place.row * s.rows;
    column = place.column * s.columns;
  }
};

/// Starts the copies of one stage.
template <class T, class Shape>
__device__ void copy_stage(const gemm_warpgroup_args<T>& args, const warpgroup_tile<Shape>& tile, int k, char* stage,
                           mbarrier full) {
  constexpr warpgroup_shape s = Shape::value;
  constexpr int panel_bytes = s.panel_lines() * line_bytes, pieces_of_part = s.columns / s.piece_columns;
  const int of_a = lesser(tile.problem, args.a_matrices - 1), of_b = lesser(tile.problem, args.b_matrices - 1);
  full.arrive_expecting(s.stage_bytes());
#pragma unroll
  for (int panel = 0; panel < s.a_bytes() / panel_bytes; ++panel) {
    copy_box(stage + panel * panel_bytes, args.a, (s.a_along_k ? k : tile.row) + panel * (line_bytes / s.element_bytes),
             s.a_along_k ? tile.row : k, of_a, full);
  }
#pragma unroll
  for (int piece = 0; piece < s.parts() * pieces_of_part; ++piece) {
    const int column = tile.column + piece % pieces_of_part * s.piece_columns;
    copy_box(stage + s.a_bytes() + piece * s.piece_bytes, args.b, s.b_along_k ? k : column, s.b_along_k ? column : k,
             of_b + piece / pieces_of_part * args.b_matrices, full);
  }
}

/// Stores a thread's sums, of which the first is c's element (row, column). Where it `Reads` the old values, it loads
/// those of 32 columns before it stores any, so that their latencies overlap.
template <bool Reads, class T, class Shape, class Store>
__device__ void store_sums(const gemm_args<T>& g, warpgroup_sums<T, Shape>& sums, unsigned problem, int row, int column,
                           const Store& epilogue) {
  constexpr int pairs = Shape::value.pairs, width = pairs == no_pairs ? 1 : 2, at_once = 16;
  const index_t row_stride = pairs == pairs_along_m ? 1 : g.c.stride[1],
                column_stride = pairs == pairs_along_n ? 1 : g.c.stride[2];
  T* const first = g.c.data + problem * g.c.stride[0] + row * row_stride + column * column_stride;
  const int rows_left = static_cast<int>(g.m) - row, columns_left = static_cast<int>(g.n) - column;
  // The sums are numbered so that the two of a pair are adjacent.
  const auto down = [](int number) { return pairs == pairs_along_m ? number % 2 : number / 2 % 2; };
  const auto along = [](int number) { return number / 4 * 8 + (pairs == pairs_along_m ? number / 2 % 2 : number % 2); };
  const auto exists = [&](int number) { return down(number) < rows_left && along(number) < columns_left; };
  const auto address = [&](int number) { return first + down(number) * row_stride + along(number) * column_stride; };
#pragma unroll
  for (int begin = 0; begin < Shape::value.columns / 2; begin += at_once) {
    pack<T, width> value[at_once / width] = {};
#pragma unroll
    for (int i = 0; i < at_once; i += width) {
      if (Reads && exists(begin + i)) value[i / width] = load_pack<width>(address(begin + i));
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const int number = begin + i, leader = number + 1 - width;
      const float sum = sums.at(down(number), number / 4, along(number) % 2);
      T& out = value[i / width].item[i % width];
      out = Reads ? epilogue.template value<true>(sum, out) : epilogue.template value<true>(sum);
      if ((i + 1) % width == 0 && exists(leader)) store_pack(address(leader), value[i / width]);
    }
  }
}

/// c = alpha a b + beta c on Hopper's `wgmma`, in TF32, in a 16-bit type, or in FP32 by split products. The kernel is
/// persistent and warp-specialised. One producer thread copies chunks of k by TMA, as far ahead as the stages allow,
/// even into the next tile. Two consumer warpgroups multiply 64 rows each, and one has the tensor cores while the other
/// loads its a. Bound by the tensor cores, or by the L2 cache.
template <class T, class Shape, class Store = scaled_store<T>>
__global__ void __launch_bounds__(warpgroup_shape::threads, 1)
    gemm_warpgroup(const __grid_constant__ gemm_warpgroup_args<T> args) {
  constexpr warpgroup_shape s = Shape::value;
  const gemm_args<T>& g = args.gemm;
  const Store epilogue(g);
  char* const shared = dynamic_shared_for_swizzles();
  pipeline<s.stages> ring(shared + s.stages * s.stage_bytes(), 1, 8);
  const int terms = epilogue.reads_inputs() ? static_cast<int>(g.k) : 0;

  if (my_warpgroup() == 2) {
    lower_registers_to<40>();
    if (threadIdx.x % warpgroup_threads != 0) return;
    for (unsigned number = blockIdx.x; number < args.tiles; number += gridDim.x) {
      const warpgroup_tile<Shape> tile(args, number);
#pragma unroll 1
      for (int k = 0; k < terms; k += s.chunk(), ring.advance()) {
        ring.wait_until_empty();
        copy_stage(args, tile, k, shared + ring.stage() * s.stage_bytes(), ring.full());
      }
    }
  } else {
    raise_registers_to<232>();
    const unsigned my_row = threadIdx.x / 4 * 2, my_column = threadIdx.x % 4 * 2;
    const tensor_turns turns(my_warpgroup());
    for (unsigned number = blockIdx.x; number < args.tiles; number += gridDim.x) {
      const warpgroup_tile<Shape> tile(args, number);
      warpgroup_sums<T, Shape> sums(my_row);
      if constexpr (s.factors == f16_parts)
        sums.load_scales(args.column_scales + tile.column, static_cast<int>(g.n) - tile.column);
#pragma unroll 1
      for (int k = 0; k < terms; k += s.chunk(), ring.advance()) {
        ring.wait_until_full();
        sums.add(shared + ring.stage() * s.stage_bytes(), turns);
        ring.release();
      }
      // Epilogue. The producer is already filling the stages of the next tile.
      if constexpr (s.factors == f16_parts) sums.rescale(sqrtf(terms));
      if (epilogue.reads_output()) {
        store_sums<true>(g, sums, tile.problem, tile.row + my_row, tile.column + my_column, epilogue);
      } else {
        store_sums<false>(g, sums, tile.problem, tile.row + my_row, tile.column + my_column, epilogue);
      }
    }
  }
}

}  // namespace warpnest::kernels
