#pragma once

#include "cuda/common/cluster.cuh"
#include "cuda/field/fft.cuh"
#include "cuda/field/products.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// The order in which threads take the frequencies up to half the length. Distributed shared memory is far faster for
/// adjacent entries than for scattered ones. So in a cluster, a few adjacent threads take frequencies that are adjacent
/// in the FFT's digit-reversed order.
template <class Shape>
__device__ unsigned nth_frequency(unsigned number) {
  constexpr fft_shape s = Shape::value.fft;
  constexpr unsigned radix = s.radix[s.passes() - 1], run = greater(1U, radix / 2), step = s.length / radix;
  return Shape::value.blocks > 1 && number < run * step ? number % run * step + number / run : number;
}

/// The offsets in one sample's spectrum fit 32 bits, but those in a batch need 64.
template <class Shape>
__device__ auto as_offset(unsigned number) {
  if constexpr (Shape::value.batched) {
    return index_t{number};
  } else {
    return number;
  }
}

/// Multiplies the spectra in shared memory by the transformed tables, in place. A thread takes frequencies k and -k for
/// one target layer. All layers of a frequency go in the same iteration, since each reads what the others overwrite.
/// The blocks of a cluster take the iterations in turn, and access each other's components through distributed shared
/// memory.
template <class T, class Shape>
__device__ void multiply_in_shared(const block_fft<T, Shape>& fft, const T* spectra) {
  constexpr columns_shape s = Shape::value;
  constexpr table_symmetry symmetry = s.symmetry;
  constexpr int components = symmetry.components(), layers = s.members * s.blocks / components;
  using team = cluster<s.blocks>;
  constexpr unsigned length = s.fft.length, kept = length / 2 + 1, groups = s.groups_of_block();
  constexpr unsigned count = groups * kept, at_once = s.fft.threads / layers;
  constexpr bool along_layers = s.axis == layer_axis;
  constexpr int imaginary =
      (along_layers ? symmetry.odd[layer_axis] : 0) ^ symmetry.odd[row_axis] ^ symmetry.odd[column_axis];
  const int target = layers == 1 ? 0 : threadIdx.x / at_once;

#pragma unroll(layers == 1 ? 2 : 1)
  for (unsigned first = team::rank() * at_once; first < count; first += s.blocks * at_once) {
    // Find this thread's frequency, its table entries and its two places in shared memory.
    const unsigned number = first + threadIdx.x % at_once, mine = lesser(number, count - 1);
    const unsigned k = s.fft.across ? mine / groups : nth_frequency<Shape>(mine % kept),
                   member = s.fft.across ? mine % groups : mine / kept;
    const unsigned in_batch = team::number() * groups + member;
    const unsigned group = s.batched ? in_batch % s.groups : lesser<unsigned>(in_batch, s.groups - 1);
    const unsigned row = group % s.inner, kept_rows = s.inner / 2 + 1;
    const bool beyond_half = 2 * row > s.inner;
    const T* const entries = spectra + (!along_layers ? group * kept + k
                                                      : (k * (s.groups / s.inner) + group / s.inner) * kept_rows +
                                                            (beyond_half ? s.inner - row : row));
    complex<T>* const lines[2] = {&fft.at(member, k), &fft.at(member, k == 0 ? 0 : length - k)};
    constexpr int pitch = groups * s.fft.line_pitch;
    const auto entry = [&](int side, int layer, int component) -> complex<T>& {
      return team::in_block(lines[side][(layer * components + component) / Shape::value.blocks * pitch], component);
    };
    const bool works = number < count && target < layers;

    // Sum over the source layers, and overwrite the sources only when every thread has read them.
    mirrored_field<T, components> sum;
    if (works) {
#pragma unroll(lesser(layers, 4))
      for (int source = 0; source < layers; ++source) {
        const layer_plane plane(symmetry, layers, target, source);
        sum.add(symmetry, entries + static_cast<index_t>(plane.number * symmetry.tables) * s.table_stride,
                index_t{s.table_stride}, imaginary, beyond_half ? symmetry.odd[row_axis] : plane.negated,
                symmetry.odd[s.axis], [&](int q, int side) { return entry(side, source, q); });
      }
    }
    if (layers > 1) __syncthreads();
    if (works) {
#pragma unroll
      for (int p = 0; p < components; ++p) {
        entry(1, target, p) = sum.at[1][p];
        entry(0, target, p) = sum.at[0][p];
      }
    }
  }
}

/// FFTs of complex lines along the row or the layer index. Along the last transformed axis (`convolve_job`), a block or
/// a cluster fuses the forward FFT, the product with the tables and the inverse FFT, so the padded spectrum never
/// leaves shared memory. With G = `groups_of_block()` and A = threads / summed layers:
///
///   line l of a block   member l / G of the block's group l % G; in a cluster, block c has component c
///   FFT along rows      threads 0, 1, 2, ... -> adjacent butterflies of one line
///   FFT along layers    threads 0, 1, 2, ... -> the same butterfly of adjacent lines
///   product             thread t -> target layer t / A, at one pair of frequencies (k, -k) per iteration
///
/// A block's groups may belong to several samples of a batch. Bound by global and shared memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.fft.threads, Shape::value.fft.min_blocks)
    field_columns(const __grid_constant__ columns_args<T> args) {
  constexpr columns_shape s = Shape::value;
  constexpr unsigned length = s.fft.length, groups = s.groups_of_block(), items = s.fft.lines * length;
  constexpr int entry_stride = s.entry_stride;
  const block_fft<T, Shape> fft(args.roots);
  using team = cluster<s.blocks>;
  const auto exists = [&](unsigned line) {
    const unsigned all_groups = Shape::value.batched ? args.groups : Shape::value.groups;
    return Shape::value.groups % groups == 0 || team::number() * groups + line % groups < all_groups;
  };
  const auto cells_of = [&](unsigned line) {
    constexpr columns_shape s = Shape::value;
    const unsigned group = team::number() * groups + line % groups, member = line / groups * s.blocks + team::rank();
    return reinterpret_cast<complex<T>*>(args.cells) + (as_offset<Shape>(group / s.inner) * s.outer_stride +
                                                        group % s.inner * s.inner_stride + member * s.member_stride);
  };
  complex<T>* const frequencies =
      reinterpret_cast<complex<T>*>(args.frequencies) + as_offset<Shape>(blockIdx.x) * items;

  wait_for_previous_kernel();
  // Fill shared memory with spectra: load them, or transform the cells.
  if constexpr (s.job == inverse_job) {
    for_items<items, s.fft.threads>(
        [&](unsigned number) { return exists(number / length) ? frequencies[number] : complex<T>{}; },
        [&](unsigned number, complex<T> z) { fft.at(number / length, number % length) = z; });
  } else {
    fft.forward([&](unsigned line) {
      return [there = exists(line), cells = cells_of(line)](unsigned i) {
        return there ? cells[i * entry_stride] : complex<T>{};
      };
    });
  }
  // Multiply by the tables, between two cluster barriers if the components are in different blocks.
  if constexpr (s.blocks > 1) team::meet();  // Every component is transformed.
  if constexpr (s.job == convolve_job) multiply_in_shared(fft, args.spectra);
  if constexpr (s.blocks > 1) team::meet();  // All products are stored, and no remote access follows.
  // Store the spectra, or transform back and store the cells without their padding.
  if constexpr (s.job == forward_job) {
#pragma unroll 4
    for (unsigned number = threadIdx.x; number < items; number += s.fft.threads) {
      if (exists(number / length)) frequencies[number] = fft.at(number / length, number % length);
    }
  } else {
    fft.inverse([&](unsigned line) {
      return [there = exists(line), cells = cells_of(line)](unsigned i, complex<T> z) {
        if (there) cells[i * entry_stride] = z;
      };
    });
  }
}

}  // namespace warpnest::kernels
