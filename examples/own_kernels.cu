/// Takes the launches of three ordinary CUDA kernels from `launch_for`, then tunes them into this GPU's table.
#include <cstdio>
#include <warpnest/tuning.hpp>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace {

__device__ unsigned first_item() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned grid_threads() { return gridDim.x * blockDim.x; }

__global__ void saxpy(const float* x, float* y, unsigned n) {
  for (unsigned i = first_item(); i < n; i += grid_threads()) y[i] += 2 * x[i];
}

__global__ void iterate_cosine(const float* x, float* y, unsigned n) {
  for (unsigned i = first_item(); i < n; i += grid_threads()) {
    float value = x[i];
    for (int step = 0; step < 10; ++step) value = cosf(value);
    y[i] = value;
  }
}

/// Each warp ends on an atomic, so this one prefers a small grid. Floats that are not negative compare as ints do.
__global__ void largest_size(const float* x, float* y, unsigned n) {
  float most = 0;
  for (unsigned i = first_item(); i < n; i += grid_threads()) most = fmaxf(most, fabsf(x[i]));
  for (int distance = 16; distance > 0; distance /= 2) most = fmaxf(most, __shfl_down_sync(~0U, most, distance));
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<int*>(y), __float_as_int(most));
}

void tune(const wn::context& gpu, void (*kernel)(const float*, float*, unsigned), const char* name, unsigned n) {
  wn::buffer<float> x(gpu, n), y(gpu, n);
  wn::fill(gpu, 1, x.view(n));
  wn::fill(gpu, 0, y.view(n));
  const auto work = [&] {
    const wn::launch_config launch = wn::launch_for(gpu, kernel, n, {.name = name});
    kernel<<<launch.grid, launch.block>>>(x.data(), y.data(), n);
  };
  for (const wn::tuning::tuned_kernel& each : wn::tuning::tune(gpu, work, {.writes = {y}})) {
    std::printf("%-48s %9.1f %9.1f  %s\n", each.problem.c_str(), each.model_microseconds, each.microseconds,
                each.candidate.c_str());
  }
}

}  // namespace

int main() try {
  const wn::context gpu;
  std::printf("%-48s %9s %9s\n", "Microseconds on this GPU", "model", "tuned");
  for (const unsigned n : {100'000, 3'000'000, 100'000'000}) {
    tune(gpu, saxpy, "example.saxpy", n);
    tune(gpu, iterate_cosine, "example.iterate_cosine", n);
    tune(gpu, largest_size, "example.largest_size", n);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
