/// The launches of the library's own FFT kernels.
#pragma once

#include <optional>
#include <vector>

#include "cuda/field/fft_shape.hpp"
#include "host/ops/field/solvers/spectra.hpp"

namespace warpnest::ops::field {

/// The tuned parameters of one kernel.
struct blocking {
  int radix;   ///< The largest radix, except that a larger prime factor gets a pass of its own.
  int groups;  ///< The groups of lines in a block. In the row kernels a group is one line.
  int threads;
};

/// The most even radices that give the fewest passes. Empty if the length has a prime factor above 7.
std::vector<int> radices_of(index_t length, int largest);

/// The twiddle factors that a `block_fft` takes, as `length` pairs of real and imaginary parts.
std::vector<long double> roots_of(const std::vector<int>& radices);

/// The rows of one sample, over all layers and components, rounded up to whole blocks of the row kernels.
index_t padded_rows(const form& f, const blocking& rows);

/// The groups of lines that a column kernel has in one sample.
index_t column_groups(const fourier_form& f, kernels::line_job job);

/// These give nothing if the blocking is illegal.
std::optional<core::launch_spec> rows_launch(const fourier_form& f, const core::device_info& device,
                                             const blocking& wanted, bool inverse);
/// `pitch` is `padded_rows`. With `blocks` above 1, a thread block cluster convolves, with a block for each component.
std::optional<core::launch_spec> columns_launch(const fourier_form& f, const core::device_info& device,
                                                const blocking& wanted, kernels::line_job job, index_t pitch,
                                                int blocks = 1);

}  // namespace warpnest::ops::field
