#include "host/support/cuda.hpp"

#include "host/support/text.hpp"

namespace warpnest::core {

void throw_cuda_error(cudaError_t status, std::string_view doing) {
  cudaGetLastError();  // Clears the error, so that the user's next check does not report it a second time.
  throw_error(status == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::cuda_failure,
              "CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

void throw_vendor_error(const std::string& message, bool says_out_of_memory) {
  constexpr std::size_t nearly_nothing = std::size_t{256} << 20;
  std::size_t free_bytes = 0, all_bytes = 0;
  const bool is_full = cudaMemGetInfo(&free_bytes, &all_bytes) == cudaSuccess && free_bytes < nearly_nothing;
  cudaGetLastError();
  if (!says_out_of_memory && !is_full) throw error(errc::cuda_failure, message);
  throw_error(errc::out_of_memory, "{}, with {} bytes of GPU memory free", message, free_bytes);
}

void wait_beside_captures() {
  // CUDA has no call for this, but `cudaFree` must wait for every kernel that could be using its memory.
  const relaxed_capture_scope relaxed;
  void* memory = nullptr;
  check(cudaMalloc(&memory, 1), "waiting for the device");
  check(cudaFree(memory), "waiting for the device");
}

void copy_beside_captures(void* target, const void* source, std::size_t bytes) {
  const relaxed_capture_scope relaxed;
  const cuda_owner<cudaStream_t> stream = make_stream();
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream.get()), "copying an array");
  check(cudaStreamSynchronize(stream.get()), "copying an array");
}

cuda_owner<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace warpnest::core
