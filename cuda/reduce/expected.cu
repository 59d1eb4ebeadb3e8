#include <cstdint>
#include <cub/util_type.cuh>

#include "cuda/common/exact_sum.cuh"
#include "cuda/reduce/args.hpp"

namespace warpnest::kernels {
namespace {

/// Every reduction of some values at once, in double, and sharing no code with the reducers.
template <class T>
struct expected_reduction {
  exact_parts<T> sum;
  double squares = 0;
  double best = 0;
  index_t index = -1;

  __device__ void offer(double value, index_t at) {
    if (at < 0 || (index >= 0 && (value < best || (value == best && at > index)))) return;
    best = value;
    index = at;
  }
};

__device__ double squared(double x) { return x * x; }
__device__ double squared(complex<double> z) { return z.re * z.re + z.im * z.im; }

template <class T>
__device__ void add_expected(const reduce_expected_args& args, const offsets& at, expected_reduction<T>& state) {
  using number = typename exact_parts<T>::number;
  number factor[3] = {number{1}, number{1}, number{1}};
  for (int i = 0; i < 3; ++i) {
    if (i >= args.input_count) continue;
    factor[i] = state.sum.widened(static_cast<const T*>(args.inputs.data[i])[at.of[1 + i]],
                                  (args.inputs.conjugated >> i & 1U) != 0);
  }
  const number x = factor[0], y = args.family == reduce_family::norm ? conjugate_if(true, x) : factor[1] * factor[2];
  state.sum.add(x, y);
  state.squares += squared(x * y);
  if constexpr (is_complex<T>) {
    state.offer(sqrt(squared(x)), at.of[0]);
  } else {
    state.offer(args.mode.absolute ? fabs(x) : args.mode.least ? -x : x, at.of[0]);
  }
}

/// The expected results and their tolerances, for finite values of moderate size.
/// A thread or a block takes each result. Its speed does not matter.
template <class T>
__global__ void __launch_bounds__(reduce_expected_threads)
    reduce_expected(const __grid_constant__ reduce_expected_args args) {
  constexpr int block = reduce_expected_threads;
  const int lanes = blockDim.x == block ? block : 1;
  const index_t result = global_thread() / lanes;
  if (result >= args.outer.count) return;
  offsets place[1];
  args.outer.locate(result, 0, place);
  const index_t out = place[0].of[0];
  place[0].of[0] = 0;
  index_t length = args.inner.count;
  if (args.segments.bounds != nullptr) {
    const index_t begin = args.segments.bound(result);
    length = args.segments.bound(result + 1) - begin;
    place[0] = offsets{}.plus(args.inner.slowest, begin);
    place[0].of[0] = 0;
  }

  expected_reduction<T> mine;
  for (index_t i = threadIdx.x % lanes; i < length; i += lanes) {
    offsets term[1];
    args.inner.locate(i, 0, term);
    add_expected<T>(args, place[0].plus(term[0]), mine);
  }
  if (lanes > 1) {
    __shared__ cub::Uninitialized<expected_reduction<T>[block]> all;
    all.Alias()[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int i = 1; i < block; ++i) {
      const expected_reduction<T>& other = all.Alias()[i];
      mine.sum.merge(other.sum);
      mine.squares += other.squares;
      mine.offer(other.best, other.index);
    }
  }

  // For terms of mean 0, rounding errors grow with the root of the sum of squares. A tolerance of that size still
  // detects a dropped term at any length.
  double value = mine.sum.part[0].value(), tolerance = 16 * args.epsilon * sqrt(mine.squares);
  if (args.family == reduce_family::sum) return mine.sum.expect(args.value, args.tolerance, out, tolerance);
  if (args.family == reduce_family::norm) {
    value = sqrt(value);
    tolerance = 4 * args.epsilon * value;
  } else {
    value = args.family == reduce_family::arg_extremum ? static_cast<double>(mine.index)
            : args.mode.least                          ? -mine.best
                                                       : mine.best;
    tolerance = is_complex<T> ? 4 * args.epsilon * value : 0;
  }
  if (args.family == reduce_family::extremum && mine.index < 0) value = args.of_nothing;
  args.value[out] = value;
  args.tolerance[out] = tolerance;
}

}  // namespace

template <class T>
instance reduce_checker<T>::expected() {
  return instance_of(reduce_expected<T>);
}

template struct reduce_checker<float>;
template struct reduce_checker<double>;
template struct reduce_checker<std::int32_t>;
template struct reduce_checker<std::int64_t>;
template struct reduce_checker<complex<float>>;
template struct reduce_checker<complex<double>>;
template struct reduce_checker<float16>;
template struct reduce_checker<bfloat16>;

}  // namespace warpnest::kernels
