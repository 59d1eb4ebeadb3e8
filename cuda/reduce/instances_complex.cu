/// The schedules that are compiled for complex inputs. An element is 8 or 16 bytes, so the kernels for any strides
/// already have wide loads, and few others are needed.
#include "cuda/reduce/complex_reducers.cuh"
#include "cuda/reduce/instances.cuh"

namespace warpnest::kernels {
namespace {

/// The first passes over nests. They keep about 64 bytes of loads in flight per thread.
template <class T, class Source, class Reducer>
void add_nests(reducer_kernels& all) {
  constexpr int width = widest_access / sizeof(complex<T>), unroll = Source::most == 1 ? 4 : 2;
  constexpr int registers = Source::most == 1 ? 80 : 96;
  all.strided = instantiate_reduce<Source, Reducer, registers, 1, 0, width * unroll, 1>();
  if constexpr (Source::most < 3) {
    all.brief = instantiate_reduce<Source, Reducer, 128, 1, 0, 2, 2>();
    if constexpr (width > 1) all.along = instantiate_reduce<Source, Reducer, registers, width, 0, unroll, 1>();
  }
}

template <class T>
reducer_kernels sums(int inputs) {
  using sum = part_by_part<sum_reducer<T>>;
  using scaled = scaled_sum_reducer<complex<T>, sum>;
  reducer_kernels all{};
  if (inputs == 1) add_nests<T, converting_source<complex<T>, 1>, scaled>(all);
  if (inputs == 2) add_nests<T, converting_source<complex<T>, 2>, scaled>(all);
  if (inputs == 3) add_nests<T, converting_source<complex<T>, 3>, scaled>(all);
  add_segments<converting_source<complex<T>, any_inputs>, sum, 128, segment_unroll>(all);
  add_second_passes<scaled, sum, 80>(all);
  return all;
}

template <class T>
reducer_kernels reproducible_sums() {
  using sum = part_by_part<binned_reducer<T, false>>;
  using source = converting_source<complex<T>, any_inputs>;
  reducer_kernels all{};
  all.strided = instantiate_reduce<source, sum, 168, 1, 0, 4, 1>();
  add_segments<source, sum, 208, segment_unroll>(all);
  add_second_passes<sum, sum, 168>(all);
  return all;
}

/// A reduction with a real result, which shares the second passes of the same one on real inputs.
template <class T, class Source, class Reducer>
reducer_kernels like_real(const reducer_kernels& real) {
  reducer_kernels all{.finish = real.finish,
                      .finish_segments = real.finish_segments,
                      .partial_bytes = real.partial_bytes,
                      .carry_bytes = real.carry_bytes};
  if constexpr (sizeof(typename Reducer::partial) > 16) {
    all.strided = instantiate_reduce<Source, Reducer, 128, 1, 0, 4, 1>();
  } else {
    add_nests<T, Source, Reducer>(all);
  }
  add_segments<Source, Reducer, 128, segment_unroll>(all);
  return all;
}

}  // namespace

template <class T>
reducer_kernels complex_reduce_instances<T>::of(reduce_family family, int inputs, bool reproducible) {
  if (family == reduce_family::sum) return reproducible ? reproducible_sums<T>() : sums<T>(inputs);
  using source = converting_source<complex<T>, 1>;
  const reducer_kernels real = reduce_instances<T>::of(family, 1, reproducible);
  if (family == reduce_family::extremum) return like_real<T, modulus_source<T>, extremum_reducer<T>>(real);
  return reproducible ? like_real<T, source, over_parts<binned_reducer<T, true>>>(real)
                      : like_real<T, source, over_parts<norm_reducer<T>>>(real);
}

template struct complex_reduce_instances<float>;
template struct complex_reduce_instances<double>;

}  // namespace warpnest::kernels
