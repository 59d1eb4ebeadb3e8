/// An entry of the demagnetising tables as a weighted sum over images, for the host and the GPU alike.
#pragma once

#include "cuda/common/point_counter.hpp"
#include "cuda/field/dipole.hpp"

namespace warpnest::kernels {

/// Along one axis: a distance in cells that is not negative, its weights for a function that is even and for one that
/// is odd, and the side of those cells.
struct image {
  double distance, even, odd, side;

  /// Whether the gap along this axis is less than the `longest` side of any cell.
  [[nodiscard]] WARPNEST_HD bool is_close(double longest) const { return (distance - 1) * side < longest; }
};

/// Entry `i` along an axis has the images from `first[i]` up to `first[i + 1]`.
struct axis_images {
  const image* all;
  const index_t* first;
};

/// Sums that are already made, to be added to the entries below `extent`. A stride of 0 adds one all along its axis.
struct partial_sums {
  const double* values;
  index_t extent[3], stride[3], table_stride;
};

/// Each entry sums over every choice of one image along each axis. All arrays of three are along z, y and x.
struct image_sum {
  axis_images axes[3];
  point_counter entries;
  /// The far images of two endless axes make three parts, and the GPU gets a fourth from the host.
  partial_sums parts[4];
  int part_count;

  /// Sums one in every `lanes` of an entry's terms, from `lane` on. `tensor_at(x, y, z)` takes three images.
  template <class TensorAt>
  [[nodiscard]] WARPNEST_HD symmetric_tensor terms_of(index_t number, int lane, int lanes,
                                                      const TensorAt& tensor_at) const {
    const auto [plane, row, column] = entries.at(number);
    const index_t entry[3] = {plane, row, column};
    const image* images[3];
    index_t count[3];
    for (int axis = 0; axis < 3; ++axis) {
      images[axis] = axes[axis].all + axes[axis].first[entry[axis]];
      count[axis] = axes[axis].first[entry[axis] + 1] - axes[axis].first[entry[axis]];
    }
    symmetric_tensor total{};
    index_t k = 0, j = 0, i = lane;
    for (index_t term = lane; term < count[0] * count[1] * count[2]; term += lanes, i += lanes) {
      // Carrying only at the end of a line keeps the divisions out of most terms.
      if (i >= count[2]) j += i / count[2], i %= count[2];
      if (j >= count[1]) k += j / count[1], j %= count[1];
      const image x = images[2][i], y = images[1][j], z = images[0][k];
      const symmetric_tensor n = tensor_at(x, y, z);
      for (int c = 0; c < tensor_components; ++c) {
        const tensor_axes of(c);
        total[c] += n[c] * (of.is_odd_along(0) ? x.odd : x.even) * (of.is_odd_along(1) ? y.odd : y.even) *
                    (of.is_odd_along(2) ? z.odd : z.even);
      }
    }
    return total;
  }

  /// Adds the parts to an entry's `total`, and writes that to `out[table][entry]`.
  template <class T>
  WARPNEST_HD void store(index_t number, symmetric_tensor total, T* out) const {
    const auto [plane, row, column] = entries.at(number);
    for (int i = 0; i < part_count; ++i) {
      const partial_sums& part = parts[i];
      if (plane >= part.extent[0] || row >= part.extent[1] || column >= part.extent[2]) continue;
      const double* const values =
          part.values + plane * part.stride[0] + row * part.stride[1] + column * part.stride[2];
      for (int c = 0; c < tensor_components; ++c) total[c] += values[c * part.table_stride];
    }
    for (int c = 0; c < tensor_components; ++c) out[c * entries.count + number] = static_cast<T>(total[c]);
  }
};

template <class T>
struct demag_args {
  image_sum sum;
  const triangle_rules* rules;
  double longest;      ///< Terms whose three images are all close by this side are left out.
  index_t begin, end;  ///< The entries of this launch.
  int lanes;           ///< The threads of an entry: 1 or a warp.
  T* out;
};

inline constexpr int demag_threads = 128;

template <class T>
instance demag_instance();

}  // namespace warpnest::kernels
