#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// Divides numbers that are not negative with a multiplication and a shift, after Granlund and Montgomery.
struct divisor {
  index_t value;
  unsigned long long magic;
  unsigned narrow_magic;
  int shift;

#ifndef __CUDACC_RTC__
  /// `by` must be above 0.
  static WARPNEST_HD constexpr divisor of(index_t by) {
    __extension__ using wide = unsigned __int128;
    int bits = 0;
    while (wide{1} << bits < static_cast<wide>(by)) ++bits;
    return {by, static_cast<unsigned long long>((wide{1} << (63 + bits)) / by + 1),
            static_cast<unsigned>((wide{1} << (31 + bits)) / by + 1), bits};
  }
#endif

  [[nodiscard]] WARPNEST_HD index_t quotient(index_t x) const {
#ifdef __CUDA_ARCH__
    return static_cast<index_t>(__umul64hi(2 * static_cast<unsigned long long>(x), magic) >> shift);
#else
    return x / value;
#endif
  }

  /// The divisor must fit in an int too.
  [[nodiscard]] WARPNEST_HD int quotient(int x) const {
#ifdef __CUDA_ARCH__
    return static_cast<int>(__umulhi(2 * static_cast<unsigned>(x), narrow_magic) >> shift);
#else
    return static_cast<int>(x / value);
#endif
  }
};

}  // namespace warpnest::kernels
