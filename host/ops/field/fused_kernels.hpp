/// The launches of the kernels that have transforms of their own.
#pragma once

#include <optional>
#include <vector>

#include "cuda/field/fft_shape.hpp"
#include "host/ops/field/spectra.hpp"

namespace warpnest::ops::field {

/// What is tuned about one kernel.
struct blocking {
  int radix;   ///< The largest butterfly, but for a prime factor above it.
  int groups;  ///< Of lines, in a block. A group along rows is one line.
  int threads;
};

/// The radices of the fewest passes, and the most even ones. Nothing if the length has a prime factor above 7.
std::vector<int> radices_of(index_t length, int largest);

/// The `length` roots of unity that a `block_fft` takes, as pairs of numbers.
std::vector<long double> roots_of(const std::vector<int>& radices);

/// The rows that the blocks along rows cover.
index_t padded_rows(const form& f, const blocking& rows);

/// These give nothing if the blocking is illegal.
std::optional<core::launch_spec> rows_launch(const fourier_form& f, const core::device_info& device,
                                             const blocking& wanted, bool inverse);
/// `pitch` is `padded_rows`. The product may go to a cluster of `blocks`, one for each component.
std::optional<core::launch_spec> columns_launch(const fourier_form& f, const core::device_info& device,
                                                const blocking& wanted, kernels::line_job job, index_t pitch,
                                                int blocks = 1);

}  // namespace warpnest::ops::field
