#include "host/core/cuda.hpp"

#include "host/core/text.hpp"

namespace warpnest::core {

void throw_cuda_error(cudaError_t status, std::string_view doing) {
  cudaGetLastError();  // The exception reports it, so the user's next check must not find it again.
  throw error(status == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::cuda_failure,
              cat("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
}

}  // namespace warpnest::core
