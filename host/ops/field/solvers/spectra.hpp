/// What the FFT solvers share: the padded lengths, the tables' spectra, and the pointwise product with those.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "host/ops/field/problem.hpp"

namespace warpnest::ops::field {

/// The largest prime factor of a length above 0, or 11 for any above 7.
int largest_factor(index_t length);

/// The least fast FFT length (no prime factor above 7) whose circular convolution gives the right sum along an axis.
index_t fast_length(const form& f, int axis);

/// The length of the transform along each axis.
struct padded_lengths {
  int columns, rows, layers;

  friend auto operator<=>(const padded_lengths&, const padded_lengths&) = default;
};

std::vector<padded_lengths> propose_lengths(const form& f);

/// A grid with its FFT lengths. A length of 1 along layers means that they are summed directly at each frequency.
struct fourier_form {
  form grid;
  triple length;

  /// Nothing if the lengths are not legal.
  static std::optional<fourier_form> of(const form& f, const padded_lengths& lengths);

  /// The frequencies from 0 to half the length.
  [[nodiscard]] index_t kept(int axis) const { return length[axis] / 2 + 1; }
  [[nodiscard]] index_t frequencies_kept() const { return kept(0) * kept(1) * kept(2); }
  [[nodiscard]] index_t summed_layers() const { return length[layer_axis] > 1 ? 1 : grid.cells[layer_axis]; }
  /// The sets of transformed tables: one for each pair of summed layers, or for each offset between them.
  [[nodiscard]] index_t planes() const { return summed_layers() * (grid.symmetry.by_pair != 0 ? summed_layers() : 1); }
  [[nodiscard]] std::size_t spectra_bytes() const {
    return planes() * grid.symmetry.tables * frequencies_kept() * grid.element_bytes();
  }
  /// The address of the gain (see `folded_spectra`), which is stored right after the spectra.
  template <class T>
  [[nodiscard]] const T* gain_in(const void* spectra) const {
    return static_cast<const T*>(spectra) + planes() * grid.symmetry.tables * frequencies_kept();
  }
  /// "FFT of 80x80", the fastest axis first.
  [[nodiscard]] std::string description() const;
};

/// Transforms every table times `factor` in double precision, a few at a time, and gives each batch to `keep`. Waits
/// for the stream.
void transform_tables(const fourier_form& f, const core::constant_data& tables, double factor, cudaStream_t stream,
                      const std::function<void(const kernels::circular_tables&)>& keep);

/// The transformed tables as [plane][table] and then the frequencies that are kept, in `folded_order`.
///
/// A transform of the sources alone adds up to `Σ|m|`, which can overflow or lose digits to underflow although the
/// field is in range. So the tables are divided by a power of two near their mean size, the gain, and each run
/// multiplies the sources by it. Every value on the way then has about the size of the sum's own terms or of the field.
core::derived_array folded_spectra(const fourier_form& f, bool rows_fastest);

/// A launch of `field_multiply`, on spectra with these strides. In and out may be one array if one layer is summed.
struct multiply_step {
  multiply_step(const fourier_form& f, const core::device_info& device, const triple& stride, index_t component_stride,
                index_t sample_stride, bool rows_fastest);

  template <class T>
  [[nodiscard]] kernels::multiply_args<T> bind(const void* spectra, const void* in, void* out) const {
    auto g = std::bit_cast<kernels::multiply_args<T>>(args);
    g.spectra = static_cast<const T*>(spectra);
    g.in = static_cast<const T*>(in);
    g.out = static_cast<T*>(out);
    return g;
  }

  kernels::multiply_args<void> args;
  core::launch_spec spec;
};

}  // namespace warpnest::ops::field
