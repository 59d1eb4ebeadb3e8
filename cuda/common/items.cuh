#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// A block-stride loop over `Count` items. A thread calls `read(number)` for up to `Deepest` items at a time, so that
/// their loads overlap, and then `write(number, what was read)` for each.
template <int Count, int Threads, int Deepest = 9, class Read, class Write>
__device__ void for_items(const Read& read, const Write& write) {
  constexpr int rounds = ceil_div(Count, Threads), depth = ceil_div(rounds, ceil_div(rounds, Deepest));
  const auto take = [&]<int Items>(int first) {
    constexpr int whole = Items / Threads;
    decltype(read(first)) held[greater(1, whole)];
#pragma unroll
    for (int d = 0; d < whole; ++d) held[d] = read(first + d * Threads);
    if (static_cast<int>(threadIdx.x) < Items % Threads) write(first + whole * Threads, read(first + whole * Threads));
#pragma unroll
    for (int d = 0; d < whole; ++d) write(first + d * Threads, held[d]);
  };
  constexpr int batch = depth * Threads, rest = Count % batch;
  const auto mine = static_cast<int>(threadIdx.x);
#pragma unroll 1
  for (int first = 0; first < Count - rest; first += batch) take.template operator()<batch>(first + mine);
  take.template operator()<rest>(Count - rest + mine);
}

}  // namespace warpnest::kernels
