/// What the operations that take a user's lambdas share.
#pragma once

#include <cuda/std/functional>
#include <functional>
#include <type_traits>

#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/detail/reduce_kernel.cuh"
#include "warpnest/detail/sums.hpp"
#include "warpnest/stream.hpp"
#include "warpnest/view.hpp"

namespace warpnest {
namespace kernels {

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

template <class T>
inline constexpr bool is_term =
    std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && sizeof(T) <= 128;

/// Reduces one result's terms from `begin` to `end` pairwise, which keeps the reference's rounding error small.
template <class Source, class Reducer>
typename Reducer::partial reduce_on_host(const Source& source, const Reducer& reducer, index_t result, index_t begin,
                                         index_t end) {
  if (end - begin > 1) {
    const index_t middle = begin + (end - begin) / 2;
    return reducer.merge(reduce_on_host(source, reducer, result, begin, middle),
                         reduce_on_host(source, reducer, result, middle, end));
  }
  typename Reducer::running state = reducer.start();
  if (begin < end) {
    const typename Reducer::term terms[1] = {reducer.make(source.term({{0, 0, result}}, {{begin}}), begin)};
    reducer.add(state, terms);
  }
  return reducer.settle(state);
}

template <bool DeviceOnly, class Source, class Reducer>
callers_objects objects_of(const Source& source, const Reducer& reducer) {
  callers_objects objects{&source, &reducer, nullptr};
  if constexpr (!DeviceOnly) {
    objects.on_host = [](const callers_objects& self, index_t results, index_t terms, void* out) {
      const Reducer& mine = *static_cast<const Reducer*>(self.reducer);
      for (index_t result = 0; result < results; ++result) {
        const auto total = reduce_on_host(*static_cast<const Source*>(self.source), mine, result, 0, terms);
        if constexpr (kernels::stores_results<Reducer>) {
          mine.store(out, result, total);
        } else {
          static_cast<typename Reducer::result*>(out)[result] = mine.finish(total);
        }
      }
    };
  }
  return objects;
}

}  // namespace detail
}  // namespace warpnest
