#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

template <class T>
struct strided_line {
  T* first;
  index_t stride;

  WARPNEST_HD T& operator[](index_t i) const { return first[i * stride]; }
};

}  // namespace warpnest::kernels
