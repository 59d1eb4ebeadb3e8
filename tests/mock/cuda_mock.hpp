/// A stand-in for the CUDA runtime with two GPUs that run nothing. A program that links it never reaches a real one.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <string>
#include <vector>

namespace test::mock {

struct gpu_state {
  bool has_context = false;
  unsigned long long context_id = 0;
};

struct launch {
  int device;
  bool has_early_start, has_clusters;
};

struct machine {
  std::array<gpu_state, 2> gpus{};
  std::string name = "Mock";
  int architecture = 90;
  int clock_khz = 2000000;  ///< Of the SMs and of the memory.
  bool has_pools = true, fits_clusters = true;
  int kernels_compiled_for = 90;  ///< The architecture of every kernel's PTX.
  bool reaches_pageable_memory = false;
  std::vector<launch> launches;
  std::string last_loaded;  ///< A kernel's code, up to its first NUL.
  int vendor_calls = 0, allocations = 0, event_waits = 0;
  int stale_uses = 0;  ///< Of memory, kernels and cuBLAS handles whose context has gone.
};

/// A stream of a green context that is too small for any cluster.
cudaStream_t small_partition_stream();

machine& state();
/// As a new process would find it.
void restart();
/// What `cudaDeviceReset` does.
void reset(int device);

}  // namespace test::mock
