#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/mma.cuh"
#include "cuda/common/split_product.cuh"
#include "cuda/gemm/warpgroup/args.hpp"

namespace warpnest::kernels {

/// One consumer thread's sums of a tile. It loads a into registers itself, so a may have either layout and can be split
/// on the way. That also frees the choice of rows: the two that `wgmma` calls g and g + 8 are adjacent rows of the
/// tile, and can be stored as a pair.
template <class T, class Shape>
class warpgroup_sums {
 public:
  static constexpr int columns = Shape::value.columns;

  /// `row` is the first of the thread's two rows in the tile.
  __device__ explicit warpgroup_sums(unsigned row) : row_(row) {}

  /// The sum of the thread's row h, and of column `8 j + 2 t + i` for lane `4 g + t`.
  [[nodiscard]] __device__ float& at(int h, int j, int i) { return total_[8 * j / n][4 * (j % (n / 8)) + 2 * h + i]; }

  /// Adds the products of one stage. The whole warpgroup must call it.
  __device__ void add(const char* stage, const tensor_turns& turns) {
    constexpr warpgroup_shape s = Shape::value;
    const char* const first = stage + s.a_bytes();
    const matrix_descriptor b =
        s.b_along_k ? matrix_descriptor::along_k(first) : matrix_descriptor::along_rows(first, s.piece_bytes);
    values a;
    load(stage, a);
    if constexpr (s.factors == whole_factors) {
      add_whole(a, b, turns);
    } else {
      add_split(a, b, turns);
    }
  }

  /// For FP16 parts: starts to load the scales of the tile's columns, which are spread over the lanes.
  __device__ void load_scales(const float* first, int columns_left) {
#pragma unroll
    for (int i = 0; i < columns / warp_lanes; ++i) {
      const int column = i * warp_lanes + threadIdx.x % warp_lanes;
      column_scales_[i] = column < columns_left ? __ldg(first + column) : 0;
    }
  }

  /// Applies those scales. A doubtful sum becomes NaN, which makes the caller compute it another way.
  __device__ void rescale(float root_of_terms) {
    float least = fminf(scales_[0].code, scales_[1].code);
#pragma unroll
    for (int i = 0; i < columns / warp_lanes; ++i) least = fminf(least, column_scales_[i]);
    if (__any_sync(~0U, least < 0)) {
      for_scaled_sums([&](float& sum, int h, group_scale scale) {
        if (fabsf(sum) < doubtful_below(scales_[h], scale, root_of_terms)) sum = float_from(~0U);
      });
    }
    for_scaled_sums([](float& sum, int /*h*/, group_scale scale) { sum *= scale.value(); });
  }

 private:
  static constexpr int n = lesser(columns, 128), steps = 4;
  /// The values of k in one register of `wgmma`, and the bytes from one step of b to the next.
  static constexpr int depth = 4 / Shape::value.part_bytes(),
                       step_bytes = Shape::value.b_along_k ? 32 : 16 * line_bytes;
  using part = either<Shape::value.factors == f16_parts, float16, T>;
  using values = pack<T, depth>[steps][4];  ///< In the order of `wgmma`'s registers.

  template <class Action>
  __device__ void for_scaled_sums(const Action& action) {
#pragma unroll
    for (int number = 0; number < columns / 4; ++number) {
      const int j = number / 2, i = number % 2;
      const group_scale scale{__shfl_sync(~0U, column_scales_[j / 4], j % 4 * 8 + threadIdx.x % 4 * 2 + i)};
      action(at(0, j, i), 0, scale);
      action(at(1, j, i), 1, scale);
    }
  }

  __device__ void load(const char* stage, values& a) const {
    const auto address = [&](unsigned row, unsigned k) {
      constexpr warpgroup_shape s = Shape::value;
      const unsigned line = s.a_along_k ? row : k, byte = (s.a_along_k ? k : row) * sizeof(T);
      return reinterpret_cast<const T*>(stage + byte / line_bytes * (s.panel_lines() * line_bytes) +
                                        swizzled(line, byte % line_bytes));
    };
#pragma unroll
    for (int half = 0; half < 2 * steps; ++half) {
      const unsigned k = (4 * half + threadIdx.x % 4) * depth;
      pack<T, depth>* const both = a[half / 2] + half % 2 * 2;
      if constexpr (Shape::value.a_along_k != 0) {
#pragma unroll
        for (int h = 0; h < 2; ++h) both[h] = load_pack<depth>(address(row_ + h, k));
      } else {
#pragma unroll
        for (int l = 0; l < depth; ++l) {
          const pack<T, 2> rows = load_pack<2>(address(row_, k + l));
          both[0].item[l] = rows.item[0];
          both[1].item[l] = rows.item[1];
        }
      }
    }
  }

  __device__ void add_whole(const values& a, matrix_descriptor b, const tensor_turns& turns) {
    unsigned bits[steps][4];
#pragma unroll
    for (int i = 0; i < 4 * steps; ++i) bits[i / 4][i % 4] = with_same_bits<unsigned>(a[i / 4][i % 4]);
    pin(bits);
    turns.wait();
    run_products(total_, [&] {
#pragma unroll
      for (int number = 0; number < steps * (columns / n); ++number) {
        const int step = number / (columns / n), side = number % (columns / n);
        wgmma<T, n, Shape::value.b_along_k != 0>(total_[side], bits[step],
                                                 b + (side * n * line_bytes + step * step_bytes), true);
      }
      turns.pass();
    });
  }

  __device__ void add_split(const values& a, matrix_descriptor b, const tensor_turns& turns) {
    unsigned parts[2][steps][4];
    const float scale[2] = {split_row(a, 0, parts), split_row(a, 1, parts)};
    pin(parts);
    turns.wait();
    wgmma_sums sum;
    split_product<part, n, steps>(sum, [&](int step, int of_a, int of_b, bool adds) {
      wgmma<part, n>(sum, parts[of_a][step], b + (of_b * columns * line_bytes + step * step_bytes), adds);
      if (step + 1 == steps && of_b == 1) turns.pass();
    });
#pragma unroll
    for (int i = 0; i < n / 2; ++i) total_[0][i] = fmaf(sum[i], scale[i / 2 % 2], total_[0][i]);
  }

  /// Splits the values of row h, and returns their scale. The four lanes that share the row form one group.
  __device__ float split_row(const values& a, int h, unsigned (&parts)[2][steps][4]) {
    if constexpr (Shape::value.factors == tf32_parts) {
#pragma unroll
      for (int i = h; i < 4 * steps; i += 2) {
        const float value = a[i / 4][i % 4].item[0], high = to_tf32(value);
        parts[0][i / 4][i % 4] = bits_of(high);
        parts[1][i / 4][i % 4] = bits_of(value - high);
      }
      return 1;
    } else {
      magnitude_range range;
#pragma unroll
      for (int i = h; i < 4 * steps; i += 2) {
        for (const float value : a[i / 4][i % 4].item) range.add(value);
      }
      range.share<4>();
#pragma unroll
      for (int i = h; i < 4 * steps; i += 2) {
        const auto& [first, second] = a[i / 4][i % 4].item;
        split_pair(first * range.factor(), second * range.factor(), parts[0][i / 4][i % 4], parts[1][i / 4][i % 4]);
      }
      scales_[h].merge(range.scale());
      return range.scale().value();
    }
  }

  wgmma_sums total_[columns / n] = {};
  group_scale scales_[2] = {};  ///< Of each row, over all its stages.
  float column_scales_[columns / warp_lanes];
  unsigned row_;
};

}  // namespace warpnest::kernels
