/// Parallel outer loops around a reduction over inner loops, with the caller's own body. This header needs nvcc, and
/// `--extended-lambda` for lambdas.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <utility>

#include "warpnest/detail/lambda_forms.cuh"
#include "warpnest/error.hpp"

namespace warpnest {

/// The extents of loops that count from 0, the outermost first, as in `extents{ny, nx}`.
template <int Rank>
struct extents {
  static_assert(Rank <= kernels::nest_loops, "a nest has at most 8 outer and 8 inner loops");

  template <class... Integers, class = detail::if_integers<Integers...>>
  explicit extents(Integers... given) : of{static_cast<index_t>(given)...} {
    static_assert(sizeof...(Integers) == Rank);
  }

  index_t of[Rank + 1];
};

template <class... Integers>
extents(Integers...) -> extents<sizeof...(Integers)>;

/// The innermost of the inner loops, or of the outer ones.
enum class nest_loop { last_inner, last_outer };

/// For `nest`.
struct nest_options {
  std::string name{};  ///< The key for `tuning::tune` and the tuning tables.
  /// The loop along which the term reads adjacent memory. Adjacent threads will follow it.
  nest_loop adjacent = nest_loop::last_inner;
  std::string pin{};  ///< A schedule, such as "strided:lanes=32". The launch model chooses what it leaves out.
  stream_ref stream = nullptr;
};

namespace kernels {

/// Turns the number of an iteration into the index of each loop.
template <int Rank>
struct collapsed {
  divisor extent[Rank + 1];

  explicit collapsed(const extents<Rank>& loops) : extent{} {
    for (int i = 1; i != Rank && Rank > 0; ++i) extent[i] = divisor::of(greater<index_t>(loops.of[i], 1));
  }

  template <class Index>
  __host__ __device__ void split(Index number, Index* indices) const {
    if constexpr (Rank > 0) {
      for (int i = Rank - 1; i > 0; --i) {
        const Index rest = extent[i].quotient(number);
        indices[i] = number - rest * static_cast<Index>(extent[i].value);
        number = rest;
      }
      indices[0] = number;
    }
  }
};

#pragma nv_exec_check_disable
template <class Result, class Function, class Index, std::size_t... Loop, class... Rest>
__host__ __device__ Result call_with(const Function& function, const Index* indices,
                                     std::index_sequence<Loop...> /*all*/, const Rest&... rest) {
  return static_cast<Result>(function(static_cast<index_t>(indices[Loop])..., rest...));
}

template <class T, class Index, int Outer, int Inner, class Term>
struct nest_source {
  static constexpr bool opaque = true;
  template <int Width>
  using loaded = T;

  collapsed<Outer> outer;
  collapsed<Inner> inner;
  Term body;

  [[nodiscard]] __host__ __device__ T term(const offsets& place, const offsets& at) const {
    Index indices[Outer + Inner + 1] = {};
    outer.split(static_cast<Index>(place.of[2]), indices);
    inner.split(static_cast<Index>(at.of[0]), indices + Outer);
    return call_with<T>(body, indices, std::make_index_sequence<Outer + Inner>{});
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is only given elements of an array that outlives it.
  static __device__ const T& value(const T& one, int /*element*/) { return one; }
};

/// A reducer that hands each result to the caller's `Store`.
template <class Reducer, class Index, int Outer, class Store>
struct storing : Reducer {
  collapsed<Outer> outer;
  Store body;

  __host__ __device__ void store(void* /*out*/, index_t result, const typename Reducer::partial& total) const {
    Index indices[Outer + 1] = {};
    outer.split(static_cast<Index>(result), indices);
    call_with<void>(body, indices, std::make_index_sequence<Outer>{}, this->finish(total));
  }
};

template <class T>
struct adding {
#pragma nv_exec_check_disable
  __host__ __device__ T operator()(const T& x, const T& y) const { return x + y; }
};

}  // namespace kernels

namespace detail {

template <bool DeviceOnly, class Index, int Outer, int Inner, class Reducer, class Term, class Store>
void run_nest(const context& ctx, const extents<Outer>& outer, const extents<Inner>& inner, const custom_loops& loops,
              const Reducer& combiner, const Term& term, const Store& store, const nest_options& options) {
  using source = kernels::nest_source<typename Reducer::result, Index, Outer, Inner, Term>;
  using reducer = kernels::storing<Reducer, Index, Outer, Store>;
  static const kernels::custom_reduction code = [] {
    constexpr int registers = sizeof(typename Reducer::partial) <= 8 ? 80 : 128;
    kernels::custom_reduction all{kernels::instantiate_reduce<source, reducer, registers, 1, 0, 4, 1>(),
                                  {},
                                  kernels::instantiate_finish<reducer>(),
                                  sizeof(typename Reducer::partial),
                                  0};
    // Each schedule costs the caller compile time, so a nest with 64-bit indices or a large term has only one.
    if constexpr (sizeof(Index) == 4 && sizeof(typename Reducer::partial) <= 32)
      all.brief = kernels::instantiate_reduce<source, reducer, registers, 1, 0, 2, 2>();
    return all;
  }();
  const source terms{kernels::collapsed<Outer>(outer), kernels::collapsed<Inner>(inner), term};
  const reducer results{combiner, kernels::collapsed<Outer>(outer), store};
  reduce_custom(ctx, code, objects_of<DeviceOnly>(terms, results), loops, nullptr,
                {options.stream, options.name, options.pin});
}

template <bool DeviceOnly, int Outer, int Inner, class Reducer, class Term, class Store>
void nest(const context& ctx, const extents<Outer>& outer, const extents<Inner>& inner, const Reducer& combiner,
          const Term& term, const Store& store, const nest_options& options) {
  static_assert(is_term<typename Reducer::result>, "a term must be a plain value of at most 128 bytes");
  constexpr bool device_only = DeviceOnly || is_device_only<Term> || is_device_only<Store>;
  const custom_loops loops{count_iterations("outer", outer.of, Outer), count_iterations("inner", inner.of, Inner),
                           options.adjacent == nest_loop::last_outer};
  if (loops.results == 0) return;
  if (kernels::greater(loops.results, loops.terms) <= std::numeric_limits<int>::max()) {
    run_nest<device_only, int>(ctx, outer, inner, loops, combiner, term, store, options);
  } else {
    run_nest<device_only, index_t>(ctx, outer, inner, loops, combiner, term, store, options);
  }
}

}  // namespace detail

/// Enqueues, for each point of the outer loops, `store(outer indices..., total)`, where `total` is the sum of
/// `term(outer indices..., inner indices...)` over the inner loops. `T{}` is the zero, and `+` adds.
/// `store` runs once for each point, in any order. `term` may run again for the same indices, and must write nothing.
template <class T, int Outer, int Inner, class Term, class Store>
void nest(const context& ctx, const extents<Outer>& outer, const extents<Inner>& inner, Term term, Store store,
          const nest_options& options = {}) {
  if constexpr (std::is_floating_point_v<T>) {
    detail::nest<false>(ctx, outer, inner, kernels::sum_reducer<T>{}, term, store, options);
  } else {
    detail::nest<false>(ctx, outer, inner, kernels::custom_reducer<T, kernels::adding<T>>{T{}, {}}, term, store,
                        options);
  }
}

/// The same with the caller's operator. `combine` must be associative and commutative, and leave a value as it is when
/// given `identity`.
template <class T, int Outer, int Inner, class Term, class Combine, class Store>
void nest(const context& ctx, const extents<Outer>& outer, const extents<Inner>& inner, Term term, Combine combine,
          const T& identity, Store store, const nest_options& options = {}) {
  detail::nest<detail::is_device_only<Combine>>(
      ctx, outer, inner, kernels::custom_reducer<T, Combine>{identity, combine}, term, store, options);
}

}  // namespace warpnest
