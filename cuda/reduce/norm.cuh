#pragma once

#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// The 2-norm. Values are scaled by the power of two of the largest so far, which is exact and keeps squares in range.
template <class T>
struct norm_reducer {
  using format = float_format<T>;
  using term = T;
  struct running {
    compensated<T> squares;
    int exponent;  ///< Biased.
  };
  struct partial {
    T squares;
    int exponent;
  };
  using result = T;

  static __device__ term make(T value, index_t /*index*/) { return value; }
  static __device__ term neutral() { return 0; }
  static __device__ running start() { return {{}, 1}; }

  template <int Count>
  static __device__ void add(running& state, const term (&terms)[Count]) {
    raise(state, lesser(format::largest_exponent(terms), 2 * format::bias - 1));
    const T scale = format::power_of_two(format::bias - state.exponent);
    T squares[Count];
    for (int i = 0; i < Count; ++i) squares[i] = (terms[i] * scale) * (terms[i] * scale);
    state.squares.add(tree_sum<Count>(squares));
  }

  static __device__ void absorb(running& state, partial more) {
    raise(state, more.exponent);
    state.squares.add(more.squares * shrink(more.exponent, state.exponent));
  }

  static __device__ partial settle(running state) { return {state.squares.sum, state.exponent}; }

  static __device__ partial merge(partial x, partial y) {
    const int exponent = greater(x.exponent, y.exponent);
    return {x.squares * shrink(x.exponent, exponent) + y.squares * shrink(y.exponent, exponent), exponent};
  }

  static __device__ result finish(partial total) {
    return sqrt(total.squares) * format::power_of_two(total.exponent - format::bias);
  }

 private:
  static __device__ T shrink(int from, int to) { return format::power_of_two(2 * (from - to)); }

  static __device__ void raise(running& state, int exponent) {
    if (exponent <= state.exponent) return;
    const T factor = shrink(state.exponent, exponent);
    state = {{state.squares.sum * factor, state.squares.excess * factor}, exponent};
  }
};

}  // namespace warpnest::kernels
