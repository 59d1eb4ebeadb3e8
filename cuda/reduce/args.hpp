/// The precompiled reductions, and the arguments that only they take.
#pragma once

#include "cuda/common/dtypes.hpp"
#include "cuda/common/scalar_arg.hpp"
#include "warpnest/detail/reduce_args.hpp"

namespace warpnest::kernels {

enum class reduce_family { sum, norm, extremum, arg_extremum };

/// One compiled reducer serves min, max and max_abs. The other reducers take no settings, and ignore these.
struct extremum_mode {
  int least;
  int absolute;
};

/// The settings of a floating-point sum in `reduce_nests`. If `applies` is 0, alpha and beta are ignored.
template <class T>
struct sum_scaling {
  int applies;
  scalar_arg<T> alpha, beta;
};

/// Every reduction kernel takes its geometry, these, and its reducer's settings.
struct reduce_inputs {
  const void* data[3];
};

/// What the kernels for complex and 16-bit inputs take in place of that. An input that does not exist is null.
struct converted_inputs : reduce_inputs {
  unsigned conjugated;  ///< A bit for each input.
  int is_bfloat16;      ///< One compiled kernel serves both 16-bit types.
};

/// The first setting of a reducer of 16-bit inputs. It fills 8 bytes, so that the other settings follow at any
/// alignment.
struct narrow_result {
  dtype type;
  int unused;
};

/// The arguments of a segmented reduction. As in merge-path load balancing, each element and each end of a segment is
/// one position, and a warp takes `span` positions.
struct segment_geometry {
  const void* bounds;
  index_t bounds_stride;
  int wide_bounds;  ///< Whether the bounds are 64-bit integers.
  index_t segments, length;
  offsets stride;  ///< The output's stride between segments, and the inputs' between elements.
  index_t span, warps;
  int lanes_log2;   ///< Log2 of the number of lanes that share a short segment.
  index_t longest;  ///< The greatest length that counts as short.
  void* out;
  void* carries;  ///< One for each warp. Null if all segments are short.

  /// Where a segment starts. It is clamped, so that invalid offsets cannot cause a read outside the inputs.
  [[nodiscard]] WARPNEST_HD index_t bound(index_t segment) const {
    const index_t at = segment * bounds_stride;
    const index_t given =
        wide_bounds != 0 ? static_cast<const index_t*>(bounds)[at] : static_cast<const int*>(bounds)[at];
    return lesser(greater<index_t>(given, 0), length);
  }
};

inline constexpr int segment_unroll = 4;

struct reducer_kernels {
  reduce_kernel along;    ///< Vectorised loads along the reduced axis.
  reduce_kernel across;   ///< Vectorised loads across the results.
  reduce_kernel brief;    ///< Several results per thread, for short rows.
  reduce_kernel pairs;    ///< Still more results per thread, for the shortest rows.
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
  converted_inputs inputs;
  int input_count;
  reduce_family family;
  extremum_mode mode;
  double epsilon;
  double of_nothing;  ///< The extremum of an empty range.
  double* value;
  double* tolerance;
};

template <class T>
struct reduce_instances {
  static reducer_kernels of(reduce_family family, int inputs, bool reproducible);
};

/// The same for complex inputs with parts of type `T`, and for 16-bit ones.
template <class T>
struct complex_reduce_instances {
  static reducer_kernels of(reduce_family family, int inputs, bool reproducible);
};
reducer_kernels narrow_reduce_instances(reduce_family family, int inputs, bool reproducible);

inline constexpr int reduce_expected_threads = 512;

template <class T>
struct reduce_checker {
  /// A block of `reduce_expected_threads` for each result, or a smaller block with a result for each thread.
  static instance expected();
};

}  // namespace warpnest::kernels
