/// Reductions with the caller's own term and operator. This header needs nvcc, and `--extended-lambda` for lambdas.
#pragma once

#include <iterator>
#include <string>

#include "warpnest/detail/lambda_forms.cuh"
#include "warpnest/reduce.hpp"

namespace warpnest {

/// For all forms of `transform_reduce`.
struct transform_reduce_options {
  std::string name{};  ///< The key for `tuning::tune` and the tuning tables.
  /// As in `reduce_problem`. Only for `cuda::std::plus` or `std::plus` on float or double.
  bool reproducible = false;
  std::string pin{};  ///< A schedule, such as "strided:blocks_per_sm=2". The launch model chooses what it leaves out.
  stream_ref stream = nullptr;
};

namespace kernels {

template <class T, class Transform>
struct transform_source {
  static constexpr bool opaque = true;
  template <int Width>
  using loaded = T;

  Transform transform;

#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ T term(const offsets& /*place*/, const offsets& at) const {
    return transform(at.of[0]);
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is only given elements of an array that outlives it.
  static __device__ const T& value(const T& one, int /*element*/) { return one; }
};

}  // namespace kernels

namespace detail {

template <class T, class Iterator, class Transform>
struct through_iterator {
  Iterator first;
  Transform transform;

#pragma nv_exec_check_disable
  __host__ __device__ T operator()(index_t i) const {
    return transform(static_cast<typename std::iterator_traits<Iterator>::value_type>(first[i]));
  }
};

template <bool DeviceOnly, class Source, class Reducer>
void run_custom(const context& ctx, index_t count, const Source& source, const Reducer& reducer, void* out,
                const transform_reduce_options& options) {
  using result = typename Reducer::result;
  constexpr bool small = sizeof(typename Reducer::partial) <= 8;
  static const kernels::custom_reduction code{
      kernels::instantiate_reduce<Source, Reducer, small ? 64 : 128, 1, 0, small ? 8 : 4, 1>(),
      {},
      kernels::instantiate_finish<Reducer>(),
      sizeof(typename Reducer::partial),
      sizeof(result)};
  reduce_custom(ctx, code, objects_of<DeviceOnly>(source, reducer), {1, count, false}, out,
                {options.stream, options.name, options.pin});
}

template <bool DeviceOnly, class T, class Transform, class Combine>
void transform_reduce(const context& ctx, index_t count, const Transform& transform, const Combine& combine,
                      const T& identity, T* out, const transform_reduce_options& options) {
  static_assert(is_term<T>, "a term must be a plain value of at most 128 bytes");
  const kernels::transform_source<T, Transform> source{transform};
  if constexpr (is_floating_sum<Combine, T>) {
    if (identity != 0) throw error(errc::invalid_argument, "transform_reduce: the identity of a sum must be 0");
    if (options.reproducible) {
      run_custom<DeviceOnly>(ctx, count, source, kernels::binned_reducer<T, false>{}, out, options);
    } else {
      run_custom<DeviceOnly>(ctx, count, source, kernels::sum_reducer<T>{}, out, options);
    }
  } else {
    if (options.reproducible) {
      throw error(errc::invalid_argument,
                  "transform_reduce: reproducible needs cuda::std::plus or std::plus, on float or double");
    }
    run_custom<DeviceOnly || is_device_only<Combine>>(
        ctx, count, source, kernels::custom_reducer<T, Combine>{identity, combine}, out, options);
  }
}

}  // namespace detail

/// Enqueues `*out = combine(transform(0), transform(1), ...)` over `count` indices, each of which is transformed once.
/// `combine` must be associative and commutative, and leave a value as it is when given `identity`.
template <class T, class Transform, class Combine>
void transform_reduce(const context& ctx, index_t count, Transform transform, Combine combine,
                      const typename detail::same<T>::type& identity, T* out,
                      const transform_reduce_options& options = {}) {
  detail::transform_reduce<detail::is_device_only<Transform>>(ctx, count, transform, combine, identity, out, options);
}

/// The same over the values of random-access iterators, such as Thrust's.
template <class T, class Iterator, class Transform, class Combine>
void transform_reduce(const context& ctx, Iterator first, Iterator last, Transform transform, Combine combine,
                      const typename detail::same<T>::type& identity, T* out,
                      const transform_reduce_options& options = {}) {
  detail::transform_reduce<detail::is_device_only<Transform>>(
      ctx, last - first, detail::through_iterator<T, Iterator, Transform>{first, transform}, combine, identity, out,
      options);
}

/// These two wait for the stream and return the result, in the type of `identity`.
template <class T, class Transform, class Combine>
T transform_reduce_and_wait(const context& ctx, index_t count, Transform transform, Combine combine, const T& identity,
                            const transform_reduce_options& options = {}) {
  T result = identity;
  detail::wait_for_result(ctx, options.stream, &result, sizeof result, [&](void* out) {
    transform_reduce(ctx, count, transform, combine, identity, static_cast<T*>(out), options);
  });
  return result;
}

template <class T, class Iterator, class Transform, class Combine,
          class = typename std::iterator_traits<Iterator>::value_type>
T transform_reduce_and_wait(const context& ctx, Iterator first, Iterator last, Transform transform, Combine combine,
                            const T& identity, const transform_reduce_options& options = {}) {
  T result = identity;
  detail::wait_for_result(ctx, options.stream, &result, sizeof result, [&](void* out) {
    transform_reduce(ctx, first, last, transform, combine, identity, static_cast<T*>(out), options);
  });
  return result;
}

}  // namespace warpnest
