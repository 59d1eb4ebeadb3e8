#pragma once

#include "host/ops/field/solvers/spectra.hpp"
#include "host/ops/field/transform.hpp"

namespace warpnest::ops::field {

/// The field sum as other codes do it: pad, FFT, multiply by complex spectra, inverse FFT, crop. It is the reference
/// for large results, and the benchmark's baseline. The zeros of its padding are written only once. Each step takes
/// all samples of a batch.
class usual_pipeline {
 public:
  /// Transforms the call's tables, and keeps a copy of `args`. `precision` is the grid's type or f64.
  usual_pipeline(const form& f, dtype precision, const core::call& args);

  /// Enqueues every step but the crop.
  void enqueue_transforms();
  /// Requires `precision` to be the grid's own type.
  void enqueue_crop();

  template <class T>
  [[nodiscard]] kernels::padded_grid<T> result() {
    return grid_in<T>(result_);
  }
  [[nodiscard]] const kernels::padded_samples& samples() const { return samples_; }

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
  index_t points_, frequencies_, arrays_;  ///< `points_` and `frequencies_` count those of one array.
  kernels::padded_samples samples_;
  transform forward_, inverse_;
  buffer<std::byte> padded_, result_, sources_, fields_, spectra_, work_;
};

}  // namespace warpnest::ops::field
