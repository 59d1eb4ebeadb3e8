/// Error checks and RAII wrappers for the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <string_view>

namespace warpnest::core {

[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view doing);

/// For cuBLAS and cuFFT, which report most failures to allocate as internal errors.
[[noreturn]] void throw_vendor_error(const std::string& message, bool says_out_of_memory);

/// `doing` completes "CUDA failed while ...".
inline void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) throw_cuda_error(status, doing);
}

template <class Handle>
using cuda_owner = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// A non-blocking stream on the current device.
cuda_owner<cudaStream_t> make_stream();

/// Waits for all work on the current device. Unlike `cudaDeviceSynchronize`, it does not invalidate a stream capture.
void wait_beside_captures();

/// Copies on a stream of its own and waits for that alone, so that it is legal while any stream is being captured.
void copy_beside_captures(void* target, const void* source, std::size_t bytes);

/// Sets this thread's stream capture mode to relaxed for a scope, so that loading, allocating and freeing do not
/// invalidate a capture. It never throws, so a destructor may use it. The GPU must already be current.
class relaxed_capture_scope {
 public:
  relaxed_capture_scope() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~relaxed_capture_scope() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture_scope(const relaxed_capture_scope&) = delete;
  relaxed_capture_scope& operator=(const relaxed_capture_scope&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace warpnest::core
