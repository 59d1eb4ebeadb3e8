#include <algorithm>
#include <cmath>
#include <limits>

#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/arrays/loops.hpp"
#include "host/support/cuda.hpp"
#include "tuning/saved_array.hpp"

namespace warpnest::tuning {
namespace {

using kernels::global_thread;
using kernels::grid_threads;

constexpr int threads = 256;
/// Another launch sums in another order, so a result may differ by this many epsilons, relative to its magnitude. A
/// result that is small through cancellation is measured against its array's median magnitude.
constexpr double rounding_allowance = 256;

/// The elements of a strided array, numbered as in its packed copy.
struct strided_elements {
  std::byte* data;
  kernels::loop_nest nest;
  index_t element_bytes;

  explicit strided_elements(const written_array& array)
      : data(static_cast<std::byte*>(array.data)), element_bytes(static_cast<index_t>(array.element_bytes)) {
    core::loops axes;
    for (int axis = 0; axis < array.shape.rank(); ++axis)
      axes.push_back({array.shape.extent(axis), {array.shape.stride(axis)}});
    nest = core::collapse(core::simplified(axes, 0));
  }

  [[nodiscard]] unsigned grid() const {
    return static_cast<unsigned>(std::clamp<index_t>(kernels::ceil_div<index_t>(nest.count, threads), 1, 1 << 16));
  }

  [[nodiscard]] __device__ std::byte* at(index_t number) const {
    kernels::offsets place[1];
    nest.locate(number, 0, place);
    return data + place[0].of[0] * element_bytes;
  }
};

__global__ void copy_elements(const __grid_constant__ strided_elements array, std::byte* packed, bool into_array) {
  for (index_t i = global_thread(); i < array.nest.count; i += grid_threads()) {
    std::byte* const copy = packed + i * array.element_bytes;
    memcpy(into_array ? array.at(i) : copy, into_array ? copy : array.at(i), array.element_bytes);
  }
}

/// Compares each part of a floating-point type, which are of type `T`.
template <class T>
__global__ void find_rounded_difference(const __grid_constant__ strided_elements array, const T* expected,
                                        double allowance, double typical_size, int* differs) {
  const index_t parts = array.element_bytes / sizeof(T);
  for (index_t i = global_thread(); i < array.nest.count * parts; i += grid_threads()) {
    const auto x = kernels::converted<double>(reinterpret_cast<const T*>(array.at(i / parts))[i % parts]);
    const auto y = kernels::converted<double>(expected[i]);
    const bool is_close =
        isfinite(y) ? fabs(x - y) <= allowance * fmax(fabs(y), typical_size) : x == y || (isnan(x) && isnan(y));
    if (!is_close) *differs = 1;
  }
}

__global__ void find_difference(const __grid_constant__ strided_elements array, const std::byte* expected,
                                int* differs) {
  for (index_t i = global_thread(); i < array.nest.count; i += grid_threads()) {
    for (index_t byte = 0; byte < array.element_bytes; ++byte) {
      if (array.at(i)[byte] != expected[i * array.element_bytes + byte]) *differs = 1;
    }
  }
}

using part_types = core::type_list<float, double, core::float16, core::bfloat16>;

std::size_t bytes_of(const written_array& array) {
  return core::checked_product(array.shape.size(), static_cast<index_t>(array.element_bytes));
}

template <class T>
double median_size(const std::vector<std::byte>& bytes) {
  constexpr std::size_t most_samples = 10007;
  const std::size_t count = bytes.size() / sizeof(T), samples = std::min(count, most_samples);
  std::vector<double> sizes;
  for (std::size_t i = 0; i < samples; ++i) {
    const double size =
        std::abs(kernels::converted<double>(reinterpret_cast<const T*>(bytes.data())[i * count / samples]));
    sizes.push_back(std::isfinite(size) ? size : 0);
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2];
}

}  // namespace

saved_array::saved_array(const context& gpu, const written_array& array)
    : gpu_(gpu), array_(array), before_(gpu, bytes_of(array)), expected_(gpu, bytes_of(array)), differs_(gpu, 1) {
  copy(before_.data(), false);
}

void saved_array::restore() { copy(before_.data(), true); }

void saved_array::keep_as_expected() {
  copy(expected_.data(), false);
  if (core::is_inexact(array_.type))
    typical_size_ = part_types::dispatch(core::part_of(array_.type),
                                         [&]<class T>(T) { return median_size<T>(expected_.download()); });
}

bool saved_array::is_as_expected() {
  const strided_elements array(array_);
  differs_.upload({0});
  if (core::is_inexact(array_.type)) {
    // A 16-bit result may also round the other way.
    const double allowance = rounding_allowance * core::sum_epsilon(array_.type) +
                             (core::is_narrow(array_.type) ? core::traits_of(array_.type).epsilon : 0);
    part_types::dispatch(core::part_of(array_.type), [&]<class T>(T) {
      find_rounded_difference<<<array.grid(), threads>>>(array, reinterpret_cast<const T*>(expected_.data()), allowance,
                                                         typical_size_, differs_.data());
    });
  } else {
    find_difference<<<array.grid(), threads>>>(array, expected_.data(), differs_.data());
  }
  core::check(cudaGetLastError(), "comparing a candidate's result");
  return differs_.download().front() == 0;
}

void saved_array::copy(std::byte* packed, bool into_array) const {
  strided_elements array(array_);
  std::array<void*, 3> arguments{&array, static_cast<void*>(&packed), &into_array};
  gpu_.wait();
  core::check(cudaLaunchKernel(copy_elements, array.grid(), threads, arguments.data()), "copying a written array");
  gpu_.wait();
}

}  // namespace warpnest::tuning
