#pragma once

#include <cufft.h>

#include <vector>

#include "host/support/cuda_context.hpp"
#include "warpnest/view.hpp"

namespace warpnest::ops::field {

/// A batched cuFFT plan on the current device. It owns no work area, and only one thread may use it at a time.
class transform {
 public:
  enum class kind { real_forward, real_inverse, complex };

  /// The layout of the input or the output, counted in its own elements.
  struct side {
    index_t stride;    ///< Between neighbours along the last axis.
    index_t distance;  ///< Between arrays.
    index_t pitch;     ///< The last axis with its padding.
  };

  transform(dtype type, kind what, const std::vector<index_t>& lengths, index_t batch, side in, side out);
  ~transform();
  transform(const transform&) = delete;
  transform& operator=(const transform&) = delete;

  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }
  /// `direction` is CUFFT_FORWARD or CUFFT_INVERSE. A real inverse overwrites its input.
  void enqueue(void* in, void* out, void* work, cudaStream_t stream, int direction) const;

 private:
  core::cuda_context gpu_ = core::cuda_context::current();
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace warpnest::ops::field
