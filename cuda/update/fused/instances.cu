#include "cuda/common/exact_sum.cuh"
#include "cuda/update/fused/fused.cuh"
#include "warpnest/detail/reduce_kernel.cuh"

namespace warpnest::kernels {
namespace {

/// What an update gives for scalars of 1 and arrays that are all apart.
template <class T>
__global__ void __launch_bounds__(fused_threads)
    fused_expected(const __grid_constant__ fused_args<T> args, const __grid_constant__ fused_places places,
                   const __grid_constant__ fused_expectation to) {
  exact_sum dot;
  double dot_magnitude = 0;
  for (index_t i = threadIdx.x; i < args.count; i += fused_threads) {
    const auto read = [&](int array) -> double {
      return args.source[array] == from_memory ? args.array[array][places.offset(i, array)] : 1;
    };
    exact_sum y;
    for (int s = 0; s < args.steps; ++s) {
      y = {};
      y.add(read(factor_array(s)), read(x_array(s)));
      y.add(read(y_array(s)), 1);
      to.of[s].set(places.offset(i, y_array(s)), y.value(), 2 * to.epsilon * y.magnitude);
    }
    const bool squares = args.source[partner_array] != from_memory;
    dot.add(read(weight_array) * (squares ? y.value() : read(partner_array)), y.value());
    dot_magnitude += fabs(read(weight_array) * (squares ? y.magnitude : read(partner_array))) * y.magnitude;
  }
  if (to.of[args.steps].value == nullptr) return;

  __shared__ double parts[fused_threads][2];
  parts[threadIdx.x][0] = dot.value();
  parts[threadIdx.x][1] = dot_magnitude;
  __syncthreads();
  if (threadIdx.x != 0) return;
  exact_sum total, magnitude;
  for (const auto& part : parts) {
    total.add(part[0], 1);
    magnitude.add(part[1], 1);
  }
  to.of[args.steps].set(0, total.value(), 8 * to.epsilon * magnitude.value());
}

}  // namespace

template <class T>
instance fused_instances<T>::wide(int steps) {
  void (*const kernels[fused_steps])(fused_args<T>) = {fused_wide<T, 1>, fused_wide<T, 2>, fused_wide<T, 3>,
                                                       fused_wide<T, 4>};
  return instance_of(kernels[steps - 1], fused_registers(steps), reduce_shared_bytes<T>);
}

template <class T>
instance fused_instances<T>::plain() {
  return instance_of(fused_plain<T>, fused_registers(fused_steps), reduce_shared_bytes<T>);
}

template <class T>
reduce_kernel fused_instances<T>::finish() {
  return instantiate_finish<sum_reducer<T>>();
}

template <class T>
instance fused_instances<T>::expected() {
  return instance_of(fused_expected<T>);
}

template struct fused_instances<float>;
template struct fused_instances<double>;

}  // namespace warpnest::kernels
