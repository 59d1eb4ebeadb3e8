#include "host/ops/reduce/subscripts.hpp"

#include "cuda/reduce/subscripts.hpp"
#include "host/model/launch.hpp"

namespace warpnest::ops::reduce {

void make_subscripts(const core::runtime& rt, const view<index_t>& places, const layout& whole, cudaStream_t stream) {
  static_assert(kernels::subscript_args::most_axes == max_rank);
  const layout& shape = places.layout();
  kernels::subscript_args args{.places = places.data(),
                               .count = whole.rank() > 0 ? 1 : shape.size(),
                               .rank = shape.rank(),
                               .source_rank = whole.rank()};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    args.extents[axis] = shape.extent(axis);
    args.strides[axis] = shape.stride(axis);
  }
  for (int axis = 0; axis < whole.rank(); ++axis) args.source_extents[axis] = whole.extent(whole.rank() - 1 - axis);
  if (rt.kind == context_kind::reference || args.count == 0) {
    for (index_t number = 0; number < args.count; ++number) args.convert(number);
    return;
  }
  const core::device_scope current(rt.cuda);
  core::launch_over(kernels::subscript_kernel(), args.count, 256)(args, stream);
}

}  // namespace warpnest::ops::reduce
