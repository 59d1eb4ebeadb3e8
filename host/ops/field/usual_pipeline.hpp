#pragma once

#include "host/ops/field/spectra.hpp"
#include "host/ops/field/transform.hpp"

namespace warpnest::ops::field {

/// The field sum as other codes do it: pad, transform, multiply by complex spectra, transform back, crop. It is what
/// large results are checked against, and the benchmark's peer. The zeros of its padding are written only once.
class usual_pipeline {
 public:
  /// Transforms the tables of a call, which it keeps. `precision` is the grid's or f64.
  usual_pipeline(const form& f, dtype precision, const core::call& args);

  /// All but the crop.
  void enqueue_transforms();
  /// Only in the grid's own precision.
  void enqueue_crop();

  template <class T>
  [[nodiscard]] kernels::padded_grid<T> result() {
    return grid_in<T>(result_);
  }

 private:
  template <class T>
  kernels::padded_grid<T> grid_in(buffer<std::byte>& memory) const {
    const index_t plane = f_.length[row_axis] * f_.length[column_axis];
    const index_t layer_stride = f_.length[layer_axis] > 1 ? plane : plane * f_.grid.components();
    return {{reinterpret_cast<T*>(memory.data()), {layer_stride, f_.length[column_axis], 1}},
            points_,
            counter_of(f_.grid.cells)};
  }

  fourier_form f_;
  dtype precision_;
  core::call args_;
  index_t points_, frequencies_, arrays_;  ///< The first two are those of one array.
  transform forward_, inverse_;
  buffer<std::byte> padded_, result_, sources_, fields_, spectra_, work_;
};

}  // namespace warpnest::ops::field
