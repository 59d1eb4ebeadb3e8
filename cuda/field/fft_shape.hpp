/// The constants and arguments of the kernels that have transforms of their own.
#pragma once

#include "cuda/field/args.hpp"

namespace warpnest::kernels {

inline constexpr int most_passes = 6;

/// Lines that a block transforms in shared memory. Each lies there as `radix[0]` parts of an odd pitch, so that threads
/// meet different banks both along a part and across the parts.
struct fft_shape {
  int length;
  int cells;               ///< The entries that are not zero before the transform, and are wanted after the inverse.
  int radix[most_passes];  ///< Their product is the length. Those after the last pass are 0.
  int lines;
  int line_pitch;
  int across;  ///< Whether adjacent threads take adjacent lines, in place of adjacent entries.
  int threads, min_blocks;

  [[nodiscard]] WARPNEST_HD constexpr int passes() const {
    int count = 0;
    while (count < most_passes && radix[count] > 0) ++count;
    return count;
  }
  /// The distance between the entries of one butterfly.
  [[nodiscard]] WARPNEST_HD constexpr int span(int pass) const {
    int left = length;
    for (int i = 0; i <= pass; ++i) left /= radix[i];
    return left;
  }
  [[nodiscard]] WARPNEST_HD constexpr int part_pitch() const { return span(0) | 1; }
  /// A pass has a root of unity for each output of a butterfly but the first, and each place in the span.
  [[nodiscard]] WARPNEST_HD constexpr int roots_before(int pass) const {
    return pass == 0 ? 0 : length - span(pass - 1);
  }
};

/// The first and last kernels: real rows of the grid, two to a complex line, to and from [frequency][row].
/// Rows count as [layer][component][row].
struct rows_shape {
  fft_shape fft;
  int components, layers, rows;
  int scaled;
  int pitch;  ///< From one frequency to the next: the rows of all the blocks.
};

template <class T>
struct rows_args {
  field_arrays<T> arrays;
  const T* roots;
  /// A power of two that the sources are multiplied by, and that the transformed tables were divided by.
  const T* gain;
  T* spectrum;
};

/// What a kernel does with complex lines.
enum line_job : int { forward_job, convolve_job, inverse_job };

/// Complex lines, in groups whose members mix in the product with the tables. A group's number splits into (outer,
/// inner). Alone, a forward transform writes packed lines, and an inverse reads them.
struct columns_shape {
  fft_shape fft;
  int job;
  int groups, members;
  int inner;
  int outer_stride, inner_stride, member_stride, entry_stride;
  table_symmetry symmetry;
  int axis;  ///< Of the grid. Along layers, the inner part of a group's number is its frequency along rows.
  int table_stride;
  int blocks = 1;  ///< Of a cluster, in which each has one component of the members. `members` counts a block's.

  [[nodiscard]] WARPNEST_HD constexpr int groups_of_block() const { return fft.lines / members; }
};

template <class T>
struct columns_args {
  const T* roots;
  const T* spectra;
  T* cells;
  T* frequencies;
};

}  // namespace warpnest::kernels
