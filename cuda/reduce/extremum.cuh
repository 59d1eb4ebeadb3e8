/// The reducers for min, max, max_abs, argmin and argmax. Each value maps to an integer key that is greatest for the
/// wanted value, so that all are an integer maximum. NaN has the greatest key of all.
#pragma once

#include "cuda/reduce/args.hpp"
#include "warpnest/detail/reduce_kernel.cuh"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

template <class T>
struct keyed : extremum_mode {
  using key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  static constexpr key highest = std::numeric_limits<key>::max();
  static constexpr key lowest = std::numeric_limits<key>::min();

  [[nodiscard]] __device__ key key_of(T value) const {
    if constexpr (std::is_integral_v<T>) {
      return flipped(absolute && value < 0 ? -greater<T>(value, -highest) : value);
    } else {
      const key bits = same_bits<key>(value) & (absolute ? highest : key{-1});
      return isnan(value) ? highest : flipped(in_order(bits));
    }
  }

  [[nodiscard]] __device__ T value_of(key winner) const {
    if constexpr (std::is_integral_v<T>) {
      return flipped(winner);
    } else {
      return winner == highest ? static_cast<T>(NAN) : same_bits<T>(in_order(flipped(winner)));
    }
  }

 private:
  [[nodiscard]] __device__ key flipped(key value) const { return value ^ -static_cast<key>(least); }
  /// Floats are sign and magnitude, so the magnitude bits of a negative one are flipped to make it order as an integer.
  static __device__ key in_order(key bits) { return bits ^ ((bits >> (8 * sizeof(key) - 1)) & highest); }
};

template <class T>
struct extremum_reducer : keyed<T> {
  using term = typename keyed<T>::key;
  using running = term;
  using partial = term;
  using result = T;

  [[nodiscard]] __device__ term make(T value, index_t /*index*/) const { return this->key_of(value); }
  static __device__ term neutral() { return keyed<T>::lowest; }
  /// The result for no terms.
  [[nodiscard]] __device__ running start() const {
    if (this->absolute) return 0;
    if constexpr (std::is_integral_v<T>) {
      return keyed<T>::lowest;
    } else {
      return this->key_of(static_cast<T>(this->least ? INFINITY : -INFINITY));
    }
  }
  template <int Count>
  static __device__ void add(running& state, const term (&terms)[Count]) {
    for (const term each : terms) absorb(state, each);
  }
  static __device__ void absorb(running& state, partial more) { state = merge(state, more); }
  static __device__ partial settle(running state) { return state; }
  static __device__ partial merge(partial x, partial y) { return greater(x, y); }
  [[nodiscard]] __device__ result finish(partial winner) const { return this->value_of(winner); }
};

template <class T>
struct arg_extremum_reducer : keyed<T> {
  struct term {
    typename keyed<T>::key key;
    index_t index;
  };
  using running = term;
  using partial = term;
  using result = index_t;
  static constexpr index_t nowhere = std::numeric_limits<index_t>::max();

  /// The first extremum of a pack, whose indices rise by `step`. Adding 0 turns -0 into +0, so that the two tie.
  template <int Width, class Value>
  [[nodiscard]] __device__ term pick(const Value& value, index_t index, index_t step) const {
    auto best = this->key_of(value(0) + T{0});
    int at = 0;
    for (int w = 1; w < Width; ++w) {
      const auto key = this->key_of(value(w) + T{0});
      at = key > best ? w : at;
      best = greater(best, key);
    }
    return {best, index + at * step};
  }
  static __device__ term neutral() { return {keyed<T>::lowest, nowhere}; }
  static __device__ running start() { return neutral(); }
  template <int Count>
  static __device__ void add(running& state, const term (&terms)[Count]) {
    auto best = terms[0].key;
    for (const term& each : terms) best = greater(best, each.key);
    if (best < state.key) return;  // Nearly every batch of a long row exits here, and computes no indices.
    for (const term& each : terms) absorb(state, each);
  }
  static __device__ void absorb(running& state, partial more) { state = merge(state, more); }
  static __device__ partial settle(running state) { return state; }
  static __device__ partial merge(partial x, partial y) {
    return y.key > x.key || (y.key == x.key && y.index < x.index) ? y : x;
  }
  static __device__ result finish(partial winner) { return winner.index == nowhere ? -1 : winner.index; }
};

template <class T>
inline constexpr bool picks_from_packs<arg_extremum_reducer<T>> = true;

}  // namespace warpnest::kernels
