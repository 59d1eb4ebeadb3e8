/// Vectorised loads and stores, `cp.async` and L2 prefetches.
#pragma once

#include "cuda/common/numbers.hpp"

namespace warpnest::kernels {

/// Adjacent elements that one vectorised load or store moves, like `float4`. A pack of over 16 bytes takes several.
template <class T, int Width>
struct alignas(lesser<int>(sizeof(T) * Width, widest_access)) pack {
  T item[Width];
};

/// The built-in type of this size. A pack of 16-bit numbers moves as that, or the compiler would split its access.
template <int Bytes>
using raw_bits = either<Bytes == 2, unsigned short, either<Bytes == 4, unsigned, either<Bytes == 8, uint2, uint4>>>;

template <class To, class From>
__device__ To with_same_bits(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(static_cast<void*>(&result), &value, sizeof result);
  return result;
}

template <int Width, class T>
__device__ pack<T, Width> load_pack(const T* address) {
  if constexpr (is_narrow<T>) {
    const auto bits = *reinterpret_cast<const raw_bits<Width * sizeof(T)>*>(address);
    return with_same_bits<pack<T, Width>>(bits);
  } else {
    return *reinterpret_cast<const pack<T, Width>*>(address);
  }
}

template <int Width, class T>
__device__ void store_pack(T* address, const pack<T, Width>& value) {
  if constexpr (is_narrow<T>) {
    using bits = raw_bits<Width * sizeof(T)>;
    *reinterpret_cast<bits*>(address) = with_same_bits<bits>(value);
  } else {
    *reinterpret_cast<pack<T, Width>*>(address) = value;
  }
}

template <class T>
__device__ bool is_aligned(const T* address, int width) {
  return (reinterpret_cast<index_t>(address) & (width * sizeof(T) - 1)) == 0;
}

template <int Width, class T>
__device__ int elements_to_next_pack(const T* address) {
  const auto element = reinterpret_cast<unsigned long long>(address) / sizeof(T);
  return static_cast<int>((Width - element % Width) % Width);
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

/// Copies from global to shared memory through registers, and writes zeros if not `present`. The read-only path tells
/// the compiler that stores cannot change the source, so it keeps many loads in flight.
template <int Width, class T>
__device__ void copy_now(T* shared, const T* global, bool present) {
  using unit = either<is_narrow<T> || is_complex<T>, raw_bits<Width * sizeof(T)>, T>;
  constexpr int units = Width * sizeof(T) / sizeof(unit);
  pack<unit, units> value{};
  if (present) {
    for (int i = 0; i < units; ++i) value.item[i] = __ldg(reinterpret_cast<const unit*>(global) + i);
  }
  store_pack(reinterpret_cast<unit*>(shared), value);
}

/// What a copy tells the caches.
enum copy_hint : int {
  no_hint,
  read_ahead,  ///< Prefetch the surrounding 256 bytes into the L2 cache, for short runs that later copies continue.
  /// Keep the data in the L1 cache, which 16-byte copies otherwise bypass. An L2 slice serves one request at a time, so
  /// a few lines that every block reads can limit a whole kernel.
  reused
};

/// Starts a `cp.async` from global to shared memory, which writes zeros if not `present`. Before sm_80, and for 2
/// bytes, the copy is synchronous.
template <int Width, copy_hint Hint = no_hint, class T>
__device__ void copy_async(T* shared, const T* global, bool present) {
#if __CUDA_ARCH__ >= 800
  constexpr int bytes = Width * sizeof(T);
  [[maybe_unused]] const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  [[maybe_unused]] const int read = present ? bytes : 0;
  if constexpr (bytes < 4) {
    copy_now<Width>(shared, global, present);
  } else if constexpr (Hint == read_ahead && bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(target), "l"(global), "r"(read)
                 : "memory");
  } else if constexpr (Hint == read_ahead) {
    asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2, %3;" ::"r"(target), "l"(global), "n"(bytes),
                 "r"(read)
                 : "memory");
  } else if constexpr (Hint == no_hint && bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(global), "r"(read) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(global), "n"(bytes), "r"(read)
                 : "memory");
  }
#else
  copy_now<Width>(shared, global, present);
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

/// Prefetches the sector of one element into the L2 cache.
__device__ inline void prefetch_element(const void* global) { asm volatile("prefetch.global.L2 [%0];" ::"l"(global)); }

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
