#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/mma.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/shape.hpp"

namespace warpnest::kernels {

/// One thread's rows of an input, for `Terms` adjacent values of k.
template <class T, gemm_side Side, int Terms, class Load>
struct fragment {
  using number = decltype(Load::from(T{}));

  number value[Side.tile][Terms];

  /// Loads from shared memory. `first` points to the thread's first row at its first k.
  __device__ explicit fragment(const T* first) {
    constexpr gemm_side side = Side;
    constexpr int width = side.width();
#pragma unroll
    for (int i = 0; i < side.tile; i += side.row_width) {
#pragma unroll
      for (int l = 0; l < Terms; l += side.k_width) {
        const pack<T, width> read = load_pack<width>(first + side.staged.offset(0, side.row(0, i), l));
#pragma unroll
        for (int w = 0; w < width; ++w)
          value[i + w % side.row_width][l + w / side.row_width] = Load::from(read.item[w]);
      }
    }
  }

  __device__ void keep_terms(int count) {
#pragma unroll
    for (auto& row : value) {
#pragma unroll
      for (int l = 0; l < Terms; ++l) row[l] = l < count ? row[l] : number{};
    }
  }
};

/// The accumulators of one thread. With tensor cores, those of a warp form 8x8 MMA tiles.
template <class T, class Shape, class Load>
class register_tile {
 public:
  /// Adds the products of one staged chunk.
  __device__ void accumulate(const T* staged_a, const T* staged_b, gemm_place place) {
    constexpr gemm_shape s = Shape::value;
    constexpr int step = s.lanes_k() * s.k_width();
    constexpr int whole_steps = s.chunk() / step;
    constexpr int a_step = step * s.a.staged.pitch[2], b_step = step * s.b.staged.pitch[2];
    // Unroll enough to hide the latency of shared memory, and little enough to stay in the instruction cache.
    constexpr int unrolled = greater(2, 512 / (s.a.tile * s.b.tile * s.k_width() * (s.tensor_cores ? 8 : 1)));

    const int k = place.lane_k * s.k_width();
    const T* a = staged_a + s.a.staged.offset(place.problem, s.a.row(place.lane_m, 0), k);
    const T* b = staged_b + s.b.staged.offset(place.problem, s.b.row(place.lane_n, 0), k);
#pragma unroll unrolled
    for (int i = 0; i < whole_steps; ++i) multiply<false>(a + i * a_step, b + i * b_step, 0);

    if constexpr (s.chunk() % step != 0) {
      // A lane past the end of k reads from k = 0 and discards the values, since every lane must join an `mma.sync`.
      const int left = s.chunk() % step - (s.lanes_k() == 1 ? 0 : k);
      const int at = left > 0 ? whole_steps * step : -k;
      multiply<true>(a + at * s.a.staged.pitch[2], b + at * s.b.staged.pitch[2], left);
    }
  }

  /// Writes the accumulators to this slice's copy of the tile of c in shared memory.
  __device__ void stash(accumulator<T>* shared, gemm_place place) const {
    constexpr gemm_shape s = Shape::value;
    constexpr bool rows_fit = s.a.lanes * s.a.tile == s.c.extent[1],
                   columns_fit = s.b.lanes * s.b.tile == s.c.extent[2];
    const int first_row = s.a.row(s.result_lane_m(place), 0), first_column = s.b.row(place.lane_n, 0);
    auto* const first = shared + place.slice * s.c.footprint + s.c.offset(place.problem, first_row, first_column);
#pragma unroll
    for (int j = 0; j < s.b.tile; ++j) {
#pragma unroll
      for (int i = 0; i < s.a.tile; i += s.c_width) {
#pragma unroll
        for (int h = 0; h < held; ++h) {
          const int row = s.a.row(h, i), column = s.b.row(0, j);
          pack<accumulator<T>, s.c_width> value;
#pragma unroll
          for (int w = 0; w < s.c_width; ++w) value.item[w] = static_cast<accumulator<T>>(sum_[i + w][j][h]);
          if ((rows_fit || first_row < s.c.extent[1] - row) && (columns_fit || first_column < s.c.extent[2] - column)) {
            store_pack(first + s.c.offset(0, row, column), value);
          }
        }
      }
    }
  }

 private:
  static constexpr int held = Shape::value.tensor_cores ? 2 : 1;
  static constexpr bool takes_16_bits = is_narrow<T> && Shape::value.tensor_cores != 0;
  /// The tensor cores that keep all the bits of FP32 are those for FP64.
  using sum_type = either<Shape::value.tensor_cores == 1, with_parts<T, double>, accumulator<T>>;
  template <int Input>
  using load = either<takes_16_bits, raw_load<T>, typename Load::template of_input<Input>>;

  /// One step along k. In a `Partial` step only the first `terms` exist.
  template <bool Partial>
  __device__ void multiply(const T* a_first, const T* b_first, int terms) {
    constexpr gemm_shape s = Shape::value;
    fragment<T, s.a, s.k_width(), load<0>> a(a_first);
    fragment<T, s.b, s.k_width(), load<1>> b(b_first);
    if constexpr (Partial && s.tensor_cores) {
      a.keep_terms(terms);
      b.keep_terms(terms);
    }
#pragma unroll
    for (int l = 0; l < s.k_width(); l += greater(1, s.tensor_cores)) {
#pragma unroll
      for (int i = 0; i < s.a.tile; ++i) {
        // The MMA computes the transposed product, so that a lane's two accumulators are adjacent along m, as in c.
        if constexpr (takes_16_bits) {
          // There is no instruction for one 8x8 tile, so an odd one is computed twice.
#pragma unroll
          for (int j = 0; j < s.b.tile; j += 2) {
            const int next = lesser(j + 1, s.b.tile - 1);
            float unused[2] = {};
            mma_16x8x8(sum_[i][j], next > j ? sum_[i][next] : unused, b.value[j] + l, b.value[next] + l,
                       a.value[i] + l);
          }
        } else if constexpr (s.tensor_cores) {
#pragma unroll
          for (int j = 0; j + 1 < s.b.tile; j += 2) {
            mma_16x8x4(sum_[i][j], sum_[i][j + 1], b.value[j][l], b.value[j + 1][l], a.value[i][l]);
          }
          constexpr int last = s.b.tile - 1;
          if constexpr (last % 2 == 0) mma_8x8x4(sum_[i][last], b.value[last][l], a.value[i][l]);
        } else if (!Partial || l < terms) {
#pragma unroll
          for (int j = 0; j < s.b.tile; ++j) sum_[i][j][0] = fma(a.value[i][l], b.value[j][l], sum_[i][j][0]);
        }
      }
    }
  }

  sum_type sum_[Shape::value.a.tile][Shape::value.b.tile][held] = {};
};

}  // namespace warpnest::kernels
