#pragma once

#include "cuda/gemm/args.hpp"
#include "cuda/gemm/nested_copier.cuh"
#include "cuda/gemm/warp_tile.cuh"

namespace warpnest::kernels {

/// A unit of work: a tile of c, and the range of chunks of k that one block sums for it.
template <class Shape>
struct large_unit {
  unsigned problem, row, column;
  int begin, end;

  template <class T>
  __device__ large_unit(const gemm_large_args<T>& args, unsigned number) : begin(0), end(Shape::value.chunks()) {
    constexpr large_shape s = Shape::value;
    if (number >= args.whole) {
      const unsigned part = (number - args.whole) % args.splits;
      number = args.whole + (number - args.whole) / args.splits;
      begin = static_cast<int>(index_t{s.chunks()} * part / args.splits);
      end = static_cast<int>(index_t{s.chunks()} * (part + 1) / args.splits);
    }
    const tile_place place = place_of_tile(number, s.a.tiles(), s.b.tiles());
    problem = place.problem;
    row = place.row * s.a.block();
    column = place.column * s.b.block();
  }
};

template <class Shape, class U>
__device__ U* matrix_of(const strided<U>& array, unsigned problem) {
  return Shape::value.by_pointers ? reinterpret_cast<U* const*>(array.data)[problem]
                                  : array.data + problem * array.stride[0];
}

/// The producer side of the pipeline. It copies the chunks of all of a block's units to shared memory, in order.
template <class T, class Shape>
class chunk_stream {
 public:
  /// Advances to the next chunk. A short or misaligned chunk is copied here, and any other is left to `copy_part`.
  __device__ void open(const gemm_large_args<T>& args, T* stage) {
    constexpr large_shape s = Shape::value;
    if (++chunk_ < end_) {
      a_.advance();
      b_.advance();
    } else if (next_unit_ < args.units) {
      const large_unit<Shape> unit(args, next_unit_);
      a_.start(matrix_of<Shape>(args.gemm.a, unit.problem), unit.row, unit.begin * s.chunk);
      b_.start(matrix_of<Shape>(args.gemm.b, unit.problem), unit.column, unit.begin * s.chunk);
      chunk_ = unit.begin;
      end_ = unit.end;
      next_unit_ += gridDim.x;
    }
    in_parts_ = chunk_ < end_;
    if constexpr (!s.is_nested()) {
      const bool is_short = s.k % s.chunk != 0 && chunk_ + 1 == s.chunks();
      if (in_parts_ && (is_short || (s.by_pointers && !(a_.is_aligned() && b_.is_aligned())))) {
        a_.copy_elements(stage, s.k - chunk_ * s.chunk);
        b_.copy_elements(stage + s.a.footprint(s.chunk), s.k - chunk_ * s.chunk);
        in_parts_ = false;
      }
    }
  }

  template <int Part, int Parts>
  __device__ void copy_part(T* stage) const {
    constexpr int b_at = Shape::value.a.footprint(Shape::value.chunk);
    a_.template copy_part<Part, Parts>(stage, in_parts_);
    b_.template copy_part<Part, Parts>(stage + b_at, in_parts_);
  }

 private:
  template <large_side Side, matrix_map Map>
  using copier =
      either<Map.is_nested(), nested_copier<T, Side, Map, Shape::value.k, Shape::value.chunk, Shape::value.threads()>,
             chunk_copier<T, Side, Shape::value.chunk, Shape::value.threads()>>;

  copier<Shape::value.a, Shape::value.maps.a> a_;
  copier<Shape::value.b, Shape::value.maps.b> b_;
  unsigned next_unit_ = blockIdx.x;
  int chunk_ = 0, end_ = 0;
  bool in_parts_ = false;
};

/// What `warp_tile::store` needs for a tile with these strides.
template <int RowStride, int ColumnStride, class T>
__device__ auto strided_tile(T* corner) {
  return [corner](int row, int column) {
    return [first = corner + static_cast<index_t>(row) * RowStride + static_cast<index_t>(column) * ColumnStride](
               int down, int along) { return first + (index_t{down} * RowStride + index_t{along} * ColumnStride); };
  };
}

/// The same for a tile of a matrix whose axes are several loops. A thread's distances share no bit with its first
/// element, so their low bits become constant offsets.
template <class Shape, class T>
__device__ auto nested_tile(T* matrix, const large_unit<Shape>& unit) {
  return [matrix, unit](int row, int column) {
    return [matrix, row = unit.row + row, column = unit.column + column](int down, int along) {
      constexpr matrix_map map = Shape::value.maps.c;
      constexpr int rows = map.rows.additive_span(Shape::value.a.spread.of_warp()),
                    columns = map.columns.additive_span(Shape::value.b.spread.of_warp());
      T* const near = matrix + (mapped<map.rows>(row + down / rows * rows) +
                                mapped<map.columns>(column + along / columns * columns));
      return near + (mapped<map.rows>(down % rows) + mapped<map.columns>(along % columns));
    };
  };
}

/// The epilogue of a unit: stores its tile to c, or to `partial` under split-K. Every thread of the block must call it,
/// and `spare` must be a stage of shared memory that no copy or read is using.
template <class T, class Shape, class Load, class Store>
__device__ void store_unit(const gemm_large_args<T>& args, unsigned number, const warp_tile<T, Shape, Load>& tile,
                           const Store& epilogue, T* spare) {
  constexpr large_shape s = Shape::value;
  const large_unit<Shape> unit(args, number);
  const int rows = s.a.extent - static_cast<int>(unit.row), columns = s.b.extent - static_cast<int>(unit.column);
  if (number >= args.whole) {
    T* const corner = args.partial + static_cast<index_t>(number - args.whole) * (s.a.block() * s.b.block());
    tile.template store<s.result().group, false>(strided_tile<1, s.a.block()>(corner), rows, columns, epilogue);
    return;
  }
  T* const matrix = matrix_of<Shape>(args.gemm.c, unit.problem);
  T* const corner =
      matrix + static_cast<index_t>(unit.row) * s.c_row_stride + static_cast<index_t>(unit.column) * s.c_column_stride;
  const auto store = [&]<int Width>(const auto& from) {
    if (epilogue.reads_output()) {
      tile.template store<Width, true>(from, rows, columns, epilogue);
    } else {
      tile.template store<Width, false>(from, rows, columns, epilogue);
    }
  };
  const auto strided = strided_tile<s.c_row_stride, s.c_column_stride>(corner);
  if constexpr (s.is_nested()) {
    store.template operator()<s.c_width>(nested_tile(matrix, unit));
  } else if constexpr (s.gathers()) {
    if (epilogue.reads_output()) {
      tile.template store_gathered<true>(spare, corner, rows, columns, epilogue);
    } else {
      tile.template store_gathered<false>(spare, corner, rows, columns, epilogue);
    }
    __syncthreads();
  } else if (s.by_pointers && !is_aligned(corner, s.c_width)) {
    store.template operator()<1>(strided);
  } else {
    store.template operator()<s.c_width>(strided);
  }
}

/// c = alpha a b + beta c, for matrices of many tiles. It is a persistent kernel: the grid is one wave, and each block
/// runs all its units through one software pipeline. The `cp.async` copies run `stages - 1` chunks ahead of the
/// arithmetic, even into the next tile, and the loads from shared memory one step ahead. Bound by FMA or tensor core
/// throughput.
///
/// Warps divide the block's tile, along m first. With FMAs, this pattern of lanes repeats over a warp's tile, and each
/// entry is `a.spread.group` rows by `b.spread.group` columns of c. Tensor cores use the layout in mma.cuh, transposed.
///
///      m ->
///   n   0   1   4   5   8   9  12  13
///   |   2   3   6   7  10  11  14  15
///   v  16  17  20  21  24  25  28  29
///      18  19  22  23  26  27  30  31
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.threads(), Shape::value.min_blocks)
    gemm_large(const __grid_constant__ gemm_large_args<T> args) {
  constexpr int stages = Shape::value.stages, size = Shape::value.stage_elements(), steps = Shape::value.steps();
  const Store epilogue(args.gemm);
  T* const shared = dynamic_shared<T>();
  chunk_stream<T, Shape> stream;
  warp_tile<T, Shape, Load> tile;

  // Prologue: start the copies of all stages but one, and load the first fragments.
#pragma unroll 1
  for (int stage = 0; stage < stages - 1 && epilogue.reads_inputs(); ++stage) {
    stream.open(args, shared + stage * size);
    stream.template copy_part<0, 1>(shared + stage * size);
    commit_copies();
  }
  wait_for_copies<stages - 2>();
  __syncthreads();
  tile.template load<0>(shared);

  int summed = 0, filled = (stages - 1) * size;  // The offsets of the stages being read and being filled.
#pragma unroll 1
  for (unsigned number = blockIdx.x; number < args.units; number += gridDim.x) {
    const large_unit<Shape> unit(args, number);
    tile.clear();
    // Main loop: each step loads the next step's fragments and multiplies its own. Some also start copies.
#pragma unroll 1
    for (int left = epilogue.reads_inputs() ? unit.end - unit.begin : 0; left > 0; --left) {
      stream.open(args, shared + filled);
      for_each_constant<0, steps>([&]<int Step> {
        if constexpr (Step + 1 < steps) {
          tile.template load<Step + 1>(shared + summed);
          constexpr int parts = Shape::value.bursts(), every = (steps - 1) / parts;
          if constexpr (Step % every == 0 && Step / every < parts)
            stream.template copy_part<Step / every, parts>(shared + filled);
        } else {
          // After the barrier, the next chunk has arrived and every thread has finished reading this stage, so it can
          // be refilled.
          commit_copies();
          wait_for_copies<stages - 2>();
          __syncthreads();
          filled = summed;
          summed = summed == (stages - 1) * size ? 0 : summed + size;
          tile.template load<0>(shared + summed);
        }
        tile.template multiply<Step>();
      });
    }
    // Epilogue. The copies for the next unit are already in flight.
    store_unit(args, number, tile, epilogue, shared + filled);
  }
}

}  // namespace warpnest::kernels
