#include "host/model/launch.hpp"

namespace warpnest::core {
namespace {

using attribute_list = std::array<cudaLaunchAttribute, 2>;

/// The result points into `attributes`.
cudaLaunchConfig_t config_of(const launch& one, attribute_list& attributes, cudaStream_t stream) {
  unsigned count = 0;
  if (one.dependent_launch) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (one.cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {one.cluster_blocks, 1, 1};
  }
  return {dim3(one.grid), dim3(one.threads), one.shared_bytes, stream, attributes.data(), count};
}

}  // namespace

void launch::with_addresses(std::initializer_list<const void*> arguments, cudaStream_t stream) const {
  attribute_list attributes{};
  const cudaLaunchConfig_t config = config_of(*this, attributes, stream);
  check(cudaLaunchKernelExC(&config, function, const_cast<void**>(arguments.begin())), "launching a kernel");
}

bool launch::has_room_for_cluster() const {
  if (cluster_blocks == 1) return true;
  attribute_list attributes{};
  const cudaLaunchConfig_t config =
      config_of({function, cluster_blocks, threads, shared_bytes, false, cluster_blocks}, attributes, nullptr);
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, function, &config), "asking for a cluster's occupancy");
  return clusters > 0;
}

}  // namespace warpnest::core
