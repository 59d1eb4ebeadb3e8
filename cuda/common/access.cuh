/// Vectorised loads and stores, `cp.async` and L2 prefetches.
#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// Adjacent elements that one vectorised load or store moves, like `float4`.
template <class T, int Width>
struct alignas(sizeof(T) * Width) pack {
  T item[Width];
};

template <int Width, class T>
__device__ pack<T, Width> load_pack(const T* address) {
  return *reinterpret_cast<const pack<T, Width>*>(address);
}

template <int Width, class T>
__device__ void store_pack(T* address, const pack<T, Width>& value) {
  *reinterpret_cast<pack<T, Width>*>(address) = value;
}

template <class T>
__device__ bool is_aligned(const T* address, int width) {
  return (reinterpret_cast<index_t>(address) & (width * sizeof(T) - 1)) == 0;
}

/// Returns the same global address, but hides from the compiler how it was computed. The compiler then keeps it in a
/// register and reaches its neighbours by immediate offsets, instead of recomputing each of their addresses.
template <class T>
__device__ T* anchored(T* global) {
  asm("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
  return global;
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(line_bytes) char dynamic_shared_bytes[];
  return reinterpret_cast<T*>(dynamic_shared_bytes);
}

/// Starts a `cp.async` from global to shared memory, which writes zeros if not `present`. Before sm_80 the copy is
/// synchronous. `ReadsAhead` prefetches the surrounding 256 bytes into the L2 cache, for short runs that later copies
/// continue.
template <int Width, bool ReadsAhead = false, class T>
__device__ void copy_async(T* shared, const T* global, bool present) {
#if __CUDA_ARCH__ >= 800
  constexpr int bytes = Width * sizeof(T);
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const int read = present ? bytes : 0;
  if constexpr (ReadsAhead && bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(target), "l"(global), "r"(read)
                 : "memory");
  } else if constexpr (ReadsAhead) {
    asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2, %3;" ::"r"(target), "l"(global), "n"(bytes),
                 "r"(read)
                 : "memory");
  } else if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(global), "r"(read) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(global), "n"(bytes), "r"(read)
                 : "memory");
  }
#else
  pack<T, Width> value{};
  if (present) {
    // The read-only path tells the compiler that stores cannot change these, so it keeps many loads in flight.
    for (int i = 0; i < Width; ++i) value.item[i] = __ldg(global + i);
  }
  store_pack(shared, value);
#endif
}

/// Prefetches the aligned 16-byte units inside a range into the L2 cache. It does nothing before sm_90.
template <class T>
__device__ void prefetch_range([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const index_t begin = (reinterpret_cast<index_t>(first) + widest_access - 1) & -widest_access;
  const auto bytes = static_cast<int>((reinterpret_cast<index_t>(first + count) & -widest_access) - begin);
  if (bytes > 0) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(bytes));
#endif
}

/// Commits this thread's `cp.async` copies since the last commit as one group.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `Pending` of this thread's `cp.async` groups are unfinished. Reading what other threads copied
/// also needs a `__syncthreads()`.
template <int Pending>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace warpnest::kernels
