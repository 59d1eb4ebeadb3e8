#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/gemm/unequal/args.hpp"

namespace warpnest::kernels {

/// Starts a warp's copy of `rows` rows and `terms` values of k of one input, to [k][row] in shared memory. Adjacent
/// lanes take adjacent elements of global memory, and go on into the next line, so no lane idles on a short one.
template <bool AlongK, int Pitch, class T>
__device__ void stage_matrix(T* shared, const T* global, int leading, int rows, int terms, int lane) {
  const int length = AlongK ? terms : rows, count = rows * terms;
  // For up to 2048 elements in lines of up to 64, this multiplication gives the exact quotient.
  const unsigned reciprocal = static_cast<unsigned>(__fdividef(0x1p20F, static_cast<float>(length))) + 2;
  // Both addresses are those of a copy that ignores the lines, plus a multiple of the line's number.
  constexpr int batch = 4 * warp_lanes, element_pitch = AlongK ? Pitch : 1;
  const int shared_gap = AlongK ? 1 - length * Pitch : Pitch - length;
  const auto copy = [&](int global_gap) {
    T* to = shared + lane * element_pitch;
    const T* from = anchored(global + lane);
    unsigned scaled = lane * reciprocal;
#pragma unroll 1
    for (int left = count - lane; left > 0; left -= batch, to += batch * element_pitch, from += batch) {
#pragma unroll
      for (int step = 0; step < batch; step += warp_lanes, scaled += warp_lanes * reciprocal) {
        const auto line = static_cast<int>(scaled >> 20U);
        if (step < left)
          copy_async<1>(to + step * element_pitch + line * shared_gap, from + step + index_t{line} * global_gap, true);
      }
    }
  };
  if (leading == length) {
    copy(0);  // A packed matrix needs no arithmetic on its global addresses.
  } else {
    copy(leading - length);
  }
}

/// One lane's accumulators in a tile of an output.
template <class T, class Shape, class Load>
class unequal_tile {
 public:
  __device__ unequal_tile(int rows, int columns, int lane)
      : rows_(rows), columns_(columns), lane_m_(lane % lanes_m), lane_n_(lane / lanes_m) {}

  /// Adds the products of one staged chunk, with the loop that is just large enough for the tile. The rows and columns
  /// past its edge hold whatever was there before, and their sums are never stored.
  __device__ void accumulate(const T* staged_a, const T* staged_b, int terms) {
    constexpr int granule = unequal_shape::granule;
    for_each_constant<0, Shape::value.rows / granule>([&]<int I> {
      if ((rows_ - 1) / granule != I) return;
      for_each_constant<0, Shape::value.columns / granule>([&]<int J> {
        if ((columns_ - 1) / granule != J) return;
        this->template multiply<(I + 1) * granule / lanes_m, (J + 1) * granule / lanes_n>(staged_a + lane_m_,
                                                                                          staged_b + lane_n_, terms);
      });
    });
  }

  /// Stores the tile, a granule of columns at a time, so that their loads of the old output overlap.
  template <bool Reads, class Store>
  __device__ void store(T* corner, int leading, const Store& epilogue) const {
    constexpr int together = unequal_shape::granule / lanes_n;
    T* const first = anchored(corner + (static_cast<index_t>(lane_n_) * leading + lane_m_));
#pragma unroll
    for (int start = 0; start < most_n; start += together) {
      if (start * lanes_n >= columns_) return;
      const auto for_my_elements = [&](const auto& action) {
#pragma unroll
        for (int j = start; j < start + together; ++j) {
          T* const column = first + static_cast<index_t>(j * lanes_n) * leading;
#pragma unroll
          for (int i = 0; i < most_m; ++i) {
            if (i * lanes_m < rows_ - lane_m_ && j * lanes_n < columns_ - lane_n_) action(i, j, column[i * lanes_m]);
          }
        }
      };
      T old[most_m][together] = {};
      if (Reads) for_my_elements([&](int i, int j, const T& out) { old[i][j - start] = out; });
      for_my_elements([&](int i, int j, T& out) {
        out = Reads ? epilogue.template value<true>(sum_[i][j], old[i][j - start])
                    : epilogue.template value<true>(sum_[i][j]);
      });
    }
  }

 private:
  static constexpr int lanes_m = unequal_shape::lanes_m, lanes_n = unequal_shape::lanes_n;
  static constexpr int most_m = Shape::value.rows / lanes_m, most_n = Shape::value.columns / lanes_n;

  template <int Rows, int Columns>
  __device__ void multiply(const T* a, const T* b, int terms) {
    constexpr int a_pitch = Shape::value.a_pitch(), b_pitch = Shape::value.b_pitch();
    constexpr int unrolled = Rows * Columns * sizeof(accumulator<T>) <= 64 ? 4 : 2;
#pragma unroll unrolled
    for (int l = 0; l < terms; ++l) {
      accumulator<T> mine[Rows];
#pragma unroll
      for (int i = 0; i < Rows; ++i) mine[i] = Load::template of_input<0>::from(a[l * a_pitch + i * lanes_m]);
#pragma unroll
      for (int j = 0; j < Columns; ++j) {
        const accumulator<T> other = Load::template of_input<1>::from(b[l * b_pitch + j * lanes_n]);
#pragma unroll
        for (int i = 0; i < Rows; ++i) sum_[i][j] = fma(mine[i], other, sum_[i][j]);
      }
    }
  }

  int rows_, columns_, lane_m_, lane_n_;
  accumulator<T> sum_[most_m][most_n] = {};
};

/// Computes the tile at (`row`, `column`) of an output, by summing its products in their order, chunk by chunk.
template <class Shape, class Load, class Store, class T>
__device__ void compute_tile(const unequal_args<T>& g, const unequal_output& output, int row, int column, int rows,
                             int columns) {
  constexpr unequal_shape s = Shape::value;
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  T* const a = dynamic_shared<T>() + threadIdx.x / warp_lanes * s.warp_elements();
  T* const b = a + s.chunk * s.a_pitch();
  const Store epilogue(g, output.terms > 0);
  unequal_tile<T, Shape, Load> tile(rows, columns, lane);
  const int last_term = output.first_term + (epilogue.reads_inputs() ? output.terms : 0);
#pragma unroll 1
  for (int t = output.first_term; t < last_term; ++t) {
    const unequal_term term = g.lists.terms[t];
#pragma unroll 1
    for (int left = term.k; left > 0; left -= s.chunk) {
      const int terms = lesser(s.chunk, left), k = term.k - left;
      const auto place = [](int along, int line, int leading) { return static_cast<index_t>(line) * leading + along; };
      const T* const a_corner = g.a + term.a + (s.transpose_a ? place(k, row, term.lda) : place(row, k, term.lda));
      const T* const b_corner =
          g.b + term.b + (s.transpose_b ? place(column, k, term.ldb) : place(k, column, term.ldb));
      stage_matrix<s.transpose_a != 0, s.a_pitch()>(a, a_corner, term.lda, rows, terms, lane);
      stage_matrix<s.transpose_b == 0, s.b_pitch()>(b, b_corner, term.ldb, columns, terms, lane);
      commit_copies();
      wait_for_copies<0>();
      __syncwarp();
      tile.accumulate(a, b, terms);
      __syncwarp();  // The next copies overwrite what other lanes may still be reading.
    }
  }
  T* const corner = g.c + output.c + row + static_cast<index_t>(column) * output.ldc;
  if (epilogue.reads_output()) {
    tile.template store<true>(corner, output.ldc, epilogue);
  } else {
    tile.template store<false>(corner, output.ldc, epilogue);
  }
}

/// Reads a piece's entries in the lists, so that they are cached when their turn comes. The lanes of a warp do so
/// for all its pieces at once, which spares each piece two trips to memory.
template <class T>
__device__ void touch_lists(const unequal_args<T>& g, index_t piece) {
  const unequal_output output = g.region_of(piece).output;
  if (output.terms > 0) asm volatile("prefetch.global.L1 [%0];" ::"l"(g.lists.terms + output.first_term));
}

/// C = alpha (the sum of its products) + beta C, for each output of a batch of unequal sizes.
/// A warp takes a piece of an output, with shared memory of its own and no barrier, so a large product never holds up a
/// small one. The other warps of the SM keep memory busy while it multiplies. Every size is a run-time value. Bound by
/// memory bandwidth up to size 32. The lanes interleave in both directions:
///
///   column of C  0   1    2    3    4   ...
///   row 0        t0  t8   t16  t24  t0
///   row 1        t1  t9   t17  t25  t1
///   ...
///   row 7        t7  t15  t23  t31  t7
///   row 8        t0  t8   t16  t24  t0
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.warps* warp_lanes, Shape::value.min_blocks)
    gemm_unequal(const __grid_constant__ unequal_args<T> g) {
  constexpr unequal_shape s = Shape::value;
  const index_t first = static_cast<index_t>(blockIdx.x) * (s.warps * s.run) + threadIdx.x / warp_lanes;
  if (const int lane = static_cast<int>(threadIdx.x % warp_lanes); lane < s.run && s.run > 1)
    touch_lists(g, lesser(first + lane * s.warps, g.lists.piece_count - 1));
#pragma unroll 1
  for (int turn = 0; turn < s.run && first + turn * s.warps < g.lists.piece_count; ++turn) {
    const unequal_region piece = g.region_of(first + turn * s.warps);
    // A piece that is larger than the registers allow is computed in several tiles.
#pragma unroll 1
    for (int j = 0; j < piece.columns; j += s.columns) {
#pragma unroll 1
      for (int i = 0; i < piece.rows; i += s.rows) {
        compute_tile<Shape, Load, Store>(g, piece.output, piece.row + i, piece.column + j,
                                         lesser(piece.rows - i, s.rows), lesser(piece.columns - j, s.columns));
      }
    }
  }
}

}  // namespace warpnest::kernels
