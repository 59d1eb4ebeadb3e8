#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/mma.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/large_shape.hpp"

namespace warpnest::kernels {

/// A thread's rows of one input, for `depth` adjacent terms.
template <class T, large_side Side, class Load>
struct large_fragment {
  accumulator<T> value[Side.spread.tile][Side.depth];

  /// Loads from shared memory. `first` points to the thread's first row at its first k.
  __device__ void load(const T* first) {
    constexpr large_side side = Side;
    constexpr int rows = side.along_k ? 1 : side.spread.group, terms = side.along_k ? side.depth : 1;
#pragma unroll
    for (int i = 0; i < side.spread.tile; i += rows) {
#pragma unroll
      for (int l = 0; l < side.depth; l += terms) {
        const pack<T, rows * terms> read = load_pack<rows * terms>(first + side.offset(side.spread.row(i), l));
#pragma unroll
        for (int w = 0; w < rows * terms; ++w) value[i + w % rows][l + w / rows] = Load::from(read.item[w]);
      }
    }
  }

  /// Rounds the values to TF32, and returns the rounding errors, which 3xTF32 also multiplies.
  __device__ large_fragment split() {
    large_fragment rest = *this;
#pragma unroll
    for (int i = 0; i < Side.spread.tile * Side.depth; ++i) {
      auto& mine = value[i / Side.depth][i % Side.depth];
      mine = to_tf32(mine);
      rest.value[i / Side.depth][i % Side.depth] -= mine;
    }
    return rest;
  }
};

template <class T, int Unit>
struct sum_of {
  using type = accumulator<T>;
};

template <class T>
struct sum_of<T, fp64_matrices> {
  using type = double;
};

/// One thread's accumulators in its warp's tile of c, with double-buffered fragments of a and b.
template <class T, class Shape, class Load>
class warp_tile {
 public:
  __device__ warp_tile() {
    constexpr large_shape s = Shape::value;
    const unsigned lane = threadIdx.x % warp_lanes, warp = threadIdx.x / warp_lanes;
    // A vectorised shared memory load takes half the time when each quad of lanes reads only two addresses.
    // With tensor cores, the groups of rows are permuted among the quads that load them, so that the four lanes of a
    // quad accumulate adjacent groups.
    const unsigned quad = s.a.spread.group > 1 ? lane / 8 + lane / 4 % 2 * 4 : lane / 4;
    const unsigned lane_m = matrices ? quad : lane / 4 % 4 * 2 + lane % 2,
                   lane_n = matrices ? quad : lane / 16 * 2 + lane / 2 % 2;
    const unsigned first_row = warp % s.a.warps * s.a.spread.of_warp(), k = matrices ? lane % 4 * s.a.depth : 0;
    row_ = first_row + (matrices ? lane % 4 : lane_m) * group;
    column_ = warp / s.a.warps * s.b.spread.of_warp() + lane_n * s.b.spread.group;
    a_at_ = s.a.offset(first_row + lane_m * s.a.spread.group, k);
    b_at_ = s.a.footprint(s.chunk) + s.b.offset(column_, k);
  }

  __device__ void clear() {
#pragma unroll
    for (int i = 0; i < columns * rows; ++i) sum_[i / rows][i % rows / run][i % run] = 0;
  }

  /// Loads a step's fragments from shared memory, unless those of the step before also cover it.
  template <int Step>
  __device__ void load(const T* stage) {
    constexpr large_shape s = Shape::value;
    constexpr int k = Step * s.step_terms();
    if constexpr (Step % a_steps == 0) a_[Step / a_steps % 2].load(stage + a_at_ + s.a.offset(0, k));
    if constexpr (Step % b_steps == 0) b_[Step / b_steps % 2].load(stage + b_at_ + s.b.offset(0, k));
  }

  template <int Step>
  __device__ void multiply() {
    auto& a = a_[Step / a_steps % 2];
    auto& b = b_[Step / b_steps % 2];
    if constexpr (matrices) {
      multiply_matrices(a, b);
    } else {
      // In this serpentine order consecutive FMAs share an operand, which then comes from the register reuse cache.
#pragma unroll
      for (int number = 0; number < rows * columns; ++number) {
        constexpr bool rows_outside = Shape::value.a.along_k != 0;
        constexpr int inside = rows_outside ? columns : rows;
        const int outer = number / inside, inner = outer % 2 == 0 ? number % inside : inside - 1 - number % inside;
        const int i = rows_outside ? outer : inner, j = rows_outside ? inner : outer;
        auto& sum = sum_[j][i / group][i % group];
        sum = fma(a.value[i][Step % a_steps], b.value[j][Step % b_steps], sum);
      }
    }
  }

  /// Writes the accumulators through the store policy. The matrix has `rows_left` rows and `columns_left` columns from
  /// the tile's corner on. `from(row, column)` returns a function that gives addresses by their distance from that
  /// element of the tile. `Reads` says whether the old output is needed.
  template <int Width, bool Reads, class From, class Store>
  __device__ void store(const From& from, int rows_left, int columns_left, const Store& epilogue) const {
    constexpr large_shape s = Shape::value;
    const auto locate = from(row_, column_);
#pragma unroll
    for (int j = 0; j < columns; ++j) {
      const int column = s.b.spread.row(j);
      const auto exists = [&](int i) {
        return (!Shape::value.a.ragged() || row(i) < rows_left - row_) &&
               (!Shape::value.b.ragged() || column < columns_left - column_);
      };
      const auto address = [&](int i) { return locate(row(i), column); };
      pack<T, Width> value[rows / Width] = {};
#pragma unroll
      for (int i = 0; i < rows; i += Width) {
        if (Reads && exists(i)) value[i / Width] = load_pack<Width>(address(i));
      }
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        T& out = value[i / Width].item[i % Width];
        out = Reads ? epilogue.template value<true>(result(i, j), out) : epilogue.template value<true>(result(i, j));
        if ((i + 1) % Width == 0 && exists(i + 1 - Width)) store_pack(address(i + 1 - Width), value[i / Width]);
      }
    }
  }

  /// As `store`, but it goes through `scratch` in shared memory so that adjacent lanes store adjacent rows. Every lane
  /// of the warp must call it.
  template <bool Reads, class Store>
  __device__ void store_gathered(T* scratch, T* corner, int rows_left, int columns_left, const Store& epilogue) const {
    constexpr large_shape s = Shape::value;
    constexpr int height = s.a.spread.of_warp(), pitch = s.scratch_pitch(), passes = ceil_div(height, warp_lanes);
    constexpr int turns = s.b.spread.lanes * passes;
    const int lane = threadIdx.x % warp_lanes, warp = threadIdx.x / warp_lanes;
    const int first_row = warp % s.a.warps * height, first_column = warp / s.a.warps * s.b.spread.of_warp();
    T* const first = anchored(corner + (first_row + lane) + static_cast<index_t>(first_column) * s.c_column_stride);
    rows_left -= first_row + lane;
    columns_left -= first_column;
    scratch += warp * s.b.spread.lanes * pitch;
    T* const mine = scratch + (column_ - first_column) / s.b.spread.group * pitch + (row_ - first_row);
#pragma unroll
    for (int j = 0; j < columns; ++j) {
      __syncwarp();
#pragma unroll
      for (int i = 0; i < rows; i += group) {
        pack<T, group> some;
#pragma unroll
        for (int w = 0; w < group; ++w) some.item[w] = result(i + w, j);
        store_pack(mine + row(i), some);
      }
      __syncwarp();
      // In each turn, the warp stores up to 32 rows of one column of the scratch.
      const auto down = [](int turn) { return turn % passes * warp_lanes; };
      const auto column = [j](int turn) {
        constexpr row_spread spread = Shape::value.b.spread;
        return turn / passes * spread.group + spread.row(j);
      };
      const auto exists = [&](int turn) {
        return (height % warp_lanes == 0 || down(turn) + lane < height) &&
               (!Shape::value.a.ragged() || down(turn) < rows_left) &&
               (!Shape::value.b.ragged() || column(turn) < columns_left);
      };
      const auto address = [&](int turn) {
        return first + (down(turn) + index_t{column(turn)} * Shape::value.c_column_stride);
      };
      T value[turns];
#pragma unroll
      for (int turn = 0; turn < turns; ++turn) {
        const T sum = scratch[turn / passes * pitch + lesser(down(turn) + lane, height - 1)];
        value[turn] = Reads ? epilogue.template value<true>(sum, exists(turn) ? *address(turn) : T{0})
                            : epilogue.template value<true>(sum);
      }
#pragma unroll
      for (int turn = 0; turn < turns; ++turn) {
        if (exists(turn)) *address(turn) = value[turn];
      }
    }
  }

 private:
  using a_fragment = large_fragment<T, Shape::value.a, Load>;
  using b_fragment = large_fragment<T, Shape::value.b, Load>;

  static constexpr bool matrices = Shape::value.unit != multiply_adds;
  static constexpr int rows = Shape::value.result().tile, group = Shape::value.result().group,
                       columns = Shape::value.b.spread.tile;
  static constexpr int run = matrices ? 2 : group;
  /// The steps that one fragment serves.
  static constexpr int a_steps = matrices ? 1 : Shape::value.a.depth, b_steps = matrices ? 1 : Shape::value.b.depth;

  static __device__ constexpr int row(int i) { return row_spread{Shape::value.result().lanes, group, rows}.row(i); }

  /// The accumulator of the thread's row i and column j.
  __device__ accumulator<T> result(int i, int j) const {
    constexpr int given = matrices ? Shape::value.a.spread.group : 1;
    return static_cast<accumulator<T>>(sum_[j][i / (run * given) * given + i % given][i / given % run]);
  }

  /// The MMA computes the transposed product, so that a lane's two accumulators are adjacent along m, as in c.
  __device__ void multiply_matrices(a_fragment& a, b_fragment& b) {
    const auto for_pairs = [&](const auto& action) {
#pragma unroll
      for (int number = 0; number < columns * rows / 4; ++number) action(number % (rows / 2), number / (rows / 2) * 2);
    };
    if constexpr (Shape::value.unit == fp64_matrices) {
      for_pairs([&](int i, int j) {
        mma_16x8x4(sum_[j][i], sum_[j + 1][i], b.value[j][0], b.value[j + 1][0], a.value[i][0]);
      });
    } else {
      const a_fragment a_rest = a.split();
      const b_fragment b_rest = b.split();
      for_pairs([&](int i, int j) {
        if constexpr (Shape::value.unit == tf32_matrices) {
          mma_16x8x8(sum_[j][i], sum_[j + 1][i], b.value[j], b.value[j + 1], a.value[i]);
        } else {
          // 3xTF32. Tensor cores truncate their sums, so each step starts from 0 and is then added in ordinary FP32.
          T step[2][2] = {};
          mma_16x8x8(step[0], step[1], b_rest.value[j], b_rest.value[j + 1], a.value[i]);
          mma_16x8x8(step[0], step[1], b.value[j], b.value[j + 1], a_rest.value[i]);
          mma_16x8x8(step[0], step[1], b.value[j], b.value[j + 1], a.value[i]);
#pragma unroll
          for (int h = 0; h < 4; ++h) sum_[j + h / 2][i][h % 2] += step[h / 2][h % 2];
        }
      });
    }
  }

  typename sum_of<T, Shape::value.unit>::type sum_[columns][rows / run][run];
  a_fragment a_[2];
  b_fragment b_[2];
  int row_, column_;  ///< The position of the thread's first accumulator in the block's tile.
  int a_at_, b_at_;   ///< The offsets of its first elements of a and b in a stage.
};

}  // namespace warpnest::kernels
