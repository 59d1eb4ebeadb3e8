/// The precompiled reductions, and the arguments that only they take.
#pragma once

#include "cuda/common/scalar_arg.hpp"
#include "warpnest/detail/reduce_args.hpp"

namespace warpnest::kernels {

enum class reduce_family { sum, norm, extremum, arg_extremum };

/// One compiled reducer serves min, max and max_abs. The other reducers take no settings, and ignore these.
struct extremum_mode {
  int least;
  int absolute;
};

/// What a floating-point sum over nests takes in place of that.
template <class T>
struct sum_scaling {
  int applies;
  scalar_arg<T> alpha, beta;
};

/// Every reduction kernel takes its geometry, these, and its reducer's settings.
struct reduce_inputs {
  const void* data[3];
};

/// A warp takes `span` positions, where each element and each end of a segment is one position.
struct segment_geometry {
  const void* bounds;
  index_t bounds_stride;
  int wide_bounds;  ///< Whether they have 64 bits.
  index_t segments, length;
  offsets stride;  ///< Of the output between segments, and of the inputs between elements.
  index_t span, warps;
  int lanes_log2;   ///< The lanes that share a short segment.
  index_t longest;  ///< Of a short segment.
  void* out;
  void* carries;  ///< One for each warp. Null if all segments are short.

  /// Clamped, so that no offsets at all can lead outside the inputs.
  [[nodiscard]] WARPNEST_HD index_t bound(index_t segment) const {
    const index_t at = segment * bounds_stride;
    const index_t given =
        wide_bounds != 0 ? static_cast<const index_t*>(bounds)[at] : static_cast<const int*>(bounds)[at];
    return lesser(greater<index_t>(given, 0), length);
  }
};

inline constexpr int segment_unroll = 4;

struct reducer_kernels {
  reduce_kernel along;    ///< Wide loads along the reduced axis.
  reduce_kernel across;   ///< Wide loads across the results.
  reduce_kernel brief;    ///< Several results a thread, for short rows.
  reduce_kernel pairs;    ///< More still, for the very shortest.
  reduce_kernel strided;  ///< Any strides.
  reduce_kernel finish;
  instance segments;
  instance finish_segments;
  int partial_bytes;
  int carry_bytes;
};

/// What the checker's kernel takes. `inner` is unused for segments.
struct reduce_expected_args {
  loop_nest outer, inner;
  segment_geometry segments;
  reduce_inputs inputs;
  int input_count;
  reduce_family family;
  extremum_mode mode;
  double epsilon;
  double of_nothing;  ///< The extremum of no terms.
  double* value;
  double* tolerance;
};

template <class T>
struct reduce_instances {
  static reducer_kernels of(reduce_family family, int inputs, bool reproducible);
  /// A block of 1024 threads for each result, or a smaller block with a result for each thread.
  static instance expected();
};

}  // namespace warpnest::kernels
