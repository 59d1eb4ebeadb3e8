/// Definitions shared by g++, nvcc and NVRTC. NVRTC has no standard headers, so nothing that it compiles may include
/// one.
#pragma once

#ifdef __CUDACC__
#define WARPNEST_HD __host__ __device__
#else
#define WARPNEST_HD
#endif

namespace warpnest::kernels {

using index_t = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
static_assert(sizeof(index_t) == 8);

inline constexpr int warp_lanes = 32;
inline constexpr int widest_access = 16;  ///< In bytes.
inline constexpr int line_bytes = 128;    ///< A cache line, and the width of the 32 banks of shared memory.

template <class Integer>
WARPNEST_HD constexpr Integer ceil_div(Integer x, Integer y) {
  return x / y + (x % y != 0 ? 1 : 0);
}

template <class Integer>
WARPNEST_HD constexpr Integer round_up(Integer x, Integer y) {
  return ceil_div(x, y) * y;
}

template <class Number>
WARPNEST_HD constexpr Number lesser(Number x, Number y) {
  return y < x ? y : x;
}

template <class Number>
WARPNEST_HD constexpr Number greater(Number x, Number y) {
  return x < y ? y : x;
}

/// Wraps a struct of ints in a type, since nvcc does not accept a struct value as a kernel's template argument.
template <class Struct, int... Members>
struct constant {
  static constexpr Struct value{Members...};
};

/// A precompiled kernel. Its resource limits let a launch be planned from a GPU's description, without the GPU.
struct instance {
  const void* function;
  int registers;  ///< At most.
  int static_shared_bytes;
};

template <class Kernel>
instance instance_of(Kernel* kernel, int registers = 0, unsigned static_shared_bytes = 0) {
  return {reinterpret_cast<const void*>(kernel), registers, static_cast<int>(static_shared_bytes)};
}

#ifdef __CUDACC__
__device__ inline index_t global_thread() { return static_cast<index_t>(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline index_t grid_threads() { return static_cast<index_t>(gridDim.x) * blockDim.x; }
#endif

}  // namespace warpnest::kernels
