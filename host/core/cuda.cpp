#include "host/core/cuda.hpp"

#include "host/core/text.hpp"

namespace warpnest::core {

void throw_cuda_error(cudaError_t status, std::string_view doing) {
  cudaGetLastError();  // The exception reports it, so the user's next check must not find it again.
  throw error(status == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::cuda_failure,
              cat("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
}

cuda_owner<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace warpnest::core
