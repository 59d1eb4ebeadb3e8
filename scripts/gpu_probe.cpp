/// Prints the architecture of the first GPU, such as 90, or why CUDA can use none.
#include <cuda_runtime_api.h>

#include <cstdio>

int main() {
  cudaDeviceProp device{};
  const cudaError_t status = cudaGetDeviceProperties(&device, 0);
  if (status == cudaSuccess) {
    std::printf("%d%d\n", device.major, device.minor);
  } else {
    std::printf("%s\n", cudaGetErrorString(status));
  }
}
