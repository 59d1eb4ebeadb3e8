#include "cuda/field/image_sum.hpp"

namespace warpnest::kernels {

/// Makes entries of the demagnetising tables, without the terms of cells that nearly touch. Those need more digits than
/// a double has, and come from the host as one of the sum's parts. A thread takes an entry, or where it has many images
/// a warp does, in a grid-stride loop. Bound by FP64 arithmetic.
template <class T>
__global__ void __launch_bounds__(demag_threads) field_demag(const __grid_constant__ demag_args<T> args) {
  const auto tensor_at = [&](const image& x, const image& y, const image& z) {
    if (x.is_close(args.longest) && y.is_close(args.longest) && z.is_close(args.longest)) return symmetric_tensor{};
    return dipole_tensor({{x.distance, y.distance, z.distance}, {x.side, y.side, z.side}}, *args.rules);
  };
  const int lane = static_cast<int>(threadIdx.x) % args.lanes;
  for (index_t number = args.begin + global_thread() / args.lanes; number < args.end;
       number += grid_threads() / args.lanes) {
    symmetric_tensor total = args.sum.terms_of(number, lane, args.lanes, tensor_at);
    for (int distance = args.lanes / 2; distance > 0; distance /= 2) {
      for (double& each : total.of) each += __shfl_xor_sync(~0U, each, distance);
    }
    if (lane == 0) args.sum.store(number, total, args.out);
  }
}

template <class T>
instance demag_instance() {
  return instance_of(field_demag<T>);
}

template instance demag_instance<float>();
template instance demag_instance<double>();

}  // namespace warpnest::kernels
