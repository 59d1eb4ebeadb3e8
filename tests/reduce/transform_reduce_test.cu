#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <cuda/std/functional>

#include "tests/support/support.hpp"
#include "tuning/timer.hpp"
#include "warpnest/transform_reduce.cuh"

namespace test {

struct interval {
  float low, high;
  long count;
};

// nvcc needs the functions that hold device lambdas to have names that can be seen from outside.

long sum_of_squares(const wn::context& ctx, index_t n) {
  return wn::transform_reduce_and_wait(
      ctx, n, [] __host__ __device__(index_t i) { return i * i; }, cuda::std::plus<>{}, 0L);
}

interval range_of_parabola(const wn::context& ctx, index_t n) {
  const auto term = [] __host__ __device__(index_t i) {
    const auto value = static_cast<float>((i - 100) * (i - 100) + 5);
    return interval{value, value, 1};
  };
  const auto hull = [] __host__ __device__(interval x, interval y) {
    return interval{fminf(x.low, y.low), fmaxf(x.high, y.high), x.count + y.count};
  };
  return wn::transform_reduce_and_wait(ctx, n, term, hull, interval{INFINITY, -INFINITY, 0});
}

float harmonic(const wn::context& ctx, int n, bool reproducible) {
  const thrust::counting_iterator<int> first(1);
  return wn::transform_reduce_and_wait(ctx, first, first + n,
                                       [] __host__ __device__(int i) { return 1.0F / static_cast<float>(i); },
                                       std::plus<float>{}, 0.0F, {.reproducible = reproducible});
}

void count_visits(const wn::context& ctx, int* visits, index_t n, int step, int* total, cudaStream_t stream) {
  wn::transform_reduce(ctx, n, [=] __device__(index_t i) { return visits[i] += step; }, cuda::std::plus<>{}, 0, total,
                       {.stream = stream});
}

double largest_difference(const wn::context& ctx, const thrust::device_vector<double>& x,
                          const thrust::device_vector<double>& y) {
  const auto first = thrust::make_zip_iterator(x.begin(), y.begin());
  return wn::transform_reduce_and_wait(
      ctx, first, first + static_cast<index_t>(x.size()),
      [] __device__(thrust::tuple<double, double> pair) { return fabs(thrust::get<0>(pair) - thrust::get<1>(pair)); },
      [] __device__(double a, double b) { return fmax(a, b); }, 0.0);
}

TEST_CASE("transform_reduce sums over a range of any length", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  for (const index_t n : {0, 1, 33, 2049, 1000003}) CHECK(sum_of_squares(ctx, n) == (n - 1) * n * (2 * n - 1) / 6);
  CHECK_THAT(message_of([&] { sum_of_squares(ctx, -1); }), ContainsSubstring("the count is -1"));
}

TEST_CASE("transform_reduce takes the caller's struct and operator", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const interval found = range_of_parabola(ctx, 4001);
  CHECK(found.low == 5);
  CHECK(found.high == 3900 * 3900 + 5);
  CHECK(found.count == 4001);
  CHECK(range_of_parabola(ctx, 300000).count == 300000);
}

TEST_CASE("transform_reduce adds floats accurately, and reproducibly if asked", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr double exact = 14.392726722865724;  // The millionth harmonic number.
  CHECK(std::abs(harmonic(ctx, 1000000, false) - exact) < 4e-6);
  CHECK(std::abs(harmonic(ctx, 1000000, true) - exact) < 1e-6);
  CHECK(harmonic(ctx, 1000000, true) == harmonic(wn::context::reference(), 1000000, true));
}

TEST_CASE("transform_reduce calls a device lambda once for each index, with its latest captures, in a graph too",
          "[gpu][kernels]") {
  const wn::context ctx = gpu();
  constexpr index_t n = 100001;
  wn::buffer<int> visits(ctx, std::vector(n, 0)), total(ctx, 1);
  const auto stream = wn::tuning::make_stream();

  const auto graph =
      wn::tuning::capture(stream.get(), [&] { count_visits(ctx, visits.data(), n, 1, total.data(), stream.get()); });
  count_visits(ctx, visits.data(), n, 10, total.data(), stream.get());
  cudaGraphLaunch(graph.get(), stream.get());

  CHECK(visits.download() == std::vector(n, 11));
  CHECK(total.download()[0] == 11 * n);
}

TEST_CASE("transform_reduce runs over Thrust's iterators", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  thrust::device_vector<double> x(50000, 1.0), y(50000, 1.5);
  y[31234] = -2;
  CHECK(largest_difference(ctx, x, y) == 3);
}

TEST_CASE("transform_reduce takes a pin, and refuses one that it does not have") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto count = [&](const std::string& pin) {
    return wn::transform_reduce_and_wait(ctx, 1000, cuda::std::identity{}, cuda::std::plus<>{}, 0.0, {.pin = pin});
  };
  CHECK(count("plain") == 499500);
  CHECK_THAT(message_of([&] { count("brief"); }), ContainsSubstring("its kernels are strided, plain"));
}

TEST_CASE("the reference context refuses a lambda that is for the device alone") {
  int visits = 0, total = 0;
  CHECK_THAT(message_of([&] { count_visits(wn::context::reference(), &visits, 1, 1, &total, nullptr); }),
             ContainsSubstring("__host__ __device__"));
}

}  // namespace test
