/// Runs the caller's own body once for each index. This header needs nvcc, and `--extended-lambda` for lambdas.
#pragma once

#include "warpnest/transform_reduce.cuh"

namespace warpnest {

/// For the `for_each` that does not reduce.
struct for_each_options {
  std::string name{};  ///< The key for `tuning::tune` and the tuning tables.
  std::string pin{};   ///< A schedule, as for `nest`.
  stream_ref stream = nullptr;
};

namespace kernels {

/// With `body_runner`, it makes a nest whose only work is to store each result, which one thread does once.
struct no_terms {
  WARPNEST_HD int operator()(index_t /*index*/) const { return 0; }
};

template <class Body>
struct body_runner : custom_reducer<int, cuda::std::plus<>> {
  Body body;

#pragma nv_exec_check_disable
  __host__ __device__ void store(void* /*out*/, index_t index, int /*total*/) const { body(index); }
};

}  // namespace kernels

/// Enqueues `body(i)` exactly once for each `i` below `count`, in no set order. It may write to memory that no other
/// index reads or writes.
template <class Body>
void for_each(const context& ctx, index_t count, Body body, const for_each_options& options = {}) {
  using source = kernels::transform_source<int, kernels::no_terms>;
  using reducer = kernels::body_runner<Body>;
  if (count < 0)
    throw error(errc::invalid_argument, "for_each: the count is " + std::to_string(count) + ", but cannot be negative");
  if (count == 0) return;
  static const kernels::custom_reduction code{kernels::instantiate_reduce<source, reducer, 128, 1, 0, 1, 1>(),
                                              {},
                                              kernels::instantiate_finish<reducer>(),
                                              sizeof(int),
                                              0};
  const source terms{};
  const reducer runner{{0, {}}, body};
  detail::reduce_custom(ctx, code, detail::objects_of<detail::is_device_only<Body>>(terms, runner), {count, 1, true},
                        nullptr, {options.stream, options.name, options.pin});
}

/// The same, and in that pass reduces the values that the body returns into `*out`, as `transform_reduce` does.
template <class T, class Body, class Combine>
void for_each(const context& ctx, index_t count, Body body, Combine combine,
              const typename detail::same<T>::type& identity, T* out, const transform_reduce_options& options = {}) {
  transform_reduce(ctx, count, body, combine, identity, out, options);
}

}  // namespace warpnest
