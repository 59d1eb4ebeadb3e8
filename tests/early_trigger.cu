/// Its PTX shows which architectures let the next kernel start early.
#include "warpnest/detail/dependent_launch.cuh"

__global__ void waits() { warpnest::kernels::wait_for_previous_kernel(); }
