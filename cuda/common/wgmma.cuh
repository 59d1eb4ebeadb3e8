/// Hopper's asynchronous tensor core instruction, `wgmma`, which needs sm_90a. A warpgroup, which is four adjacent
/// warps, multiplies 64 rows of `a` by `N` columns of `b`, over 32 bytes of k. The products are exact. The tensor cores
/// add them in FP32, and truncate their sums instead of rounding them.
///
/// Each warp has 16 rows. Its lane `4 g + t` holds rows g and g + 8:
///
///   sum[4 j + 2 h + i]   row g + 8 h, column 8 j + 2 t + i
///   a[2 j + h]           row g + 8 h, bytes 16 j + 4 t to 16 j + 4 t + 3 of k
#pragma once

#include "cuda/common/numbers.hpp"
#include "cuda/common/swizzle.cuh"

namespace warpnest::kernels {

inline constexpr int warpgroup_threads = 4 * warp_lanes;

template <class T>
inline constexpr bool is_float16 = false;
template <>
inline constexpr bool is_float16<float16> = true;

/// A thread's sums. With fewer than 128 columns, the last ones are unused and take no registers.
using wgmma_sums = float[64];

/// The number of the thread's warpgroup. The shuffle tells the compiler that it is the same in all lanes.
__device__ inline int my_warpgroup() { return __shfl_sync(~0U, static_cast<int>(threadIdx.x) / warpgroup_threads, 0); }

/// A warpgroup gives registers to the others of its block, or waits until it can take them.
template <int Registers>
__device__ void lower_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ void raise_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/// Makes the thread's ordinary stores to shared memory visible to a `wgmma` that follows a barrier.
__device__ inline void publish_to_wgmma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Stops the compiler from moving work on these registers past this point, into the time when `wgmma` uses them.
template <int Count>
__device__ void pin(float (&registers)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+f"(registers[i])::"memory");
}
template <int Count>
__device__ void pin(unsigned (&registers)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) asm volatile("" : "+r"(registers[i])::"memory");
}
template <class Row, int Count>
__device__ void pin(Row (&rows)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) pin(rows[i]);
}

/// Runs `start`, which starts products into `sums`, and waits for them. Another warpgroup can use the tensor cores
/// while this one works between two such calls.
template <class Sums, class Start>
__device__ void run_products(Sums& sums, const Start& start) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  start();
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

/// Makes warpgroups 0 and 1 start their products in turn (ping-pong scheduling). Left alone they fall into step, and
/// the tensor cores then idle while both prepare their operands. It uses named barriers 1 and 2.
class tensor_turns {
 public:
  /// Both warpgroups must take the same number of turns.
  __device__ explicit tensor_turns(int warpgroup) : mine_(warpgroup) {
    if (mine_ == 1) pass();
  }
  __device__ ~tensor_turns() {
    if (mine_ == 0) wait();
  }

  __device__ void wait() const { asm volatile("bar.sync %0, 256;" ::"r"(1 + mine_) : "memory"); }
  __device__ void pass() const { asm volatile("bar.arrive %0, 256;" ::"r"(2 - mine_) : "memory"); }

 private:
  int mine_;
};

// PTX lists every register of the sums. They are operands 0 to 63, and `adds` is operand 64.
#define WARPNEST_4(i) "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3])
#define WARPNEST_16(i) WARPNEST_4(i), WARPNEST_4(i + 4), WARPNEST_4(i + 8), WARPNEST_4(i + 12)
#define WARPNEST_N64                                                       \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define WARPNEST_N72 WARPNEST_N64 ", %32, %33, %34, %35"
#define WARPNEST_N80 WARPNEST_N72 ", %36, %37, %38, %39"
#define WARPNEST_N88 WARPNEST_N80 ", %40, %41, %42, %43"
#define WARPNEST_N96 WARPNEST_N88 ", %44, %45, %46, %47"
#define WARPNEST_N104 WARPNEST_N96 ", %48, %49, %50, %51"
#define WARPNEST_N112 WARPNEST_N104 ", %52, %53, %54, %55"
#define WARPNEST_N120 WARPNEST_N112 ", %56, %57, %58, %59"
#define WARPNEST_N128 WARPNEST_N120 ", %60, %61, %62, %63"
#define WARPNEST_IF_N(n, types, operands, ...)                                                                        \
  if constexpr (N == n)                                                                                               \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %64, 0; wgmma.mma_async.sync.aligned.m64n" #n types " {" WARPNEST_N##n \
               "}, " operands "; }"                                                                                   \
               : WARPNEST_16(0), WARPNEST_16(16), WARPNEST_16(32), WARPNEST_16(48)                                    \
               : "r"(adds ? 1 : 0), __VA_ARGS__)
#define WARPNEST_WGMMA(...)                         \
  static_assert(N >= 64 && N <= 128 && N % 8 == 0); \
  WARPNEST_IF_N(64, __VA_ARGS__);                   \
  WARPNEST_IF_N(72, __VA_ARGS__);                   \
  WARPNEST_IF_N(80, __VA_ARGS__);                   \
  WARPNEST_IF_N(88, __VA_ARGS__);                   \
  WARPNEST_IF_N(96, __VA_ARGS__);                   \
  WARPNEST_IF_N(104, __VA_ARGS__);                  \
  WARPNEST_IF_N(112, __VA_ARGS__);                  \
  WARPNEST_IF_N(120, __VA_ARGS__);                  \
  WARPNEST_IF_N(128, __VA_ARGS__)
#define WARPNEST_A_B "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b.bits)

/// Starts `sum = a b`, or `sum += a b` if it `adds`, with `a` in registers. A `T` of `float` means TF32, whose `b` must
/// run along k.
template <class T, int N, bool AlongK = true>
__device__ void wgmma(wgmma_sums& sum, const unsigned (&a)[4], matrix_descriptor b, bool adds) {
  if constexpr (!is_narrow<T>) {
    static_assert(AlongK);
    WARPNEST_WGMMA("k8.f32.tf32.tf32", "{%65, %66, %67, %68}, %69, p, 1, 1", WARPNEST_A_B);
  } else if constexpr (is_float16<T>) {
    WARPNEST_WGMMA("k16.f32.f16.f16", "{%65, %66, %67, %68}, %69, p, 1, 1, %70", WARPNEST_A_B, "n"(AlongK ? 0 : 1));
  } else {
    WARPNEST_WGMMA("k16.f32.bf16.bf16", "{%65, %66, %67, %68}, %69, p, 1, 1, %70", WARPNEST_A_B, "n"(AlongK ? 0 : 1));
  }
}

/// The same in FP16 with both operands in shared memory, along k.
template <int N>
__device__ void wgmma(wgmma_sums& sum, matrix_descriptor a, matrix_descriptor b, bool adds) {
  WARPNEST_WGMMA("k16.f32.f16.f16", "%65, %66, p, 1, 1, 0, 0", "l"(a.bits), "l"(b.bits));
}

}  // namespace warpnest::kernels
