#include <cstdint>

#include "cuda/gather_scatter/slices.cuh"

namespace warpnest::kernels {
namespace {

/// Any stage, on fields of any strides. A thread takes a group, a masked point or a slot.
template <class T>
__global__ void __maxnreg__(gather_registers) gather_plain(const __grid_constant__ gather_args<T> args) {
  wait_for_previous_kernel();
  for (index_t item = global_thread(); item < args.items(); item += grid_threads()) args.do_item(item);
}

/// The order of a sum is fixed, so the tolerance is 0.
struct exact_result {
  const gather_expectation& to;

  template <class T>
  WARPNEST_HD void operator()(int output, index_t offset, T value) const {
    to.of[output].set(offset, static_cast<double>(value), 0);
  }
};

template <class T>
__global__ void expect_unchanged(const __grid_constant__ gather_args<T> args,
                                 const __grid_constant__ gather_expectation to) {
  for (index_t point = global_thread(); point < to.points; point += grid_threads()) {
    const index_t offset = args.places.offset(point);
    for (int field = 0; field < args.fields; ++field) exact_result{to}(field, offset, args.u[field][offset]);
  }
}

template <class T>
__global__ void expect_gathered(const __grid_constant__ gather_args<T> args,
                                const __grid_constant__ gather_expectation to) {
  for (index_t item = global_thread(); item < args.items(); item += grid_threads())
    args.do_item(item, exact_result{to});
}

}  // namespace

template <class T>
instance gather_instances<T>::plain() {
  return instance_of(gather_plain<T>, gather_registers);
}

template <class T>
instance gather_instances<T>::slices(gather_op op) {
  void (*const kernel)(gather_args<T>) = op == gather_op::sum   ? gather_slices<T, gather_op::sum>
                                         : op == gather_op::min ? gather_slices<T, gather_op::min>
                                                                : gather_slices<T, gather_op::max>;
  return instance_of(kernel, gather_registers, slice_entries * sizeof(T));
}

template <class T>
instance gather_instances<T>::expected_unchanged() {
  return instance_of(expect_unchanged<T>);
}

template <class T>
instance gather_instances<T>::expected() {
  return instance_of(expect_gathered<T>);
}

template struct gather_instances<float>;
template struct gather_instances<double>;
template struct gather_instances<std::int32_t>;
template struct gather_instances<std::int64_t>;

}  // namespace warpnest::kernels
