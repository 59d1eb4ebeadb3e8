/// Cooperative copies of a box between global and shared memory. Every thread of the block takes part.
#pragma once

#include "cuda/common/access.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/common/walks.cuh"

namespace warpnest::kernels {

/// Starts the `cp.async` copies of a box to `shared`, which already includes `shift_of`. Elements outside the array
/// become zero.
template <auto Box, int Threads, class T, class Window>
__device__ void stage_in(T* shared, const Window& from) {
  constexpr copy_hint hint = Box.is_whole_array != 0 ? reused : no_hint;
  for_each_walk<Box, Threads>(from, [&]<class Walk>(Walk) {
#if defined(__NVCC__) || defined(__CUDACC_RTC__)  // clang 22 crashes on a count that depends on a lambda's parameter.
#pragma unroll Walk::unrolled
#endif
    for (int pass = 0; pass < Walk::passes; ++pass) {
      const walk_step at = Walk::step(pass, from);
      const bool present = !Walk::checks_limits || at.in_array;
      if (at.in_box) copy_async<Walk::width, hint>(shared + at.shared, from.address(at, present), present);
    }
  });
}

/// The sum of one pack over `Layers` copies of a box that follow each other in shared memory.
template <int Width, int Layers, int Footprint, class T>
__device__ pack<T, Width> sum_layers(const T* shared) {
  pack<T, Width> sum = load_pack<Width>(shared);
#pragma unroll 8
  for (int layer = 1; layer < Layers; ++layer) {
    const pack<T, Width> next = load_pack<Width>(shared + layer * Footprint);
    for (int i = 0; i < Width; ++i) sum.item[i] += next.item[i];
  }
  return sum;
}

/// Adds up `Layers` copies of a box at `shared`, which already includes `shift_of`, and writes the sum to the array
/// through the store policy. The copies are in the accumulator type.
template <auto Box, int Threads, int Layers, class T, class Window, class Store>
__device__ void stage_out(const Window& to, const T* shared, const Store& epilogue) {
  for_each_walk<Box, Threads>(to, [&]<class Walk>(Walk) {
    // A few passes are unrolled together, so that their loads of the old output overlap.
    using stored = typename Window::element;
    constexpr int width = Walk::width;
    constexpr int depth = lesser<int>(lesser(Walk::passes, Walk::unrolled), 64 / greater<int>(8, width * sizeof(T)));
#pragma unroll 1
    for (int first = 0; first < Walk::passes; first += depth) {
      pack<stored, width> old[depth] = {};
      if (epilogue.reads_output()) {
#pragma unroll
        for (int d = 0; d < depth; ++d) {
          const walk_step at = Walk::step(first + d, to);
          if (at.in_array) old[d] = load_pack<width>(to.address(at));
        }
      }
#pragma unroll
      for (int d = 0; d < depth; ++d) {
        const walk_step at = Walk::step(first + d, to);
        if (!at.in_array) continue;
        const pack<T, width> sum = sum_layers<width, Layers, Box.footprint>(shared + at.shared);
        pack<stored, width> value;
        for (int i = 0; i < width; ++i) value.item[i] = epilogue.value(sum.item[i], old[d].item[i]);
        store_pack(to.address(at), value);
      }
    }
  });
}

}  // namespace warpnest::kernels
