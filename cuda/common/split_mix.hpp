#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// Output number `count` of the SplitMix64 generator, for sample data that must follow from its position alone.
WARPNEST_HD constexpr unsigned long long split_mix(unsigned long long count) {
  unsigned long long bits = count * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

}  // namespace warpnest::kernels
