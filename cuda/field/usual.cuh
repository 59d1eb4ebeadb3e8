/// The kernels of `usual_pipeline`, the conventional cuFFT convolution. It ignores the tables' parity, so it can check
/// the paths that exploit it.
#pragma once

#include "cuda/common/complex.hpp"
#include "cuda/field/passes.cuh"

namespace warpnest::kernels {

/// Keeps the half of each table's spectrum that a real-to-complex FFT would give, divided by the number of points.
template <class T>
__global__ void field_narrow(const __grid_constant__ circular_tables in, T* out) {
  const index_t length = in.points.fast.value, kept = 2 * (length / 2 + 1), size = in.points.count / length * kept;
  for (index_t number = global_thread(); number < in.count * size; number += grid_threads()) {
    out[in.first * size + number] =
        static_cast<T>(in.values[number / kept * 2 * length + number % kept] / static_cast<double>(in.points.count));
  }
}

/// out = spectra * in at every frequency, summed over the source layers. Arrays are [layer][component][frequency], and
/// spectra are [pair of layers][table][frequency]. With B threads in a block and L layers:
///
///   block          0          1          ...   L           ...
///   target layer   0          1                0
///   frequencies    0..B - 1   0..B - 1         B..2 B - 1        one for each thread
///
/// In a batch, the blocks and the arrays of one sample follow those of another. Bound by memory bandwidth.
template <class T, bool Batched>
__global__ void field_multiply_complex(const complex<T>* __restrict__ spectra, const complex<T>* __restrict__ in,
                                       complex<T>* __restrict__ out, table_symmetry symmetry, unsigned layers,
                                       index_t frequencies) {
  unsigned stretch = blockIdx.x / layers;
  if constexpr (Batched) {
    const auto stretches = static_cast<unsigned>(ceil_div<index_t>(frequencies, field_threads));
    const index_t first = index_t{stretch / stretches} * layers * symmetry.components() * frequencies;
    in += first;
    out += first;
    stretch %= stretches;
  }
  const index_t target = blockIdx.x % layers, k = static_cast<index_t>(stretch) * blockDim.x + threadIdx.x;
  if (k >= frequencies) return;
  const auto multiply = [&]<int Components>() {
    complex<T> sum[Components] = {};
    for (index_t source = 0; source < layers; ++source) {
      const complex<T>* const tables = spectra + (target * layers + source) * symmetry.tables * frequencies + k;
#pragma unroll
      for (int q = 0; q < Components; ++q) {
        const complex<T> moment = in[(source * Components + q) * frequencies + k];
#pragma unroll
        for (int p = 0; p < Components; ++p) sum[p] = sum[p] + tables[symmetry.table_of(p, q) * frequencies] * moment;
      }
    }
#pragma unroll
    for (int p = 0; p < Components; ++p) out[(target * Components + p) * frequencies + k] = sum[p];
  };
  symmetry.components() == 1 ? multiply.template operator()<1>() : multiply.template operator()<3>();
}

template <class T>
__global__ void field_crop_expected(const __grid_constant__ field_args<T> g,
                                    const __grid_constant__ padded_grid<double> in,
                                    const __grid_constant__ padded_samples samples,
                                    const __grid_constant__ field_expectation out) {
  for (index_t number = global_thread(); number < g.cells.count * samples.count; number += grid_threads()) {
    const auto [sample, layer, row, column] = point_of<true>(number, g.cells, samples.layers);
    for (int p = 0; p < g.tables.symmetry.components(); ++p) {
      const index_t at = g.arrays.h[p].at(layer, row, column) - g.arrays.h[p].data + sample * samples.given.h[p];
      out.of[p].set(at, in.first.at(layer, row, column)[sample * samples.stride + p * in.component_stride],
                    out.allowed);
    }
  }
}

}  // namespace warpnest::kernels
