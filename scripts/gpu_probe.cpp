/// Prints the architecture of the first GPU, such as 90, or nothing where CUDA can use none.
#include <cuda_runtime_api.h>

#include <cstdio>

int main() {
  cudaDeviceProp device{};
  if (cudaGetDeviceProperties(&device, 0) == cudaSuccess) std::printf("%d%d\n", device.major, device.minor);
}
