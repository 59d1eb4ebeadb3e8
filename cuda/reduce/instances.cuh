/// The schedules that are compiled for each reducer. Each element type has its own source file, to build in parallel.
#pragma once

#include "cuda/reduce/array_source.cuh"
#include "cuda/reduce/extremum.cuh"
#include "cuda/reduce/norm.cuh"
#include "cuda/reduce/scaled_sum.cuh"
#include "cuda/reduce/segments.cuh"

namespace warpnest::kernels {

template <class Source, class Reducer, int Registers, int Unroll>
void add_segments(reducer_kernels& all) {
  void (*const kernel)(segment_geometry, Source, Reducer) = reduce_segments<Registers, Unroll, Source, Reducer>;
  all.segments = instance_of(kernel, Registers);
}

/// The kernels that merge partial results, which do not depend on the inputs.
template <class OverNests, class OverSegments, int SegmentRegisters>
void add_second_passes(reducer_kernels& all) {
  using partial = typename OverNests::partial;
  void (*const kernel)(segment_geometry, reduce_inputs, OverSegments) = finish_segments<SegmentRegisters, OverSegments>;
  all.finish = instantiate_finish<OverNests>();
  all.finish_segments = instance_of(kernel, SegmentRegisters);
  all.partial_bytes = sizeof(partial);
  all.carry_bytes = sizeof(segment_carry<partial>);
}

/// Every schedule keeps about 64 bytes of loads in flight per thread. A reducer with a large state gets only the
/// schedules with one result per thread.
template <class T, int Inputs, class Reducer>
reducer_kernels instantiate_reducer() {
  using source = array_source<T, Inputs>;
  using partial = typename Reducer::partial;
  using over_nests = std::conditional_t<std::is_floating_point_v<T> && std::is_same_v<Reducer, sum_reducer<T>>,
                                        scaled_sum_reducer<T>, Reducer>;
  constexpr bool heavy = sizeof(partial) > 16;
  constexpr int registers = sizeof(partial) > 8 || Inputs == 3 ? 80 : 64;
  constexpr int width = widest_access / sizeof(T);
  constexpr int wide_unroll = Inputs == 1 ? 4 : 2;
  constexpr int narrow_unroll = Inputs == 1 ? 8 : 4;

  reducer_kernels all{};
  all.along = instantiate_reduce<source, over_nests, registers, width, 0, wide_unroll, 1>();
  if constexpr (sizeof(partial) == 4 && Inputs == 1) {
    all.strided = instantiate_reduce<source, over_nests, 80, 1, 0, 2 * narrow_unroll, 1>();
  } else {
    all.strided =
        instantiate_reduce<source, over_nests, heavy && Inputs == 3 ? 128 : registers, 1, 0, narrow_unroll, 1>();
  }
  if constexpr (!heavy) {
    all.across = instantiate_reduce<source, over_nests, registers, width, 1, wide_unroll, 1>();
    constexpr int places = (sizeof(partial) > 8 || Inputs > 1) ? 2 : width;
    all.brief = instantiate_reduce<source, over_nests, 80, 1, 0, wide_unroll, places>();
  }
  if constexpr (sizeof(partial) == sizeof(T) && Inputs == 1)
    all.pairs = instantiate_reduce<source, over_nests, 80, 1, 0, 2, width + 2>();
  add_second_passes<over_nests, Reducer, heavy ? 128 : 80>(all);
  add_segments<source, Reducer, heavy ? 128 : 80, narrow_unroll>(all);
  return all;
}

template <class T, class Reducer>
reducer_kernels instantiate_sum(int inputs) {
  if (inputs == 1) return instantiate_reducer<T, 1, Reducer>();
  return inputs == 2 ? instantiate_reducer<T, 2, Reducer>() : instantiate_reducer<T, 3, Reducer>();
}

template <class T>
reducer_kernels reduce_instances<T>::of(reduce_family family, int inputs, [[maybe_unused]] bool reproducible) {
  if (family == reduce_family::extremum) return instantiate_reducer<T, 1, extremum_reducer<T>>();
  if (family == reduce_family::arg_extremum) return instantiate_reducer<T, 1, arg_extremum_reducer<T>>();
  if constexpr (std::is_floating_point_v<T>) {
    if (family == reduce_family::norm) {
      return reproducible ? instantiate_reducer<T, 1, binned_reducer<T, true>>()
                          : instantiate_reducer<T, 1, norm_reducer<T>>();
    }
    if (reproducible) return instantiate_sum<T, binned_reducer<T, false>>(inputs);
  }
  return instantiate_sum<T, sum_reducer<T>>(inputs);
}

extern template struct reduce_instances<float>;
extern template struct reduce_instances<double>;

}  // namespace warpnest::kernels
