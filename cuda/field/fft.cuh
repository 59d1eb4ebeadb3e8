#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/items.cuh"
#include "cuda/field/butterfly.cuh"
#include "cuda/field/fft_shape.hpp"

namespace warpnest::kernels {

/// A block's FFTs, in place in shared memory. The forward FFT is decimation in frequency and the inverse is decimation
/// in time, so neither needs a reordering pass. The spectrum is in digit-reversed order, which `at` indexes. Every
/// thread of the block must call `forward` and `inverse`.
template <class T, class Shape>
class block_fft {
 public:
  __device__ explicit block_fft(const T* roots) : roots_(reinterpret_cast<const complex<T>*>(roots)) {}

  [[nodiscard]] __device__ complex<T>& at(unsigned line, unsigned frequency) const {
    constexpr fft_shape s = Shape::value.fft;
    unsigned slot = line * s.line_pitch;
    for_each_constant<0, s.passes()>([&]<int Pass> {
      constexpr fft_shape s = Shape::value.fft;
      constexpr unsigned radix = s.radix[Pass], pitch = Pass == 0 ? s.part_pitch() : s.span(Pass);
      slot += (Pass + 1 == s.passes() ? frequency : frequency % radix) * pitch;
      frequency /= radix;
    });
    return dynamic_shared<complex<T>>()[slot];
  }

  /// `line_of(line)` returns a function from an entry's index to its value. Ends with a `__syncthreads()`.
  template <class LineOf>
  __device__ void forward(const LineOf& line_of) const {
    for_butterflies<0>([&]<int Radix, int Span, int Pitch>(unsigned line, unsigned offset, complex<T>* first) {
      const auto read = line_of(line);
      complex<T> x[Radix] = {};
#pragma unroll
      for (int i = 0; i < Radix; ++i) {
        if (is_cell<Span>(i, offset)) x[i] = read(i * Span + offset);
      }
      butterfly<-1>(x);
      turn<0, -1>(x, offset);
#pragma unroll
      for (int i = 0; i < Radix; ++i) first[i * Pitch] = x[i];
    });
    for_each_constant<1, Shape::value.fft.passes()>([&]<int Pass> { inner_pass<Pass, -1>(); });
    __syncthreads();
  }

  /// `line_of(line)` returns a function that takes an entry's index and its value. Starts with a `__syncthreads()`.
  template <class LineOf>
  __device__ void inverse(const LineOf& line_of) const {
    for_each_constant<1, Shape::value.fft.passes()>(
        [&]<int Pass> { inner_pass<Shape::value.fft.passes() - Pass, 1>(); });
    __syncthreads();
    for_butterflies<0>([&]<int Radix, int Span, int Pitch>(unsigned line, unsigned offset, complex<T>* first) {
      complex<T> x[Radix];
#pragma unroll
      for (int i = 0; i < Radix; ++i) x[i] = first[i * Pitch];
      turn<0, 1>(x, offset);
      butterfly<1>(x);
      const auto write = line_of(line);
#pragma unroll
      for (int i = 0; i < Radix; ++i) {
        if (is_cell<Span>(i, offset)) write(i * Span + offset, x[i]);
      }
    });
  }

 private:
  /// Whether entry `i * Span + offset` is data and not zero padding. For most `i` that is known at compile time.
  template <int Span>
  static __device__ bool is_cell(int i, unsigned offset) {
    constexpr int cells = Shape::value.fft.cells;
    return (i + 1) * Span <= cells || (i * Span < cells && i * Span + offset < cells);
  }

  /// Calls `action<radix, span, pitch in shared memory>(line, offset in the span, first entry)`.
  template <int Pass, class Action>
  __device__ void for_butterflies(const Action& action) const {
    constexpr fft_shape s = Shape::value.fft;
    constexpr unsigned radix = s.radix[Pass], span = s.span(Pass), in_line = s.length / radix, parts = s.radix[0];
    constexpr unsigned lines = s.lines, line_pitch = s.line_pitch, part_pitch = s.part_pitch(), threads = s.threads;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < lines * in_line; number += threads) {
      const unsigned line = s.across ? number % lines : number / in_line;
      const unsigned mine = s.across ? number / lines : number % in_line;
      const unsigned offset = Pass == 0 ? mine : mine / parts % span;
      const unsigned slot = Pass == 0 ? 0 : mine % parts * part_pitch + mine / parts / span * (span * radix);
      action.template operator()<radix, span, Pass == 0 ? part_pitch : span>(
          line, offset, dynamic_shared<complex<T>>() + line * line_pitch + slot + offset);
      if (lines * in_line <= threads) break;
    }
  }

  /// Multiplies by the twiddle factors of a pass.
  template <int Pass, int Sign, int Radix>
  __device__ void turn(complex<T> (&x)[Radix], unsigned offset) const {
    constexpr int span = Shape::value.fft.span(Pass), before = Shape::value.fft.roots_before(Pass);
    if constexpr (span > 1) {
      const complex<T>* const mine = roots_ + before + offset;
#pragma unroll
      for (int i = 1; i < Radix; ++i) {
        const complex<T> root = mine[(i - 1) * span];
        x[i] = x[i] * (Sign > 0 ? root : root.conjugate());
      }
    }
  }

  template <int Pass, int Sign>
  __device__ void inner_pass() const {
    __syncthreads();
    for_butterflies<Pass>([&]<int Radix, int Span, int Pitch>(unsigned /*line*/, unsigned offset, complex<T>* first) {
      complex<T> x[Radix];
#pragma unroll
      for (int i = 0; i < Radix; ++i) x[i] = first[i * Pitch];
      if (Sign > 0) turn<Pass, Sign>(x, offset);
      butterfly<Sign>(x);
      if (Sign < 0) turn<Pass, Sign>(x, offset);
#pragma unroll
      for (int i = 0; i < Radix; ++i) first[i * Pitch] = x[i];
    });
  }

  const complex<T>* roots_;
};

}  // namespace warpnest::kernels
