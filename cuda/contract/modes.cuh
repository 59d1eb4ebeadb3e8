#pragma once

#include "cuda/common/policies.cuh"
#include "cuda/common/unrolled.cuh"
#include "cuda/common/vector_loop.cuh"
#include "cuda/contract/modes_shape.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {

/// A thread's pencils: some of the lines along one axis of a tensor with these extents.
template <int Threads, per_mode Extent, int Axis>
struct my_pencils {
  static constexpr unsigned all = Extent.pencils(Axis), inner = Extent.of[per_mode::inner(Axis)];
  static constexpr int count = ceil_div<int>(all, Threads), length = Extent.of[Axis];

  static __device__ bool has(int number) {
    return (number + 1) * Threads <= static_cast<int>(all) || number * Threads + threadIdx.x < all;
  }

  template <per_mode Stride, class T>
  static __device__ T& at(T* first, int number, int along) {
    constexpr int by_inner = Stride.of[per_mode::inner(Axis)], by_outer = Stride.of[per_mode::outer(Axis)];
    constexpr int stride = Stride.of[Axis];
    const unsigned pencil = number * Threads + threadIdx.x;
    const int start = by_outer == static_cast<int>(inner) * by_inner
                          ? static_cast<int>(pencil) * by_inner
                          : static_cast<int>(pencil % inner) * by_inner + static_cast<int>(pencil / inner) * by_outer;
    return (first + start)[along * stride];
  }

  /// Calls `action(number, along)` with each of their first `Length` points.
  template <int Length = length, class Action>
  static __device__ void for_each(const Action& action) {
#pragma unroll
    for (int number = 0; number < count; ++number) {
      if (!has(number)) continue;
#pragma unroll
      for (int along = 0; along < Length; ++along) action(number, along);
    }
  }
};

template <class T, class Shape>
class mode_block {
 public:
  __device__ explicit mode_block(const contract_modes_args<T>& args) : args_(args), epilogue_(args) {}

  __device__ void run() const {
    if (!epilogue_.reads_inputs()) {
      using mine = my_pencils<threads, Shape::value.step[steps - 1].extent, 2>;
      return mine::for_each([&](int number, int along) { epilogue_.store(output<mine>(number, along), T{}); });
    }
    using mine = my_pencils<threads, Shape::value.extent, 2>;
    mine::for_each([&](int number, int along) {
      copy_async<1>(&held<mine>(number, along),
                    &mine::template at<Shape::value.in_stride>(array(Shape::value.input), number, along), true);
    });
    for_each_constant<0, steps>([&]<int Step> { fetch<Shape::value.step[Step]>(); });
    commit_copies();
    wait_for_copies<0>();
    for_each_constant<0, steps>([&]<int Step> {
      __syncthreads();
      multiply<Shape::value.step[Step], Step + 1 == steps>();
    });
  }

 private:
  static constexpr int threads = Shape::value.threads, steps = Shape::value.steps;

  [[nodiscard]] __device__ T* array(int number) const {
    return anchored(args_.data[number] + blockIdx.x * args_.batch_stride[number]);
  }
  template <class Pencils>
  static __device__ T& held(int number, int along) {
    return Pencils::template at<Shape::value.pitch>(dynamic_shared<T>(), number, along);
  }
  template <class Pencils>
  [[nodiscard]] __device__ T* output(int number, int along) const {
    return &Pencils::template at<Shape::value.out_stride>(array(0), number, along);
  }

  /// Starts a step's matrix on its way to shared memory, and its scale to the L2 cache.
  template <mode_step Step>
  __device__ void fetch() const {
    constexpr per_mode extent{Step.terms, Step.extent.of[Step.axis], 1}, stride{Step.term_stride, Step.row_stride};
    constexpr per_mode pitch{1, Step.row_pitch};
    using entries = my_pencils<threads, extent, 2>;
    entries::for_each([&](int number, int /*along*/) {
      copy_async<1>(&entries::template at<pitch>(dynamic_shared<T>() + Step.matrix_at, number, 0),
                    &entries::template at<stride>(array(Step.matrix), number, 0), true);
    });
    if constexpr (Step.scale != 0) {
      using mine = my_pencils<threads, Step.extent, 2>;
      mine::for_each([&](int number, int along) {
        prefetch_element(&mine::template at<Step.scale_stride>(array(Step.scale), number, along));
      });
    }
  }

  /// A thread takes its pencils into registers, so their results may replace them with no barrier.
  template <mode_step Step, bool IsLast>
  __device__ void multiply() const {
    using mine = my_pencils<threads, Step.extent, Step.axis>;
    T x[mine::count][Step.terms] = {};
    mine::template for_each<Step.terms>([&](int number, int along) { x[number][along] = held<mine>(number, along); });
    constexpr int unrolled = greater(2, 512 / (mine::count * Step.terms));
#pragma unroll unrolled
    for (int row = 0; row < mine::length; ++row) {
      T sum[mine::count] = {};
      for_each_in_line<Step.terms, Step.row_pitch>(dynamic_shared<T>() + Step.matrix_at + row * Step.row_pitch,
                                                   [&](int term, T entry) {
#pragma unroll
                                                     for (int number = 0; number < mine::count; ++number)
                                                       sum[number] = fma(entry, x[number][term], sum[number]);
                                                   });
      mine::template for_each<1>([&](int number, int /*along*/) {
        if constexpr (Step.scale != 0)
          sum[number] *= __ldg(&mine::template at<Step.scale_stride>(array(Step.scale), number, row));
        if constexpr (IsLast) {
          epilogue_.store(output<mine>(number, row), sum[number]);
        } else {
          held<mine>(number, row) = sum[number];
        }
      });
    }
  }

  const contract_modes_args<T>& args_;
  scaled_store<T> epilogue_;
};

/// A chain of mode products on a batch of small tensors, as in fast diagonalisation. A block takes one tensor, and
/// transforms it in place in shared memory. In each step a thread holds a few whole pencils, which share each broadcast
/// read of the matrix:
///
///   pencil   0    1    ...  T - 1   T    T + 1  ...
///   thread   t0   t1        tT-1    t0   t1
///
/// Bound by memory bandwidth, or for long chains by shared memory bandwidth.
template <class T, class Shape>
__global__ void __launch_bounds__(Shape::value.threads, Shape::value.min_blocks)
    contract_modes(const __grid_constant__ contract_modes_args<T> args) {
  wait_for_previous_kernel();
  mode_block<T, Shape>(args).run();
}

}  // namespace warpnest::kernels
