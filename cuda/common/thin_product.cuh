#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/common/thin_shape.hpp"

namespace warpnest::kernels {

/// The rows or the columns of a product, counted from the block's first. `left` of them remain from there to the edge.
template <class Terms, class Offset>
struct thin_side {
  index_t left;
  Terms terms;    ///< `terms(i)(l)` is input element l of row or column i.
  Offset offset;  ///< `offset(i)` is what row or column i adds to an offset in the output.
};
template <class Terms, class Offset>
thin_side(index_t, Terms, Offset) -> thin_side<Terms, Offset>;

/// Computes one block's tile of a matrix product whose k is so small that a thread keeps all the terms of its rows in
/// registers. The columns' terms are staged in shared memory, and the stores of each column are coalesced. Bound by
/// write bandwidth. With `threads` = 8, `lanes` = 4, `width` = 2 and `held` = 4, the outputs belong to these threads:
///
///   rows               0-1  2-3  4-5  6-7  8-9  10-11  12-13  14-15
///   columns 0, 2, ...  t0   t1   t2   t3   t0   t1     t2     t3
///   columns 1, 3, ...  t4   t5   t6   t7   t4   t5     t6     t7
template <thin_shape Shape, class Load, class T, class Rows, class Columns, class Store>
__device__ void thin_product(const Rows& rows, const Columns& columns, T* out, const Store& epilogue) {
  using load_row = typename Load::template of_input<0>;
  using load_column = typename Load::template of_input<1>;
  constexpr thin_shape s = Shape;
  constexpr int wide = widest_access / sizeof(T), pitch = s.pitch(sizeof(T)), packs = s.held / s.width;
  T* const staged = dynamic_shared<T>();
  index_t* const offsets = reinterpret_cast<index_t*>(staged + s.columns * pitch);
  const int count = static_cast<int>(lesser<index_t>(columns.left, s.columns));

  // Load this thread's rows into registers. Rows past the edge read the tile's first rows, and are never stored.
  accumulator<T> held[s.held][s.terms];
  T* first[packs];
#pragma unroll
  for (int i = 0; i < s.held; ++i) {
    const int row = (i / s.width * s.lanes + static_cast<int>(threadIdx.x % s.lanes)) * s.width;
    const int there = row < rows.left ? row : 0;
    const auto term = rows.terms(there + i % s.width);
#pragma unroll
    for (int l = 0; l < s.terms; ++l) held[i][l] = epilogue.reads_inputs() ? load_row::from(term(l)) : accumulator<T>{};
    first[i / s.width] = row < rows.left ? out + rows.offset(there) : nullptr;
  }
  // Stage each column's terms and output offset in shared memory.
#pragma unroll 1
  for (int j = static_cast<int>(threadIdx.x); j < count; j += s.threads) {
    const auto term = columns.terms(j);
#pragma unroll
    for (int l = 0; l < s.terms; l += wide) {
      pack<T, wide> some;
#pragma unroll
      for (int w = 0; w < wide; ++w) some.item[w] = l + w < s.terms && epilogue.reads_inputs() ? term(l + w) : T{};
      store_pack(staged + j * pitch + l, some);
    }
    offsets[j] = columns.offset(j);
  }
  __syncthreads();

  // Multiply the rows by one column at a time, apply the epilogue and store.
#pragma unroll 2
  for (int j = static_cast<int>(threadIdx.x / s.lanes); j < count; j += s.threads / s.lanes) {
    accumulator<T> sum[s.held] = {};
#pragma unroll
    for (int l = 0; l < s.terms; l += wide) {
      const pack<T, wide> some = load_pack<wide>(staged + j * pitch + l);
#pragma unroll
      for (int w = 0; w < wide * s.held; ++w) {
        if (l + w / s.held < s.terms)
          sum[w % s.held] =
              fma(held[w % s.held][l + w / s.held], load_column::from(some.item[w / s.held]), sum[w % s.held]);
      }
    }
#pragma unroll
    for (int i = 0; i < packs; ++i) {
      if (first[i] == nullptr) continue;
      T* const target = anchored(first[i] + offsets[j]);
      pack<T, s.width> value{};
      if (epilogue.reads_output()) value = load_pack<s.width>(target);
#pragma unroll
      for (int w = 0; w < s.width; ++w)
        value.item[w] = epilogue.template value<true>(sum[i * s.width + w], value.item[w]);
      store_pack(target, value);
    }
  }
}

}  // namespace warpnest::kernels
