#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/field/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The table entries between one tile of targets and one segment of a row of sources.
template <class T, class Shape>
class table_window {
 public:
  /// `unit` numbers the pairs (segment, row of sources), with the row fastest.
  __device__ void load(const T* tables, int p, int layer, int row, int first_target, int unit) {
    constexpr tiled_shape s = Shape::value;
    constexpr int rows = s.cells[row_axis], all_rows = s.rows();
    const int source_row = unit % all_rows, across = row - source_row % rows;
    const T* const first = tables + static_cast<index_t>(p * s.cells[layer_axis] + layer) * (s.reach() * all_rows) +
                           source_row - source_row % rows + abs(across);
    const int table = s.symmetry.table_of(p, source_row / (all_rows / s.symmetry.components()));
    const bool negated = across < 0 && (s.symmetry.odd[row_axis] >> table & 1) != 0;
    const bool negated_behind = negated != ((s.symmetry.odd[column_axis] >> table & 1) != 0);
    const int lowest = first_target - (s.segments() == 1 ? 0 : unit / all_rows * s.sources) - (s.sources - 1);
#pragma unroll
    for (int i = 0; i < size; ++i) {
      const T value = __ldg(first + abs(lowest + i) * all_rows);
      entry_[i] = (lowest + i < 0 ? negated_behind : negated) ? -value : value;
    }
  }

  __device__ void add_products(T (&sum)[Shape::value.targets], const T* sources) const {
#pragma unroll
    for (int source = 0; source < Shape::value.sources; ++source) {
      const T moment = sources[source];
#pragma unroll
      for (int target = 0; target < Shape::value.targets; ++target)
        sum[target] = fma(entry_[target - source + Shape::value.sources - 1], moment, sum[target]);
    }
  }

 private:
  static constexpr int size = Shape::value.targets + Shape::value.sources - 1;
  T entry_[size];
};

/// Copies every scaled source to shared memory, with zeros up to the end of a row's last segment.
template <class Shape, class Load, class T>
__device__ void stage_sources(const field_arrays<T>& g, T* staged) {
  constexpr tiled_shape s = Shape::value;
  constexpr int components = s.symmetry.components(), rows = s.cells[row_axis], lines = s.rows() / components;
  constexpr int length = s.segments() * s.sources, count = lines * length;
  // Several iterations are batched, so that their loads overlap.
  constexpr int rounds = ceil_div(count, s.threads()), depth = ceil_div(rounds, ceil_div(rounds, s.targets / 3 + 2));
#pragma unroll 1
  for (unsigned first = threadIdx.x; first < count; first += depth * s.threads()) {
    T scale[depth] = {}, moment[depth][components] = {};
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const unsigned number = first + d * s.threads(), line = number / length, column = number % length;
      if (number >= count || column >= s.cells[column_axis]) continue;
      scale[d] = s.scaled ? *g.scale.at(line / rows, line % rows, column) : T{1};
#pragma unroll
      for (int q = 0; q < components; ++q) moment[d][q] = Load::from(*g.m[q].at(line / rows, line % rows, column));
    }
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const unsigned number = first + d * s.threads();
#pragma unroll
      for (int q = 0; q < components; ++q) {
        if (number < count)
          staged[(q * lines + number / length) * s.pitch() + number % length] = scale[d] * moment[d][q];
      }
    }
  }
}

/// The direct sum for a grid whose sources fit in shared memory. A block computes one component of `groups * targets`
/// adjacent targets of a row. A unit is a segment of `sources` cells of one source row, with the row fastest:
///
///                           units 0, slices, ...   units 1, slices + 1, ...   ...
///   first `targets` cells   thread 0               thread 1                   ...   -> summed through shared memory
///   next `targets` cells    thread slices          thread slices + 1          ...   -> summed through shared memory
///
/// The weights form a Toeplitz matrix, so `targets + sources - 1` table entries in registers serve a unit's
/// `targets * sources` terms. Bound by FMA throughput, and by the latency of the first loads and the final reduction.
template <class T, class Shape, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.threads(), Shape::value.min_blocks)
    field_tiled(const __grid_constant__ tiled_args<T> args) {
  constexpr tiled_shape s = Shape::value;
  constexpr int components = s.symmetry.components(), all_rows = s.rows(), units = all_rows * s.segments();
  T* const staged = dynamic_shared<T>();
  T* const partial = staged + all_rows * s.pitch();
  const int first_output = blockIdx.x % s.blocks_of_row() * s.outputs();
  const unsigned line = blockIdx.x / s.blocks_of_row();
  const int p = line % components, row = line / components % s.cells[row_axis];
  const int layer = line / components / s.cells[row_axis];
  const int group = s.groups == 1 ? 0 : threadIdx.x / s.slices, slice = threadIdx.x % s.slices;

  // Load the first unit's table entries into registers, and all sources into shared memory.
  table_window<T, Shape> window;
  const auto load = [&](int unit) {
    window.load(args.tables, p, layer, row, first_output + group * Shape::value.targets, unit);
  };
  load(lesser(slice, units - 1));  // The tables are constant, so this may overlap the previous kernel.
  wait_for_previous_kernel();
  const Store epilogue(args.arrays);
  stage_sources<Shape, Load>(args.arrays, staged);
  __syncthreads();

  // Accumulate this thread's units, and leave its partial sums in shared memory.
  T sum[s.targets] = {};
#pragma unroll 1
  for (int unit = slice; unit < units;) {
    window.add_products(sum, staged + unit % all_rows * s.pitch() + unit / all_rows * s.sources);
    if (units <= s.slices) break;
    unit += s.slices;
    if (unit < units) load(unit);
  }
#pragma unroll
  for (int target = 0; target < s.targets; ++target)
    partial[(group * s.targets + target) * s.partial_pitch() + slice] = sum[target];
  __syncthreads();

  // `adders` adjacent lanes reduce each output's partial sums, ending with warp shuffles. The first applies the
  // epilogue.
  constexpr int adders = s.adders(), chains = lesser(4, s.slices / adders);
#pragma unroll
  for (int first = 0; first < s.outputs(); first += s.threads() / adders) {
    const int output = first + threadIdx.x / adders, lane = threadIdx.x % adders;
    T total[4] = {};
    if (output < s.outputs()) {
#pragma unroll
      for (int i = 0; i < s.slices / adders; ++i)
        total[i % chains] += partial[output * s.partial_pitch() + i * adders + lane];
    }
    T field = (total[0] + total[1]) + (total[2] + total[3]);
#pragma unroll
    for (int distance = adders / 2; distance > 0; distance /= 2) field += __shfl_xor_sync(~0U, field, distance);
    if (lane == 0 && output < s.outputs() && first_output + output < s.cells[column_axis])
      epilogue.store(args.arrays.h[p].at(layer, row, first_output + output), field);
  }
}

}  // namespace warpnest::kernels
