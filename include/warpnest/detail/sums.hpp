/// The reducers for sums, and the interface of every reducer.
///
/// `make` turns a value into a `term`, `add` adds a batch of terms to a thread's `running` state, and `settle` turns
/// that into a `partial` result. `merge` combines two partial results in any order, `absorb` adds one to a running
/// state, and `finish` turns the last one into the `result`.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

template <class To, class From>
WARPNEST_HD To same_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

/// The type in which arithmetic on `T` wraps around, so that integer overflow is not undefined behaviour.
template <class T>
using wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::common_type<T>>::type;

template <class T>
struct float_format {
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

  /// 2 to the power `exponent`, or 0 below the normal range.
  static WARPNEST_HD T power_of_two(int exponent) {
    return same_bits<T>(static_cast<bits>(greater(0, exponent + bias)) << fraction_bits);
  }

  /// The same, but subnormal results are exact.
  static WARPNEST_HD T any_power_of_two(int exponent) {
    return exponent > -bias ? power_of_two(exponent) : same_bits<T>(bits{1} << (exponent + bias - 1 + fraction_bits));
  }

  /// The largest biased exponent. It is `2 * bias + 1` if a value is not finite.
  template <int Count>
  static WARPNEST_HD int largest_exponent(const T (&values)[Count]) {
    constexpr int low_bits = 8 * sizeof(T) - 32;
    std::uint32_t largest = 0;
    for (const T value : values)
      largest = greater(largest, static_cast<std::uint32_t>(same_bits<bits>(value) >> low_bits) & 0x7fffffffU);
    return static_cast<int>(largest >> (fraction_bits - low_bits));
  }
};

/// Pairwise, so that the error grows with the logarithm of the count.
template <int Count, class T>
WARPNEST_HD T tree_sum(const T* values) {
  if constexpr (Count == 1) {
    return values[0];
  } else {
    return tree_sum<Count / 2>(values) + tree_sum<Count - Count / 2>(values + Count / 2);
  }
}

/// Kahan summation, whose error does not grow with the number of terms.
template <class T>
struct compensated {
  T sum;
  T excess;

  WARPNEST_HD void add(T term) {
    if constexpr (std::is_integral_v<T>) {
      sum += term;
    } else {
      const T corrected = term - excess;
      const T total = sum + corrected;
      const T rounding = (total - sum) - corrected;
      excess = std::isfinite(rounding) ? rounding : 0;  // An infinite sum must not turn into NaN.
      sum = total;
    }
  }
};

/// A sum: pairwise within a batch, compensated from batch to batch, and pairwise again between threads.
template <class T>
struct sum_reducer {
  using term = wrapping<T>;
  using running = compensated<term>;
  using partial = term;
  using result = T;

  static WARPNEST_HD term make(T value, index_t /*index*/) { return static_cast<term>(value); }
  static WARPNEST_HD term neutral() { return 0; }
  static WARPNEST_HD running start() { return {}; }
  template <int Count>
  static WARPNEST_HD void add(running& state, const term (&terms)[Count]) {
    state.add(tree_sum<Count>(terms));
  }
  static WARPNEST_HD void absorb(running& state, partial more) { state.add(more); }
  static WARPNEST_HD partial settle(running state) { return state.sum; }
  static WARPNEST_HD partial merge(partial x, partial y) { return x + y; }
  static WARPNEST_HD result finish(partial total) { return static_cast<T>(total); }
};

/// A sum, or the root of a sum of squares, whose bits do not depend on the order of its terms.
///
/// The exponent range is cut into fixed bins of 50 bits. A term is rounded into one integer for each bin, in a way that
/// depends on that term alone, and integers add exactly. Only the few bins at and below the largest term's are kept;
/// dropping a bin changes no other, so it does not matter when that term turns up.
template <class T, bool Squares>
struct binned_reducer {
  __extension__ using wide = __int128;
  static constexpr int bins = sizeof(T) == 4 ? 2 : 3;

  using term = double;
  struct partial {
    wide bin[bins];  ///< The highest first.
    int level;       ///< Every value so far has a biased exponent of at most `level * exponents_per_level`.
    int infinities;  ///< Bit 0 for +inf and bit 1 for -inf. NaN counts as both.
  };
  using running = partial;
  using result = T;

  static WARPNEST_HD term make(T value, index_t /*index*/) { return value; }
  static WARPNEST_HD term neutral() { return 0; }
  static WARPNEST_HD running start() { return {{}, lowest_level, 0}; }

  template <int Count>
  static WARPNEST_HD void add(running& state, const term (&terms)[Count]) {
    const int exponent = format::largest_exponent(terms);
    if (exponent > 2 * format::bias) {
      for (const double value : terms) {
        if (!std::isfinite(value)) state.infinities |= std::isnan(value) ? 3 : 1 + (!Squares && value < 0 ? 1 : 0);
      }
      return;  // No finite term matters any more.
    }
    if (exponent > state.level * exponents_per_level) raise(state, ceil_div(exponent, exponents_per_level));

    const int shift = scale_exponent(state.level);
    const double scale = Squares ? format::any_power_of_two(shift) : format::power_of_two(shift);
    std::uint64_t sums[bins] = {};
    for (const double value : terms) {
      double rest = Squares ? square(value * scale) : value * scale;
      for (int j = 0; j < bins; ++j) {
        // Adding this constant rounds to a multiple of the bin's unit, and leaves that multiple in the low bits.
        const double magic = 0x1.8p52 * format::power_of_two(unit_exponent(j));
        const double shifted = rest + magic;
        sums[j] += same_bits<std::uint64_t>(shifted) - same_bits<std::uint64_t>(magic);
        rest -= shifted - magic;
      }
    }
    for (int j = 0; j < bins; ++j) state.bin[j] += static_cast<std::int64_t>(sums[j]);
  }

  static WARPNEST_HD void absorb(running& state, const partial& more) { state = merge(state, more); }
  static WARPNEST_HD partial settle(const running& state) { return state; }

  static WARPNEST_HD partial merge(partial x, partial y) {
    const int level = greater(x.level, y.level);
    raise(x, level);
    raise(y, level);
    for (int j = 0; j < bins; ++j) x.bin[j] += y.bin[j];
    x.infinities |= y.infinities;
    return x;
  }

  static WARPNEST_HD result finish(const partial& total) {
    if (total.infinities != 0)
      return static_cast<T>(total.infinities == 3 ? NAN : total.infinities == 1 ? INFINITY : -INFINITY);
    double sum = 0;
    for (int j = bins - 1; j >= 0; --j) {
      const wide size = total.bin[j] < 0 ? -total.bin[j] : total.bin[j];
      const double units = 0x1p64 * static_cast<double>(static_cast<std::uint64_t>(size >> 64)) +
                           static_cast<double>(static_cast<std::uint64_t>(size));
      sum += (total.bin[j] < 0 ? -units : units) * format::power_of_two(unit_exponent(j));
    }
    return static_cast<T>(Squares ? std::ldexp(std::sqrt(sum), -scale_exponent(total.level))
                                  : sum * format::power_of_two(-scale_exponent(total.level)));
  }

 private:
  using format = float_format<double>;
  static constexpr int bin_bits = 50;
  static constexpr int exponents_per_level = Squares ? bin_bits / 2 : bin_bits;
  /// The squares of subnormals would fall below the bins of level 1, so they have a level of their own.
  static constexpr int lowest_level = Squares ? 0 : 1;
  /// Scaled values are below 2 to this power, which lets a double hold the scale of every level.
  static constexpr int headroom = Squares ? 1 : 8;

  static WARPNEST_HD int scale_exponent(int level) { return format::bias - 1 + headroom - level * exponents_per_level; }
  static WARPNEST_HD int unit_exponent(int bin) { return (Squares ? 2 : 1) * headroom + 1 - bin_bits * (bin + 1); }

  /// A square that is rounded by itself, and never contracted into an FMA with the addition that follows.
  static WARPNEST_HD double square(double value) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(value, value);
#else
    const volatile double product = value * value;
    return product;
#endif
  }

  static WARPNEST_HD void raise(partial& state, int level) {
    for (int step = 0; step < bins; ++step) {
      if (step >= level - state.level) break;
      for (int j = bins - 1; j > 0; --j) state.bin[j] = state.bin[j - 1];
      state.bin[0] = 0;
    }
    state.level = level;
  }
};

}  // namespace warpnest::kernels
