/// The transforms along rows, which also do the padding, the scale, the crop and the blend into h. Two real rows make
/// one complex line. A block takes a few lines, enough that its share of each frequency fills whole sectors. Bound by
/// memory bandwidth on large grids, and by latency on small ones.
#pragma once

#include "cuda/common/blend.cuh"
#include "cuda/field/fft.cuh"
#include "warpnest/detail/overlap.cuh"

namespace warpnest::kernels {

/// One of the two rows of a line of this block. One that does not exist stands at the last that does.
template <class Shape>
struct grid_row {
  bool exists;
  unsigned layer, component, row;

  __device__ grid_row(unsigned line, unsigned half) {
    constexpr rows_shape s = Shape::value;
    constexpr unsigned count = s.layers * s.components * s.rows;
    const unsigned wanted = 2 * (blockIdx.x * s.fft.lines + line) + half, number = lesser(wanted, count - 1);
    exists = count % (2 * s.fft.lines) == 0 || wanted < count;
    layer = s.layers == 1 ? 0 : number / (s.components * s.rows);
    component = number / s.rows % s.components;
    row = number % s.rows;
  }

  template <class T>
  [[nodiscard]] __device__ auto of(const strided<T>& array) const {
    return [first = array.at(layer, row, 0), stride = array.stride[column_axis]](unsigned i) -> T& {
      return first[i * stride];
    };
  }
};

template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.fft.threads, Shape::value.fft.min_blocks)
    field_rows_forward(const __grid_constant__ rows_args<T> args) {
  constexpr unsigned length = Shape::value.fft.length, rows = 2 * Shape::value.fft.lines;
  const block_fft<T, Shape> fft(args.roots);
  const T gain = __ldg(args.gain);
  wait_for_previous_kernel();
  fft.forward([&](unsigned line) {
    const auto reader = [&](grid_row<Shape> at) {
      return [gain, exists = at.exists, m = at.of(args.arrays.m[at.component]),
              scale = at.of(args.arrays.scale)](unsigned i) {
        const T moment = Shape::value.scaled ? m(i) * scale(i) : m(i);
        return exists ? gain * moment : T{0};
      };
    };
    return [re = reader({line, 0}), im = reader({line, 1})](unsigned i) { return complex<T>{re(i), im(i)}; };
  });

  // The spectrum of a real row is its own conjugate mirror image, which tells the two rows apart.
  complex<T>* const out = reinterpret_cast<complex<T>*>(args.spectrum) + blockIdx.x * rows;
#pragma unroll 4
  for (unsigned number = threadIdx.x; number < (length / 2 + 1) * rows; number += Shape::value.fft.threads) {
    const unsigned k = number / rows, row = number % rows;
    const complex<T> z = fft.at(row / 2, k), mirror = fft.at(row / 2, k == 0 ? 0 : length - k).conjugate();
    out[k * Shape::value.pitch + row] = (row % 2 == 0 ? z + mirror : (mirror - z).times_i()) * T{0.5};
  }
}

template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.fft.threads, Shape::value.fft.min_blocks)
    field_rows_inverse(const __grid_constant__ rows_args<T> args) {
  constexpr unsigned length = Shape::value.fft.length, lines = Shape::value.fft.lines;
  using two_rows = pack<complex<T>, 2>;
  const block_fft<T, Shape> fft(args.roots);
  const complex<T>* const in = reinterpret_cast<const complex<T>*>(args.spectrum) + blockIdx.x * 2 * lines;
  wait_for_previous_kernel();
  const blend<T> factors{args.arrays.alpha.get(), args.arrays.beta.get()};
  for_items<(length / 2 + 1) * lines, Shape::value.fft.threads>(
      [&](unsigned number) { return load_pack<2>(in + number / lines * Shape::value.pitch + number % lines * 2); },
      [&](unsigned number, const two_rows& rows) {
        const unsigned k = number / lines, line = number % lines;
        // Nothing has written the place of a row that does not exist, if the spectrum has moved.
        const complex<T> first = rows.item[0], second = grid_row<Shape>(line, 1).exists ? rows.item[1] : complex<T>{};
        fft.at(line, k) = first + second.times_i();
        if (k > 0 && 2 * k < length) fft.at(line, length - k) = first.conjugate() + second.conjugate().times_i();
      });

  fft.inverse([&](unsigned line) {
    const auto writer = [&](grid_row<Shape> at) {
      return [factors, exists = at.exists, h = at.of(args.arrays.h[at.component])](unsigned i, T field) {
        if (exists) factors.update(&h(i), field);
      };
    };
    return [re = writer({line, 0}), im = writer({line, 1})](unsigned i, complex<T> z) {
      re(i, z.re);
      im(i, z.im);
    };
  });
}

}  // namespace warpnest::kernels
