/// The arguments of the field-sum kernels, and the list of the precompiled kernels.
#pragma once

#include "cuda/common/box.hpp"
#include "cuda/common/expectation.hpp"
#include "cuda/common/point_counter.hpp"
#include "cuda/common/scalar_arg.hpp"

namespace warpnest::kernels {

/// The axes of a grid.
inline constexpr int layer_axis = 0, row_axis = 1, column_axis = 2;

/// The number, parity and periodicity of a set of tables.
struct table_symmetry {
  int tables;       ///< 9, 6 or 1.
  int by_pair;      ///< Whether each pair of layers has its own tables.
  int odd[3];       ///< For each axis, a mask of the tables that are odd along it.
  int periodic[3];  ///< For each axis.

  [[nodiscard]] WARPNEST_HD constexpr int components() const { return tables == 1 ? 1 : 3; }
  /// The table that takes component `q` of a source to component `p` of a target.
  [[nodiscard]] WARPNEST_HD constexpr int table_of(int p, int q) const {
    if (tables == 9) return 3 * p + q;
    const int low = lesser(p, q);
    return low * (5 - low) / 2 + greater(p, q);
  }
};

/// The table index for an offset between two cells, with masks of the tables whose entry is negated or zero there.
struct table_place {
  index_t at;
  int negated, zeroed;

  [[nodiscard]] WARPNEST_HD table_place operator+(table_place other) const {
    return {at + other.at, negated ^ other.negated, zeroed | other.zeroed};
  }
};

/// The tables in the caller's layout, indexed by the target and source cells of a grid.
template <class T>
struct table_view {
  const T* values;
  index_t table_stride, target_stride;
  index_t stride[3];  ///< With tables by pair, the first is that of the source layer.
  index_t cells[3];
  table_symmetry symmetry;

  [[nodiscard]] WARPNEST_HD table_place place(int axis, index_t target, index_t source) const {
    const index_t period = symmetry.periodic[axis] != 0 ? cells[axis] : 0;
    index_t offset = target - source;
    if (2 * offset > period) offset -= period;
    if (2 * offset < -period) offset += period;
    const index_t distance = offset < 0 ? -offset : offset;
    const bool paired = axis == layer_axis && symmetry.by_pair != 0;
    return {paired ? target * target_stride + source * stride[axis] : distance * stride[axis],
            offset < 0 ? symmetry.odd[axis] : 0, offset == 0 || 2 * distance == period ? symmetry.odd[axis] : 0};
  }

  [[nodiscard]] WARPNEST_HD T weight(int table, table_place region) const {
    const T value = (region.zeroed >> table & 1) != 0 ? T{0} : values[table * table_stride + region.at];
    return (region.negated >> table & 1) != 0 ? -value : value;
  }
};

/// The caller's arrays. Without a scale, `scale.data` is null.
template <class T>
struct field_arrays {
  strided<const T> m[3];
  strided<const T> scale;
  strided<T> h[3];
  scalar_arg<T> alpha;
  scalar_arg<T> beta;

  [[nodiscard]] WARPNEST_HD T scale_at(index_t layer, index_t row, index_t column, index_t sample_offset = 0) const {
    return scale.data == nullptr ? T{1} : scale.at(layer, row, column)[sample_offset];
  }
};

/// The distance between two samples of a batch in each of the caller's arrays.
struct sample_strides {
  index_t m[3], scale, h[3];
};

template <class T>
struct field_args {
  field_arrays<T> arrays;
  table_view<T> tables;
  point_counter cells;
};

/// The expected values and their tolerances, with the strides of each h.
struct field_expectation {
  expectation of[3];
  double allowed;
  index_t every;  ///< The exact sum is taken for one cell in this many.
};

/// A real array that holds the grid and its zero padding.
template <class T>
struct padded_grid {
  strided<T> first;  ///< The first component.
  index_t component_stride;
  point_counter points;     ///< The points that a kernel visits, as (layer, row, column).
  const T* gain = nullptr;  ///< A factor for the sources, as in `rows_args`. May be null.
};

/// A batch of padded grids, one for each sample.
struct padded_samples {
  index_t count;
  index_t stride;  ///< Between the padded grids.
  sample_strides given;
  divisor layers;  ///< Of one sample.
};

/// Tables in wrap-around order for circular convolution: `count` of the arrays [plane][table], from `first` on. A plane
/// is a pair of layers or an offset between layers. If `points` spans the layers, there is only one plane.
struct circular_tables {
  double* values;  ///< Complex numbers.
  point_counter points;
  index_t layers;  ///< The transform's length along the layers.
  index_t first, count;
  double factor;  ///< Multiplies every entry.
};

/// Sums of the absolute values of finite table entries. Where the first overflows, the second does not.
struct table_magnitude {
  static constexpr double reduction = 0x1p-64;
  double sum, reduced_sum;
};

/// One pass of a Stockham FFT along an axis of complex doubles, after passes whose radices multiply to `done`.
struct table_pass {
  const double* in;
  double* out;
  index_t count, stride, length, done, radix;
};

/// Where the frequencies lie in a transformed table, which keeps those up to half the length along each axis.
struct folded_order {
  point_counter points;
  bool rows_fastest;  ///< (layer, column, row) in place of (layer, row, column).
};

/// `out = tables * in` at every frequency. Both arrays have these strides.
template <class T>
struct multiply_args {
  const T* spectra;
  const T* in;
  T* out;
  index_t stride[3], component_stride;
  table_symmetry symmetry;
  folded_order order;  ///< Counts all frequencies along layers, and only the folded ones along the other axes.
  index_t layer_length, row_length;
  index_t table_stride;
  divisor layers;  ///< The layers that are summed directly, since they were not transformed.
  int split;       ///< The warps that split a sum over layers, as in split-K. A power of two.
  /// For a batch, whose `order` has the samples in its slowest index too: `layer_length`, and the samples' stride.
  divisor layers_of_sample;
  index_t sample_stride;
};

/// The constants of `field_tiled`.
struct tiled_shape {
  table_symmetry symmetry;
  int cells[3];
  int scaled;
  int targets, sources;  ///< The extents of a thread's register tile.
  int groups;            ///< Tiles of targets in a block.
  int slices;            ///< Threads that split the sources of one tile of targets.
  int min_blocks;

  [[nodiscard]] WARPNEST_HD constexpr int threads() const { return groups * slices; }
  [[nodiscard]] WARPNEST_HD constexpr int outputs() const { return groups * targets; }
  [[nodiscard]] WARPNEST_HD constexpr int blocks_of_row() const { return ceil_div(cells[column_axis], outputs()); }
  [[nodiscard]] WARPNEST_HD constexpr int segments() const { return ceil_div(cells[column_axis], sources); }
  /// Rows of sources, over all layers and components.
  [[nodiscard]] WARPNEST_HD constexpr int rows() const {
    return symmetry.components() * cells[layer_axis] * cells[row_axis];
  }
  [[nodiscard]] WARPNEST_HD constexpr int pitch() const { return segments() * sources | 1; }
  /// The number of column offsets in the arranged tables. Offsets past the grid hold zeros.
  [[nodiscard]] WARPNEST_HD constexpr int reach() const {
    return greater(blocks_of_row() * outputs(), segments() * sources);
  }
  /// Threads that add up one output's partial sums.
  [[nodiscard]] WARPNEST_HD constexpr int adders() const {
    int lanes = warp_lanes;
    while (lanes > 1 && lanes * outputs() > threads()) lanes /= 2;
    return lanes;
  }
  [[nodiscard]] WARPNEST_HD constexpr int partial_pitch() const { return slices + adders(); }
  [[nodiscard]] WARPNEST_HD constexpr int shared_elements() const {
    return rows() * pitch() + outputs() * partial_pitch();
  }
};

template <class T>
struct tiled_args {
  field_arrays<T> arrays;
  const T* tables;  ///< [p][target layer][|column offset|][q][source layer][|row offset|].
};

inline constexpr int field_threads = 256;  ///< The block size of every precompiled kernel.
inline constexpr int field_registers = 80;
inline constexpr int field_pass_registers = 40;  ///< The register limit of `pad` and `crop`.

/// The precompiled kernels. `components` is 1 or 3. Only those that are `batched` take more than one sample.
template <class T>
struct field_instances {
  static instance plain(int components);
  static instance block(int components);
  static instance expected(int components);
  static instance arrange();
  static instance magnitudes();
  static instance circular();
  static instance transform_pass();
  static instance fold();
  static instance multiply(int components, bool batched);
  /// With `in_double`, the padded array is of doubles.
  static instance pad(bool in_double, bool batched);
  static instance crop(bool batched);
  static instance crop_expected();
  /// For `usual_pipeline`, the conventional cuFFT convolution, which ignores the tables' parity.
  static instance narrow();
  static instance multiply_complex(bool batched);
};

}  // namespace warpnest::kernels
