#include "tuning/ceilings.hpp"

#include <bit>

#include "cuda/common/access.cuh"
#include "cuda/common/mma.cuh"
#include "host/plan/context_state.hpp"
#include "tuning/check_kernels.hpp"
#include "tuning/timer.hpp"
#include "warpnest/buffer.hpp"

namespace warpnest::tuning {
namespace {

constexpr int threads = 256;
constexpr int loads_per_thread = 4;
constexpr int chains = 16;
constexpr int chain_length = 4096;

__global__ void empty() {}

__global__ void copy(const float4* from, float4* to) { to[kernels::global_thread()] = from[kernels::global_thread()]; }

// The kernels below store only a sum that never occurs, which keeps the compiler from dropping their work.
__global__ void read(const float4* from, float* never) {
  const float4* mine = from + static_cast<index_t>(blockIdx.x) * threads * loads_per_thread + threadIdx.x;
  float sum = 0;
  for (index_t i = 0; i < loads_per_thread; ++i) {
    const float4 value = mine[i * threads];
    sum += value.x + value.y + value.z + value.w;
  }
  if (sum == 1e30F) *never = sum;
}

template <class T>
__global__ void multiply_add(T factor, T term, float* never) {
  T value[chains];
  for (int i = 0; i < chains; ++i) value[i] = static_cast<T>(threadIdx.x + i);
#pragma unroll 32
  for (int step = 0; step < chain_length; ++step) {
    for (T& each : value) each = fma(each, factor, term);
  }
  T sum = 0;
  for (const T each : value) sum += each;
  if (sum == static_cast<T>(1e30)) *never = 0;
}

template <class T>
__global__ void multiply_matrices([[maybe_unused]] T factor, [[maybe_unused]] float* never) {
#if __CUDA_ARCH__ >= 800
  kernels::accumulator<T> value[chains][2] = {};
  const T a = factor * threadIdx.x;
#pragma unroll 4
  for (int step = 0; step < chain_length; ++step) {
    for (int i = 0; i < chains; i += 2) {
      if constexpr (std::is_same_v<T, double>) {
        kernels::mma_16x8x4(value[i], value[i + 1], a, factor, a);
      } else if constexpr (kernels::is_narrow<T>) {
        const T terms[3] = {a, factor, a};
        kernels::mma_16x8x8(value[i], value[i + 1], terms, terms + 1, terms);
      } else {
        kernels::mma_16x8x8(value[i], value[i + 1], {a, factor}, {factor, a}, {a, a});
      }
    }
  }
  double sum = 0;
  for (const auto& each : value) sum += each[0] + each[1];
  if (sum == 1e30) *never = 0;
#endif
}

bool has_matrix_code() {
  cudaFuncAttributes compiled{};
  core::check(cudaFuncGetAttributes(&compiled, multiply_matrices<double>), "loading a kernel");
  return compiled.ptxVersion >= 80;
}

}  // namespace

ceilings measure_ceilings(const context& gpu) {
  const auto owner = core::make_stream();
  cudaStream_t stream = owner.get();
  const auto time = [stream](const auto& enqueue) { return time_microseconds(stream, enqueue, 11); };

  // Two arrays of 512 MiB, or of a quarter of the free memory each.
  std::size_t free_bytes = 0, all_bytes = 0;
  core::check(cudaMemGetInfo(&free_bytes, &all_bytes), "asking for the size of the GPU's memory");
  const std::size_t count = std::bit_floor(std::min(std::size_t{512} << 20U, free_bytes / 4)) / sizeof(float4);
  const auto bytes = static_cast<double>(count * sizeof(float4));
  buffer<float4> data(gpu, 2 * count);
  buffer<float> never(gpu, 1);
  float4* const from = data.data();
  float4* const to = from + count;
  fill_random(from, dtype::f32, 8 * count, 0, stream);

  ceilings most;
  const double by_runtime = time([&] { cudaMemcpyAsync(to, from, count * sizeof(float4), cudaMemcpyDefault, stream); });
  const double by_kernel = time([&] { copy<<<count / threads, threads, 0, stream>>>(from, to); });
  most.copy_gb_per_s = 2 * bytes / std::min(by_runtime, by_kernel) / 1e3;
  most.read_gb_per_s =
      2 * bytes /
      time([&] { read<<<2 * count / threads / loads_per_thread, threads, 0, stream>>>(from, never.data()); }) / 1e3;

  const int grid = 8 * gpu.state().runtime->device.sm_count;
  const double flops = 2.0 * grid * threads * chains * chain_length;
  most.fp32_tflops = flops / time([&] { multiply_add<<<grid, threads, 0, stream>>>(0.5F, 0.3F, never.data()); }) / 1e6;
  most.fp64_tflops = flops / time([&] { multiply_add<<<grid, threads, 0, stream>>>(0.5, 0.3, never.data()); }) / 1e6;
  if (has_matrix_code()) {
    constexpr double terms_per_lane = 8.0 * 8 * 4 / kernels::warp_lanes;
    most.fp64_matrix_tflops = terms_per_lane * flops /
                              time([&] { multiply_matrices<<<grid, threads, 0, stream>>>(0.3, never.data()); }) / 1e6;
    most.tf32_tflops = 2 * terms_per_lane * flops /
                       time([&] { multiply_matrices<<<grid, threads, 0, stream>>>(0.3F, never.data()); }) / 1e6;
    const kernels::float16 small = 0.3F;
    most.f16_tflops = 2 * terms_per_lane * flops /
                      time([&] { multiply_matrices<<<grid, threads, 0, stream>>>(small, never.data()); }) / 1e6;
  }
  // Only wgmma reaches the full rate of Hopper's tensor cores, and a precompiled kernel cannot use it.
  if (const core::device_info& device = gpu.state().runtime->device; device.has_wgmma()) {
    most.tf32_tflops = most.fp32_tflops * device.lanes(core::arithmetic_unit::tf32_tensor) / device.fp32_lanes_per_sm;
    most.f16_tflops = 2 * most.tf32_tflops;
  }
  most.empty_kernel_microseconds = time([&] { empty<<<1, 1, 0, stream>>>(); });
  core::check(cudaGetLastError(), "measuring the GPU's ceilings");
  return most;
}

}  // namespace warpnest::tuning
