#include "host/core/launch.hpp"

namespace warpnest::core {

void launch::with_addresses(std::initializer_list<const void*> arguments, cudaStream_t stream) const {
  std::array<cudaLaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (overlaps_previous) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {cluster_blocks, 1, 1};
  }
  const cudaLaunchConfig_t config{dim3(grid), dim3(threads), shared_bytes, stream, attributes.data(), count};
  check(cudaLaunchKernelExC(&config, function, const_cast<void**>(arguments.begin())), "launching a kernel");
}

}  // namespace warpnest::core
