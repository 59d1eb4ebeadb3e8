#include "cuda/common/fence.hpp"

namespace warpnest::kernels {
namespace {

__global__ void fence() {}

}  // namespace

instance fence_kernel() { return instance_of(fence); }

}  // namespace warpnest::kernels
