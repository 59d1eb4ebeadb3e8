/// The constants and arguments of the fused FFT kernels, which do not use cuFFT.
#pragma once

#include "cuda/field/args.hpp"

namespace warpnest::kernels {

inline constexpr int most_passes = 6;

/// The lines that a block transforms in shared memory. Each is stored as `radix[0]` parts with an odd pitch, to avoid
/// bank conflicts both along a part and across the parts.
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
  /// Where a pass's twiddle factors start. It has `radix - 1` of them for each offset in its span.
  [[nodiscard]] WARPNEST_HD constexpr int roots_before(int pass) const {
    return pass == 0 ? 0 : length - span(pass - 1);
  }
};

/// The constants of the first and last kernels. They transform the grid's real rows, packed two to a complex line, to
/// and from a spectrum stored as [sample][frequency][row]. Rows are numbered as [layer][component][row].
struct rows_shape {
  fft_shape fft;
  int components, layers, rows;
  int scaled;
  int pitch;    ///< The stride between frequencies, which covers the rows of all of a sample's blocks.
  int batched;  ///< Whether there may be several samples. Their count is only in the size of the grid.
};

template <class T>
struct rows_args {
  field_arrays<T> arrays;
  const T* roots;
  /// A power of two that the sources are multiplied by, and that the transformed tables were divided by.
  const T* gain;
  T* spectrum;
  sample_strides samples;
};

/// What a kernel does with complex lines.
enum line_job : int { forward_job, convolve_job, inverse_job };

/// The constants of `field_columns`. Its complex lines form groups, whose members (layers and components) are coupled
/// by the product with the tables. A group's number splits into (outer, inner). `forward_job` writes contiguous lines
/// to `frequencies`, and `inverse_job` reads them. In a batch, the numbers of the groups run on from one sample to the
/// next, and so does their outer index.
struct columns_shape {
  fft_shape fft;
  int job;
  int groups, members;  ///< `groups` counts those of one sample.
  int inner;
  int outer_stride, inner_stride, member_stride, entry_stride;
  table_symmetry symmetry;
  int axis;  ///< The transformed axis. Along layers, a group's inner index is its frequency along rows.
  int table_stride;
  int blocks = 1;  ///< The cluster size. Each block of a cluster has one component, and `members` is per block.
  int batched;     ///< Whether there may be several samples.

  [[nodiscard]] WARPNEST_HD constexpr int groups_of_block() const { return fft.lines / members; }
};

template <class T>
struct columns_args {
  const T* roots;
  const T* spectra;
  T* cells;
  T* frequencies;
  unsigned groups;  ///< Of all samples.
};

}  // namespace warpnest::kernels
