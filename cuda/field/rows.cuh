/// The FFTs along rows, fused with the padding and the scale on the way in, and with the crop and the store policy on
/// the way out. Two real rows make one complex line. A block takes enough lines that its share of each frequency fills
/// whole 32-byte sectors.
#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/field/fft.cuh"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// This block's place in a batch. No block spans two samples, so a complex line never mixes their rounding or NaNs.
template <class Shape>
struct rows_block {
  static constexpr unsigned of_sample = Shape::value.pitch / (2 * Shape::value.fft.lines);

  static __device__ index_t sample() { return Shape::value.batched ? blockIdx.x / of_sample : 0; }
  /// Among the blocks of its sample.
  static __device__ unsigned number() { return Shape::value.batched ? blockIdx.x % of_sample : blockIdx.x; }

  /// The start of its sample's spectrum.
  template <class T>
  static __device__ complex<T>* spectrum(const rows_args<T>& args) {
    constexpr index_t size = index_t{Shape::value.fft.length / 2 + 1} * Shape::value.pitch;
    return reinterpret_cast<complex<T>*>(args.spectrum) + sample() * size;
  }
};

/// One of the two real rows of a complex line of this block. A row past the end is clamped to the last row.
template <class Shape>
struct grid_row {
  bool exists;
  unsigned layer, component, row;

  __device__ grid_row(unsigned line, unsigned half) {
    constexpr rows_shape s = Shape::value;
    constexpr unsigned count = s.layers * s.components * s.rows;
    const unsigned wanted = 2 * (rows_block<Shape>::number() * s.fft.lines + line) + half,
                   number = lesser(wanted, count - 1);
    exists = count % (2 * s.fft.lines) == 0 || wanted < count;
    layer = s.layers == 1 ? 0 : number / (s.components * s.rows);
    component = number / s.rows % s.components;
    row = number % s.rows;
  }

  template <class T>
  [[nodiscard]] __device__ auto of(const strided<T>& array, index_t sample_stride) const {
    return [first = array.at(layer, row, 0) + rows_block<Shape>::sample() * sample_stride,
            stride = array.stride[column_axis]](unsigned i) -> T& { return first[i * stride]; };
  }
};

template <class T, class Shape, class Load = plain_load<T>>
__global__ void __launch_bounds__(Shape::value.fft.threads, Shape::value.fft.min_blocks)
    /// spectrum[k][row] = the FFT of each scaled and zero-padded row of m, for k up to half the length.
    ///
    ///   the block's row   0    1    2    3   ...
    ///   complex line      0.re 0.im 1.re 1.im         adjacent threads take adjacent butterflies of a line
    ///   stored by thread  0    1    2    3   ...      at k = 0; the next 2 * lines threads store k = 1, and so on
    ///
    /// The store transposes the block's rows. Bound by memory bandwidth on large grids, and by latency on small ones.
    field_rows_forward(const __grid_constant__ rows_args<T> args) {
  constexpr unsigned length = Shape::value.fft.length, rows = 2 * Shape::value.fft.lines;
  const block_fft<T, Shape> fft(args.roots);
  const T gain = __ldg(args.gain);
  wait_for_previous_kernel();
  // The FFT's first pass loads and scales the sources straight from global memory.
  fft.forward([&](unsigned line) {
    const auto reader = [&](grid_row<Shape> at) {
      return [gain, exists = at.exists, m = at.of(args.arrays.m[at.component], args.samples.m[at.component]),
              scale = at.of(args.arrays.scale, args.samples.scale)](unsigned i) {
        const T moment = Shape::value.scaled ? Load::from(m(i)) * scale(i) : Load::from(m(i));
        return exists ? gain * moment : T{0};
      };
    };
    return [re = reader({line, 0}), im = reader({line, 1})](unsigned i) { return complex<T>{re(i), im(i)}; };
  });

  // Separate the two rows of each line by the Hermitian symmetry of a real row's spectrum, and store them.
  complex<T>* const out = rows_block<Shape>::spectrum(args) + rows_block<Shape>::number() * rows;
#pragma unroll 4
  for (unsigned number = threadIdx.x; number < (length / 2 + 1) * rows; number += Shape::value.fft.threads) {
    const unsigned k = number / rows, row = number % rows;
    const complex<T> z = fft.at(row / 2, k), mirror = fft.at(row / 2, k == 0 ? 0 : length - k).conjugate();
    out[k * Shape::value.pitch + row] = (row % 2 == 0 ? z + mirror : (mirror - z).times_i()) * T{0.5};
  }
}

template <class T, class Shape, class Store = scaled_store<T>>
__global__ void __launch_bounds__(Shape::value.fft.threads, Shape::value.fft.min_blocks)
    /// Transforms spectrum[k][row] back to real rows, and writes their cells to h through the store policy.
    ///
    ///   the block's row    0    1    2    3   ...
    ///   loaded by thread   0    0    1    1   ...     at k = 0; the next `lines` threads load k = 1, and so on
    ///   complex line       0.re 0.im 1.re 1.im        adjacent threads take adjacent butterflies of a line
    ///
    /// Bound by memory bandwidth on large grids, and by latency on small ones.
    field_rows_inverse(const __grid_constant__ rows_args<T> args) {
  constexpr unsigned length = Shape::value.fft.length, lines = Shape::value.fft.lines;
  using two_rows = pack<complex<T>, 2>;
  const block_fft<T, Shape> fft(args.roots);
  const complex<T>* const in = rows_block<Shape>::spectrum(args) + rows_block<Shape>::number() * 2 * lines;
  wait_for_previous_kernel();
  const Store epilogue(args.arrays);
  // Combine the half spectra of two rows into the full spectrum of one complex line in shared memory.
  for_items<(length / 2 + 1) * lines, Shape::value.fft.threads>(
      [&](unsigned number) { return load_pack<2>(in + number / lines * Shape::value.pitch + number % lines * 2); },
      [&](unsigned number, const two_rows& rows) {
        const unsigned k = number / lines, line = number % lines;
        // A row past the end is uninitialised if the spectrum is not in the buffer that the forward kernel wrote.
        const complex<T> first = rows.item[0], second = grid_row<Shape>(line, 1).exists ? rows.item[1] : complex<T>{};
        fft.at(line, k) = first + second.times_i();
        if (k > 0 && 2 * k < length) fft.at(line, length - k) = first.conjugate() + second.conjugate().times_i();
      });

  // The FFT's last pass drops the padding and applies the epilogue.
  fft.inverse([&](unsigned line) {
    const auto writer = [&](grid_row<Shape> at) {
      return [epilogue, exists = at.exists, h = at.of(args.arrays.h[at.component], args.samples.h[at.component])](
                 unsigned i, T field) {
        if (exists) epilogue.store(&h(i), field);
      };
    };
    return [re = writer({line, 0}), im = writer({line, 1})](unsigned i, complex<T> z) {
      re(i, z.re);
      im(i, z.im);
    };
  });
}

}  // namespace warpnest::kernels
