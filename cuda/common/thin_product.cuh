#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/blend.cuh"
#include "cuda/common/thin_shape.hpp"

namespace warpnest::kernels {

/// The rows or the columns of a product, from a block's first on.
template <class Terms, class Offset>
struct thin_side {
  index_t left;
  Terms terms;    ///< From an index to a function that gives each of its terms.
  Offset offset;  ///< From an index to its share of an offset in the output.
};
template <class Terms, class Offset>
thin_side(index_t, Terms, Offset) -> thin_side<Terms, Offset>;

/// One block's tile of a product with so few terms that a thread holds all those of its rows in registers. The columns'
/// terms pass by in shared memory, and each gives one coalesced store. Bound by the bandwidth of writes.
template <thin_shape Shape, class T, class Rows, class Columns>
__device__ void thin_product(const Rows& rows, const Columns& columns, T* out, blend<T> factors) {
  constexpr thin_shape s = Shape;
  constexpr int wide = widest_access / sizeof(T), pitch = s.pitch(sizeof(T)), packs = s.held / s.width;
  T* const staged = dynamic_shared<T>();
  index_t* const offsets = reinterpret_cast<index_t*>(staged + s.columns * pitch);
  const int count = static_cast<int>(lesser<index_t>(columns.left, s.columns));

  T held[s.held][s.terms];
  T* first[packs];
#pragma unroll
  for (int i = 0; i < s.held; ++i) {
    const int row = (i / s.width * s.lanes + static_cast<int>(threadIdx.x % s.lanes)) * s.width;
    const int there = row < rows.left ? row : 0;
    const auto term = rows.terms(there + i % s.width);
#pragma unroll
    for (int l = 0; l < s.terms; ++l) held[i][l] = factors.reads_inputs() ? term(l) : T{0};
    first[i / s.width] = row < rows.left ? out + rows.offset(there) : nullptr;
  }
#pragma unroll 1
  for (int j = static_cast<int>(threadIdx.x); j < count; j += s.threads) {
    const auto term = columns.terms(j);
#pragma unroll
    for (int l = 0; l < s.terms; l += wide) {
      pack<T, wide> some;
#pragma unroll
      for (int w = 0; w < wide; ++w) some.item[w] = l + w < s.terms && factors.reads_inputs() ? term(l + w) : T{0};
      store_pack(staged + j * pitch + l, some);
    }
    offsets[j] = columns.offset(j);
  }
  __syncthreads();

#pragma unroll 2
  for (int j = static_cast<int>(threadIdx.x / s.lanes); j < count; j += s.threads / s.lanes) {
    T sum[s.held] = {};
#pragma unroll
    for (int l = 0; l < s.terms; l += wide) {
      const pack<T, wide> some = load_pack<wide>(staged + j * pitch + l);
#pragma unroll
      for (int w = 0; w < wide * s.held; ++w) {
        if (l + w / s.held < s.terms)
          sum[w % s.held] = fma(held[w % s.held][l + w / s.held], some.item[w / s.held], sum[w % s.held]);
      }
    }
#pragma unroll
    for (int i = 0; i < packs; ++i) {
      if (first[i] == nullptr) continue;
      T* const target = anchored(first[i] + offsets[j]);
      pack<T, s.width> value{};
      if (factors.reads_output()) value = load_pack<s.width>(target);
#pragma unroll
      for (int w = 0; w < s.width; ++w)
        value.item[w] = fma(factors.beta, value.item[w], factors.alpha * sum[i * s.width + w]);
      store_pack(target, value);
    }
  }
}

}  // namespace warpnest::kernels
