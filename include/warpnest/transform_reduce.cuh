/// Reductions with the caller's own term and operator. This header needs nvcc, and `--extended-lambda` for lambdas.
#pragma once

#include <cuda/std/functional>
#include <functional>
#include <type_traits>

#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/detail/reduce_kernel.cuh"
#include "warpnest/detail/sums.hpp"
#include "warpnest/reduce.hpp"

namespace warpnest {

struct transform_reduce_options {
  /// As in `reduce_problem`. Only for `cuda::std::plus` or `std::plus` on float or double.
  bool reproducible = false;
  cudaStream_t stream = nullptr;
};

namespace kernels {

template <class T, class Transform>
struct transform_source {
  static constexpr bool opaque = true;
  template <int Width>
  using loaded = T;

  Transform transform;

#pragma nv_exec_check_disable
  template <int Width>
  [[nodiscard]] __host__ __device__ T load(const offsets& at) const {
    return transform(at.of[0]);
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is only given elements of an array that outlives it.
  static __device__ const T& value(const T& one, int /*element*/) { return one; }
};

template <class T, class Combine>
struct custom_reducer {
  using term = T;
  using running = T;
  using partial = T;
  using result = T;

  T identity;
  Combine combine;

  static __host__ __device__ T make(const T& value, index_t /*index*/) { return value; }
  [[nodiscard]] __host__ __device__ T neutral() const { return identity; }
  [[nodiscard]] __host__ __device__ T start() const { return identity; }
  template <int Count>
  __host__ __device__ void add(T& state, const T (&terms)[Count]) const {
    T batch = terms[0];
    for (int i = 1; i < Count; ++i) batch = merge(batch, terms[i]);
    absorb(state, batch);
  }
  __host__ __device__ void absorb(T& state, const T& more) const { state = merge(state, more); }
  static __host__ __device__ T settle(const T& state) { return state; }
#pragma nv_exec_check_disable
  [[nodiscard]] __host__ __device__ T merge(const T& x, const T& y) const { return combine(x, y); }
  static __host__ __device__ T finish(const T& total) { return total; }
};

}  // namespace kernels

namespace detail {

template <class Function>
inline constexpr bool is_device_only =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Function);
#else
    false;
#endif

template <class Combine, class T>
inline constexpr bool is_floating_sum =
    std::is_floating_point_v<T> &&
    (std::is_same_v<Combine, cuda::std::plus<>> || std::is_same_v<Combine, cuda::std::plus<T>> ||
     std::is_same_v<Combine, std::plus<>> || std::is_same_v<Combine, std::plus<T>>);

template <class T, class Iterator, class Transform>
struct through_iterator {
  Iterator first;
  Transform transform;

#pragma nv_exec_check_disable
  __host__ __device__ T operator()(index_t i) const {
    return transform(static_cast<typename std::iterator_traits<Iterator>::value_type>(first[i]));
  }
};

/// Pairwise, so that the reference is accurate with an operator that rounds.
template <class Source, class Reducer>
typename Reducer::partial reduce_on_host(const Source& source, const Reducer& reducer, index_t begin, index_t end) {
  if (end - begin > 1) {
    const index_t middle = begin + (end - begin) / 2;
    return reducer.merge(reduce_on_host(source, reducer, begin, middle), reduce_on_host(source, reducer, middle, end));
  }
  typename Reducer::running state = reducer.start();
  if (begin < end) {
    const typename Reducer::term terms[1] = {reducer.make(source.template load<1>({{begin}}), begin)};
    reducer.add(state, terms);
  }
  return reducer.settle(state);
}

template <bool DeviceOnly, class Source, class Reducer>
void run_custom(const context& where, index_t count, const Source& source, const Reducer& reducer, void* out,
                cudaStream_t stream) {
  using result = typename Reducer::result;
  constexpr bool small = sizeof(typename Reducer::partial) <= 8;
  static const kernels::custom_reduction code{
      kernels::instantiate_reduce<Source, Reducer, small ? 64 : 128, 1, 0, small ? 8 : 4, 1>(),
      kernels::instantiate_finish<Reducer>(), sizeof(typename Reducer::partial), sizeof(result)};
  custom_closure closure{&source, &reducer, nullptr};
  if constexpr (!DeviceOnly) {
    closure.on_host = [](const custom_closure& self, index_t terms, void* to) {
      const Reducer& mine = *static_cast<const Reducer*>(self.reducer);
      *static_cast<result*>(to) = mine.finish(reduce_on_host(*static_cast<const Source*>(self.source), mine, 0, terms));
    };
  }
  reduce_custom(where, code, closure, count, out, stream);
}

template <bool DeviceOnly, class T, class Transform, class Combine>
void transform_reduce(const context& where, index_t count, const Transform& transform, const Combine& combine,
                      const T& identity, T* out, const transform_reduce_options& options) {
  static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && sizeof(T) <= 128,
                "a term must be a plain value of at most 128 bytes");
  const kernels::transform_source<T, Transform> source{transform};
  if constexpr (is_floating_sum<Combine, T>) {
    if (identity != 0) throw error(errc::invalid_argument, "transform_reduce: the identity of a sum must be 0");
    if (options.reproducible) {
      run_custom<DeviceOnly>(where, count, source, kernels::binned_reducer<T, false>{}, out, options.stream);
    } else {
      run_custom<DeviceOnly>(where, count, source, kernels::sum_reducer<T>{}, out, options.stream);
    }
  } else {
    if (options.reproducible) {
      throw error(errc::invalid_argument,
                  "transform_reduce: reproducible needs cuda::std::plus or std::plus, on float or double");
    }
    run_custom<DeviceOnly || is_device_only<Combine>>(
        where, count, source, kernels::custom_reducer<T, Combine>{identity, combine}, out, options.stream);
  }
}

template <class T>
struct same {
  using type = T;
};

}  // namespace detail

/// Enqueues `*out = combine(transform(0), transform(1), ...)` over `count` indices, each of which is transformed once.
/// `combine` must be associative and commutative, and leave a value as it is when given `identity`.
template <class T, class Transform, class Combine>
void transform_reduce(const context& where, index_t count, Transform transform, Combine combine,
                      const typename detail::same<T>::type& identity, T* out,
                      const transform_reduce_options& options = {}) {
  detail::transform_reduce<detail::is_device_only<Transform>>(where, count, transform, combine, identity, out, options);
}

/// The same over the values of random-access iterators, such as Thrust's.
template <class T, class Iterator, class Transform, class Combine>
void transform_reduce(const context& where, Iterator first, Iterator last, Transform transform, Combine combine,
                      const typename detail::same<T>::type& identity, T* out,
                      const transform_reduce_options& options = {}) {
  detail::transform_reduce<detail::is_device_only<Transform>>(
      where, last - first, detail::through_iterator<T, Iterator, Transform>{first, transform}, combine, identity, out,
      options);
}

/// These two wait for the stream and return the result, in the type of `identity`.
template <class T, class Transform, class Combine>
T transform_reduce_and_wait(const context& where, index_t count, Transform transform, Combine combine,
                            const T& identity, const transform_reduce_options& options = {}) {
  T result = identity;
  detail::wait_for_result(where, options.stream, &result, sizeof result, [&](void* out) {
    transform_reduce(where, count, transform, combine, identity, static_cast<T*>(out), options);
  });
  return result;
}

template <class T, class Iterator, class Transform, class Combine,
          class = typename std::iterator_traits<Iterator>::value_type>
T transform_reduce_and_wait(const context& where, Iterator first, Iterator last, Transform transform, Combine combine,
                            const T& identity, const transform_reduce_options& options = {}) {
  T result = identity;
  detail::wait_for_result(where, options.stream, &result, sizeof result, [&](void* out) {
    transform_reduce(where, first, last, transform, combine, identity, static_cast<T*>(out), options);
  });
  return result;
}

}  // namespace warpnest
