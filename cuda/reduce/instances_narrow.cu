/// The schedules that are compiled for 16-bit inputs. They run the FP32 reducers, and one set serves both types.
#include "cuda/reduce/converting_source.cuh"
#include "cuda/reduce/instances.cuh"

namespace warpnest::kernels {

/// Stores the FP32 results of a reducer as whichever type the output has.
template <class Reducer>
struct narrowing : narrow_result, Reducer {
  __device__ void store(void* out, index_t offset, const typename Reducer::partial& total) const {
    float* const wide = static_cast<float*>(out) + offset;
    float16* const narrow = static_cast<float16*>(out) + offset;
    float value = this->finish(total);
    if constexpr (stores_results<Reducer>) {
      if (this->applies != 0) {
        const scaled_store<float> epilogue(*this);
        const float old = !epilogue.reads_output() ? 0
                          : type == dtype::f32     ? *wide
                                                   : widened(*narrow, type == dtype::bf16);
        value = epilogue.reads_output() ? epilogue.value(value, old) : epilogue.value(value);
      }
    }
    const float16 as_float16 = value, as_bfloat16 = with_same_bits<float16>(bfloat16(value));
    if (type == dtype::f32) {
      *wide = value;
    } else {
      *narrow = type == dtype::bf16 ? as_bfloat16 : as_float16;
    }
  }
};

namespace {

template <int Inputs>
using source = converting_source<float16, Inputs>;

/// The first passes over nests. The vectorised ones keep about 64 bytes of loads in flight per thread.
template <int Inputs, class Reducer>
void add_nests(reducer_kernels& all) {
  constexpr int width = widest_access / sizeof(float16), unroll = Inputs == 1 ? 4 : 2;
  all.along = instantiate_reduce<source<Inputs>, Reducer, Inputs == 3 ? 96 : 80, width, 0, unroll, 1>();
  all.strided = instantiate_reduce<source<Inputs>, Reducer, 80, 1, 0, 2 * unroll, 1>();
  if constexpr (Inputs < 3) {
    all.across = instantiate_reduce<source<Inputs>, Reducer, 96, width / 2, 1, 2 * unroll, 1>();
    all.brief = instantiate_reduce<source<Inputs>, Reducer, 80, 1, 0, unroll, 2>();
  }
}

reducer_kernels sums(int inputs) {
  using sum = narrowing<scaled_sum_reducer<float>>;
  reducer_kernels all{};
  if (inputs == 1) add_nests<1, sum>(all);
  if (inputs == 2) add_nests<2, sum>(all);
  if (inputs == 3) add_nests<3, sum>(all);
  add_segments<source<any_inputs>, sum, 96, segment_unroll>(all);
  add_second_passes<sum, sum, 80>(all);
  return all;
}

template <class Reducer>
reducer_kernels of_one_input() {
  reducer_kernels all{};
  add_nests<1, Reducer>(all);
  add_segments<source<1>, Reducer, 96, segment_unroll>(all);
  add_second_passes<Reducer, Reducer, 80>(all);
  return all;
}

template <int Inputs, bool Squares>
reducer_kernels binned() {
  using reducer = narrowing<binned_reducer<float, Squares>>;
  reducer_kernels all{};
  all.strided = instantiate_reduce<source<Inputs>, reducer, 128, 1, 0, 8, 1>();
  add_segments<source<Inputs>, reducer, 128, segment_unroll>(all);
  add_second_passes<reducer, reducer, 128>(all);
  return all;
}

}  // namespace

reducer_kernels narrow_reduce_instances(reduce_family family, int inputs, bool reproducible) {
  switch (family) {
    case reduce_family::sum:
      return reproducible ? binned<any_inputs, false>() : sums(inputs);
    case reduce_family::norm:
      return reproducible ? binned<1, true>() : of_one_input<narrowing<norm_reducer<float>>>();
    case reduce_family::extremum:
      return of_one_input<narrowing<extremum_reducer<float>>>();
    default:
      return of_one_input<arg_extremum_reducer<float>>();
  }
}

}  // namespace warpnest::kernels
