#include <cuda/std/chrono>

#include "tuning/timer.hpp"

namespace warpnest::tuning {
namespace {

__global__ void idle(long long nanoseconds) {
  using clock = cuda::std::chrono::system_clock;
  const auto end = clock::now() + cuda::std::chrono::nanoseconds(nanoseconds);
  while (clock::now() < end) {
  }
}

}  // namespace

void hold_stream(cudaStream_t stream, double microseconds) {
  idle<<<1, 1, 0, stream>>>(static_cast<long long>(1e3 * microseconds));
  core::check(cudaGetLastError(), "timing");
}

}  // namespace warpnest::tuning
