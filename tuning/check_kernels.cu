#include "cuda/common/access.cuh"
#include "cuda/common/split_mix.hpp"
#include "host/arrays/element_types.hpp"
#include "host/arrays/loops.hpp"
#include "tuning/check_kernels.hpp"

namespace warpnest::tuning {
namespace {

using kernels::global_thread;
using kernels::grid_threads;

constexpr int threads = 256;

unsigned grid_for(index_t count) {
  return static_cast<unsigned>(std::clamp<index_t>(kernels::ceil_div<index_t>(count, 4 * threads), 1, 1 << 20));
}

template <class T>
__global__ void random_values(T* data, index_t count, std::uint64_t seed) {
  for (index_t i = global_thread(); i < count; i += grid_threads()) {
    const double uniform = static_cast<double>(kernels::split_mix(i + 1 + (seed << 48U)) >> 11U) * 0x1p-52 - 1;
    data[i] = kernels::converted<T>(std::is_integral_v<T> ? 101 * uniform : uniform);
  }
}

template <class T>
__device__ bool is_poison(T value) {
  unsigned char bytes[sizeof value];
  memcpy(bytes, &value, sizeof value);
  bool all = true;
  for (const unsigned char byte : bytes) all = all && byte == poison_byte;
  return all;
}

/// A result is right if it is within the tolerance, or is the right value as its type rounds that. A 16-bit one may be
/// the rounding of any sum within the tolerance.
template <class T>
__device__ bool is_close(T found, double right, double tolerance) {
  const auto as_stored = [](double exact) { return kernels::converted<double>(kernels::converted<T>(exact)); };
  const auto value = kernels::converted<double>(found);
  if constexpr (kernels::is_narrow<T>) {
    return value >= as_stored(right - tolerance) && value <= as_stored(right + tolerance);
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return found == static_cast<std::int32_t>(static_cast<std::int64_t>(right));  // Their sums wrap around.
  } else {
    return value == as_stored(right) || fabs(value - right) <= tolerance;
  }
}

template <class T>
__global__ void count_mismatches(const T* data, core::expectation expected, index_t count, double leniency,
                                 mismatches* found) {
  mismatches mine{};
  for (index_t i = global_thread(); i < count; i += grid_threads()) {
    const T value = data[i];
    const double tolerance = expected.tolerance[i];
    if (isinf(tolerance) ? is_poison(value)
                         : !isnan(tolerance) && !is_close(value, expected.value[i], leniency * tolerance))
      ++mine.wrong;
    if (isnan(tolerance) && !is_poison(value)) ++mine.strays;
  }
  if (mine.wrong > 0) atomicAdd(&found->wrong, mine.wrong);
  if (mine.strays > 0) atomicAdd(&found->strays, mine.strays);
}

__global__ void set_infinite(double* data, kernels::loop_nest nest) {
  for (index_t i = global_thread(); i < nest.count; i += grid_threads()) {
    kernels::offsets at[1];
    nest.locate(i, 1, at);
    data[at[0].of[0]] = INFINITY;
  }
}

__global__ void poison_where_nan(unsigned char* data, int element_bytes, const double* tolerance, index_t count) {
  for (index_t i = global_thread(); i < count; i += grid_threads()) {
    for (int byte = 0; byte < element_bytes && isnan(tolerance[i]); ++byte)
      data[i * element_bytes + byte] = poison_byte;
  }
}

}  // namespace

void poison_gaps(void* data, dtype type, const double* tolerance, index_t count, cudaStream_t stream) {
  count *= core::parts_in(type);
  poison_where_nan<<<grid_for(count), threads, 0, stream>>>(static_cast<unsigned char*>(data),
                                                            core::size_of(core::part_of(type)), tolerance, count);
  core::check(cudaGetLastError(), "preparing a check");
}

void allow_any_value(double* tolerance, const core::operand& output, cudaStream_t stream) {
  const int parts = core::parts_in(output.type);
  core::loops all{{parts, {1}}};
  for (int axis = 0; axis < output.shape.rank(); ++axis)
    all.push_back({output.shape.extent(axis), {parts * output.shape.stride(axis)}});
  const kernels::loop_nest nest = core::collapse(core::simplified(all, 0));
  set_infinite<<<grid_for(nest.count), threads, 0, stream>>>(tolerance, nest);
  core::check(cudaGetLastError(), "preparing a check");
}

void fill_random(void* data, dtype type, index_t count, std::uint64_t seed, cudaStream_t stream) {
  count *= core::parts_in(type);
  core::ordered_types::dispatch(core::part_of(type), [&]<class T>(T) {
    random_values<<<grid_for(count), threads, 0, stream>>>(static_cast<T*>(data), count, seed);
  });
  core::check(cudaGetLastError(), "making random data");
}

void compare(const void* data, dtype type, core::expectation expected, index_t count, double leniency,
             mismatches* found, cudaStream_t stream) {
  count *= core::parts_in(type);
  core::ordered_types::dispatch(core::part_of(type), [&]<class T>(T) {
    count_mismatches<<<grid_for(count), threads, 0, stream>>>(static_cast<const T*>(data), expected, count, leniency,
                                                              found);
  });
  core::check(cudaGetLastError(), "checking a result");
}

}  // namespace warpnest::tuning
