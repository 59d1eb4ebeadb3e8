#pragma once

#include "cuda/common/access.cuh"
#include "cuda/update/fused/args.hpp"
#include "warpnest/detail/dependent_launch.cuh"
#include "warpnest/detail/reduce_merge.cuh"
#include "warpnest/detail/sums.hpp"

namespace warpnest::kernels {

/// One thread's part of an update of at most `Steps` steps.
template <class T, int Steps>
class fused_thread {
 public:
  __device__ fused_thread(const fused_args<T>& args, int steps) : args_(args), steps_(steps) {
#pragma unroll
    for (int s = 0; s < Steps; ++s) {
      alpha_[s] = args.alpha[s].get();
      beta_[s] = args.beta[s].get();
    }
  }

  /// Updates one pack, which is at `offset_in(array)` in each array.
  template <int Width, class Offset>
  __device__ void update(const Offset& offset_in) {
    using values = pack<T, Width>;
    const auto load = [&](int array, bool is_needed) {
      values loaded;
      for (T& each : loaded.item) each = 1;
      if (is_needed && args_.source[array] == from_memory)
        loaded = load_pack<Width>(args_.array[array] + offset_in(array));
      return loaded;
    };

    // All loads come before the stores, so that they overlap.
    values x[Steps], factor[Steps], y[Steps];
#pragma unroll
    for (int s = 0; s < Steps; ++s) {
      x[s] = load(x_array(s), alpha_[s] != 0);
      factor[s] = load(factor_array(s), alpha_[s] != 0);
      y[s] = load(y_array(s), beta_[s] != 0);
    }
    values weight = load(weight_array, true), partner = load(partner_array, true);

    // What a step writes reaches the later ones in registers.
    const auto forward = [&](values& to, int array, int step) {
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        const T written = y[step].item[i], loaded = to.item[i];
        to.item[i] = args_.source[array] == step ? written : loaded;
      }
    };
    values last{};
#pragma unroll
    for (int s = 0; s < Steps; ++s) {
      if (s >= steps_) break;
#pragma unroll
      for (int earlier = 0; earlier < s; ++earlier) {
        forward(x[s], x_array(s), earlier);
        forward(factor[s], factor_array(s), earlier);
        forward(y[s], y_array(s), earlier);
      }
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        const T scaled = alpha_[s] != 0 ? alpha_[s] * (factor[s].item[i] * x[s].item[i]) : 0;
        y[s].item[i] = beta_[s] != 0 ? fma(beta_[s], y[s].item[i], scaled) : scaled;
      }
      store_pack(args_.array[y_array(s)] + offset_in(y_array(s)), y[s]);
      forward(weight, weight_array, s);
      forward(partner, partner_array, s);
      last = y[s];
    }

    if (args_.partials == nullptr) return;
    T terms[Width];
#pragma unroll
    for (int i = 0; i < Width; ++i) terms[i] = weight.item[i] * partner.item[i] * last.item[i];
    sum_reducer<T>::add(dot_, terms);
  }

  /// Stores the block's part of the dot. All of the block must call it.
  __device__ void finish() const {
    if (args_.partials == nullptr) return;
    T total[1] = {sum_reducer<T>::settle(dot_)};
    merge_lanes(sum_reducer<T>{}, total, fused_threads, true);
    if (threadIdx.x == 0) args_.partials[blockIdx.x] = total[0];
  }

 private:
  const fused_args<T>& args_;
  int steps_;
  T alpha_[Steps], beta_[Steps];
  typename sum_reducer<T>::running dot_ = sum_reducer<T>::start();
};

/// The steps `y = alpha factor x + beta y` and a dot, on contiguous arrays. A thread takes 16 bytes of every array at a
/// time, in a grid-stride loop. An array that is read twice comes from the cache the second time. Bound by memory
/// bandwidth.
template <class T, int Steps>
__global__ void __maxnreg__(fused_registers(Steps)) fused_wide(const __grid_constant__ fused_args<T> args) {
  constexpr int width = widest_access / sizeof(T);
  wait_for_previous_kernel();
  fused_thread<T, Steps> mine(args, Steps);
  const index_t whole = args.count / width * width;
#pragma unroll 1
  for (index_t i = global_thread() * width; i < whole; i += grid_threads() * width)
    mine.template update<width>([i](int /*array*/) { return i; });
  if (const index_t i = whole + global_thread(); i < args.count)
    mine.template update<1>([i](int /*array*/) { return i; });
  mine.finish();
}

/// The same for any strides and alignment, an element at a time.
template <class T>
__global__ void __maxnreg__(fused_registers(fused_steps))
    fused_plain(const __grid_constant__ fused_args<T> args, const __grid_constant__ fused_places places) {
  wait_for_previous_kernel();
  fused_thread<T, fused_steps> mine(args, args.steps);
#pragma unroll 1
  for (index_t i = global_thread(); i < args.count; i += grid_threads())
    mine.template update<1>([&](int array) { return places.offset(i, array); });
  mine.finish();
}

}  // namespace warpnest::kernels
