#pragma once

#include "warpnest/detail/dependent_launch.cuh"
#include "warpnest/detail/reduce_merge.cuh"

namespace warpnest::kernels {

// A source has `load<Width>(offsets)`, which gives a `loaded<Width>`, and `value(loaded, i)`. They are separate so that
// all of a thread's loads are issued before the first one is used. An `opaque` source runs a user's code, and has
// `term(place, term_at)` in place of `load`.

/// Whether a reducer has `pick`, which makes one term of a whole pack, in place of `make`.
template <class Reducer>
inline constexpr bool picks_from_packs = false;

/// Whether a reducer has `store(out, offset, total)`, which takes the place of writing a result.
template <class Reducer, class = void>
inline constexpr bool stores_results = false;
template <class Reducer>
inline constexpr bool stores_results<Reducer, decltype(void(&Reducer::store))> = true;

template <class Reducer>
__device__ void store_result(const Reducer& reducer, void* out, index_t offset,
                             const typename Reducer::partial& total) {
  if constexpr (stores_results<Reducer>) {
    reducer.store(out, offset, total);
  } else {
    static_cast<typename Reducer::result*>(out)[offset] = reducer.finish(total);
  }
}

/// Issues `unroll` loads for each of the schedule's `places`, and adds their terms to the running results. Loads from
/// `count` on are skipped.
template <class Schedule, class Source, class Reducer, class Running, int Results>
__device__ void reduce_step(const Source& source, const Reducer& reducer, Running (&running)[Results],
                            const offsets (&places)[Schedule::value.places],
                            const offsets (&terms_at)[Schedule::value.unroll], index_t pack_step, int count) {
  constexpr reduce_schedule s = Schedule::value;
  typename Source::template loaded<s.width> loaded[s.places][s.unroll] = {};
  const auto load = [&](int present) {
#pragma unroll
    for (int u = 0; u < Schedule::value.unroll; ++u) {
#pragma unroll
      for (int p = 0; p < Schedule::value.places; ++p) {
        if constexpr (Source::opaque) {
          if (u < present) loaded[p][u] = source.term(places[p], terms_at[u]);
        } else if (u < present) {
          loaded[p][u] = source.template load<Schedule::value.width>(places[p].plus(terms_at[u]));
        }
      }
    }
  };
  // The compiler overlaps the loads in a user's code only if there is no branch between them.
  if (Source::opaque && count == s.unroll) {
    load(s.unroll);
  } else {
    load(count);
  }

  // Turn the loaded values into terms, and add one batch to each result.
  constexpr int along = s.across ? 1 : s.width;
  constexpr int terms_per_load = picks_from_packs<Reducer> ? 1 : along;
#pragma unroll
  for (int r = 0; r < Results; ++r) {
    const int p = s.across ? 0 : r;
    typename Reducer::term terms[s.unroll * terms_per_load];
#pragma unroll
    for (int u = 0; u < s.unroll; ++u) {
      const index_t index = places[p].of[0] + terms_at[u].of[0];
      const auto value = [&](int w) { return source.value(loaded[p][u], Schedule::value.across ? r : w); };
#pragma unroll
      for (int w = 0; w < terms_per_load; ++w) {
        typename Reducer::term& term = terms[u * terms_per_load + w];
        if constexpr (picks_from_packs<Reducer>) {
          term = reducer.template pick<along>(value, index, pack_step);
        } else {
          term = reducer.make(value(w), index + w * pack_step);
        }
        if (u >= count) term = reducer.neutral();
      }
    }
    reducer.add(running[r], terms);
  }
}

/// Any reduction over two loop nests: each iteration of the outer nest gives one result, reduced over the inner nest.
/// `lanes` threads of a block share a result. Adjacent threads follow whichever nest is contiguous. With 4 lanes:
///
///              lanes_adjacent                      otherwise
///   load       0   1   2   3   4   5  ...          0   1    2    3    4   5  ...
///   result 0   t0  t1  t2  t3  t0  t1              t0  t64  t128 t192 t0  t64
///   result 1   t4  t5  t6  t7  t4  t5              t1  t65  t129 t193 t1  t65
///
/// Loads are 16 bytes wide where the schedule allows. As in split-K, `splits` blocks may interleave along the inner
/// nest, and a second launch then merges their partial results. Bound by memory bandwidth.
template <class Schedule, int Registers, class Source, class Reducer>
__global__ void __maxnreg__(Registers)
    reduce_nests(const __grid_constant__ reduce_geometry g, Source source, Reducer reducer) {
  constexpr reduce_schedule s = Schedule::value;
  constexpr int results = s.across ? s.width : s.places;
  const int lanes = 1 << g.lanes_log2, slots = reduce_threads >> g.lanes_log2;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = g.lanes_adjacent ? thread & (lanes - 1) : thread >> (reduce_threads_log2 - g.lanes_log2);
  const int slot = g.lanes_adjacent ? thread >> g.lanes_log2 : thread & (slots - 1);
  const unsigned split = g.splits == 1 ? 0 : blockIdx.x / g.tiles;
  const index_t first_place = static_cast<index_t>(blockIdx.x - split * g.tiles) * (slots * s.places) + slot;

  // Find this thread's results. Any past the end repeat its first, and are not stored.
  offsets places[s.places];
  index_t out[s.places];
  g.outer.locate(first_place, slots, places);
#pragma unroll
  for (int p = 0; p < s.places; ++p) {
    if (p > 0 && first_place + p * slots >= g.outer.count) places[p] = places[0];
    out[p] = places[p].of[0];
    places[p].of[0] = 0;
  }
  typename Reducer::running running[results];
#pragma unroll
  for (auto& each : running) each = reducer.start();
  index_t loads = first_place < g.outer.count ? g.inner.count : 0;
  wait_for_previous_kernel();

  if constexpr (s.width > 1 && !s.across) {
    if (g.peeled_length > 0 && first_place < g.outer.count) {
      // Peel off the elements before the first aligned pack and after the last, and load them one by one.
      const offsets element{{g.pack_step, 1, 1, 1}};
      const int head =
          static_cast<int>(lesser<index_t>(g.peeled_length, source.template to_next_pack<s.width>(places[0])));
      loads = (g.peeled_length - head) / s.width;
      const int fringe = static_cast<int>(g.peeled_length - loads * s.width);
#pragma unroll 1
      for (int i = lane; split == 0 && i < fringe; i += lanes) {
        const offsets at[1] = {offsets{}.plus(element, i < head ? i : i + loads * s.width)};
        reduce_step<constant<reduce_schedule, 1, 0, 1, 1>>(source, reducer, running, places, at, 0, 1);
      }
      places[0] = places[0].plus(element, head);
    }
  }

  // The main loop keeps `unroll` loads in flight for each place.
  const int step = lanes * s.unroll;
#pragma unroll 1
  for (index_t first = static_cast<index_t>(split) * step + lane; first < loads;
       first += static_cast<index_t>(g.splits) * step) {
    offsets terms_at[s.unroll];
    g.inner.locate(first, lanes, terms_at);
    const int count = static_cast<int>(lesser<index_t>(s.unroll, (loads - first + lanes - 1) >> g.lanes_log2));
    reduce_step<Schedule>(source, reducer, running, places, terms_at, g.pack_step, count);
  }

  // Reduce over the lanes. The first lane stores the result, or this split's partial result.
  typename Reducer::partial partials[results];
#pragma unroll
  for (int r = 0; r < results; ++r) partials[r] = reducer.settle(running[r]);
  merge_lanes(reducer, partials, lanes, g.lanes_adjacent != 0);
#pragma unroll
  for (int r = 0; r < results; ++r) {
    const index_t place = first_place + (s.across ? 0 : r * slots);
    if (lane != 0 || place >= g.outer.count) continue;
    if (g.splits > 1) {
      static_cast<typename Reducer::partial*>(g.out)[(s.across ? place * s.width + r : place) * g.splits + split] =
          partials[r];
      continue;
    }
    store_result(reducer, g.out, s.across ? out[0] + r * g.pack_step : out[s.across ? 0 : r], partials[r]);
  }
}

/// The source of a second pass.
template <class Partial>
struct partial_source {
  static constexpr bool opaque = false;
  template <int Width>
  using loaded = Partial;

  const Partial* data;

  template <int Width>
  [[nodiscard]] __device__ Partial load(const offsets& at) const {
    return data[at.of[1]];
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is only given elements of an array that outlives it.
  static __device__ const Partial& value(const Partial& one, int /*element*/) { return one; }
};

/// The reducer of a second pass, whose terms are the first one's partial results.
template <class Reducer>
struct merging : Reducer {
  using term = typename Reducer::partial;

  static __device__ term make(const term& value, index_t /*index*/) { return value; }
  [[nodiscard]] __device__ term neutral() const { return this->settle(this->start()); }
  template <int Count>
  __device__ void add(typename Reducer::running& state, const term (&terms)[Count]) const {
#pragma unroll
    for (const term& each : terms) this->absorb(state, each);
  }
};

/// The most shared memory that `reduce_nests` takes.
template <class Partial>
inline constexpr int reduce_shared_bytes = reduce_threads * sizeof(Partial);

template <class Source, class Reducer, int Registers, int Width, int Across, int Unroll, int Places>
reduce_kernel instantiate_reduce() {
  using schedule = constant<reduce_schedule, Width, Across, Unroll, Places>;
  void (*const kernel)(reduce_geometry, Source, Reducer) = reduce_nests<schedule, Registers, Source, Reducer>;
  return {instance_of(kernel, Registers, reduce_shared_bytes<typename Reducer::partial>), schedule::value};
}

template <class Reducer>
reduce_kernel instantiate_finish() {
  using partial = typename Reducer::partial;
  constexpr bool small = sizeof(partial) <= 16;
  return instantiate_reduce<partial_source<partial>, merging<Reducer>, small ? 96 : 168, 1, 0, small ? 8 : 2, 1>();
}

}  // namespace warpnest::kernels
