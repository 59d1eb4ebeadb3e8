/// The arguments of the reduction kernels, which the library and a user's lambda forms both instantiate.
#pragma once

#include "warpnest/detail/loop_nest.hpp"

namespace warpnest::kernels {

inline constexpr int reduce_threads_log2 = 8;
inline constexpr int reduce_threads = 1 << reduce_threads_log2;

/// The loads that one thread has in flight.
struct reduce_schedule {
  int width;   ///< Elements per load.
  int across;  ///< Whether a load's elements belong to adjacent results, and not to one.
  int unroll;  ///< Loads along the reduced loops.
  int places;  ///< Results, or packs of adjacent ones, that the thread works on side by side.
};

/// In both nests, arrays 1 to 3 are the inputs. Array 0 is the output in `outer`, and the term's index in `inner`.
/// The nest along which loads are vectorised counts packs, not elements.
struct reduce_geometry {
  loop_nest outer;
  loop_nest inner;
  index_t pack_step;  ///< The stride of array 0 between the elements of a pack.
  index_t
      peeled_length;   ///< If above 0, `inner` is one row of this many elements that may start and end inside a pack.
  int lanes_log2;      ///< Log2 of the number of threads of a block that share a result.
  int lanes_adjacent;  ///< Whether those threads are adjacent. If not, adjacent threads have adjacent results.
  unsigned tiles;      ///< The blocks that it takes to cover the results once.
  unsigned splits;     ///< The blocks that share a result, as in split-K.
  void* out;           ///< With several splits, the partial results, as [result][split].
};

struct reduce_kernel {
  instance code;  ///< Its function is null if the reducer has no such kernel.
  reduce_schedule schedule;
};

/// What the host needs of a user's reduction. All but `finish` take a geometry, the source and the reducer; `finish`
/// takes a geometry, the address of the partial results and the reducer.
struct custom_reduction {
  reduce_kernel strided;
  reduce_kernel brief;  ///< With several results a thread. It may be absent.
  reduce_kernel finish;
  int partial_bytes;
  int result_bytes;  ///< 0 if the reducer stores the results itself.
};

}  // namespace warpnest::kernels
