#include "host/core/launch.hpp"

namespace warpnest::core {

void launch::with_addresses(std::initializer_list<const void*> arguments, cudaStream_t stream) const {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(grid), dim3(threads), shared_bytes,
                                  stream,     &overlap,      overlaps_previous ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, function, const_cast<void**>(arguments.begin())), "launching a kernel");
}

}  // namespace warpnest::core
