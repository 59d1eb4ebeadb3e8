#include <random>

#include "host/support/text.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"
#include "warpnest/nest.cuh"

namespace test {

struct moments {
  long count, first, second;

  __host__ __device__ moments operator+(const moments& more) const {
    return {count + more.count, first + more.first, second + more.second};
  }
};

// nvcc needs the functions that hold device lambdas to have names that can be seen from outside.

/// Adds to each output, so that a second store would show.
void add_moments(const wn::context& ctx, const int* weights, long* out, int rows, int columns, int depth, int width,
                 const wn::nest_options& options) {
  wn::nest<moments>(
      ctx, wn::extents{rows, 1, columns}, wn::extents{depth, width},
      [=] __host__ __device__(int j, int zero, int i, int k, int l) {
        return moments{1 + zero, (j + 2L * i) * weights[k * width + l], 1L * k * l};
      },
      [=] __host__ __device__(int j, int, int i, const moments& sum) {
        long* const mine = out + 3 * (j * columns + i);
        mine[0] += sum.count;
        mine[1] += sum.first;
        mine[2] += sum.second;
      },
      options);
}

void nearest_square(const wn::context& ctx, float* out, int count, int roots) {
  wn::nest(
      ctx, wn::extents{count}, wn::extents{roots},
      [] __host__ __device__(int i, int root) { return fabsf(static_cast<float>(i - root * root)); },
      [] __host__ __device__(float x, float y) { return fminf(x, y); }, INFINITY,
      [=] __host__ __device__(int i, float least) { out[i] = least; });
}

void collapse_only(const wn::context& ctx, double* out, index_t rows) {
  wn::nest<double>(
      ctx, wn::extents{rows, 2}, wn::extents{}, [] __host__ __device__(index_t j, index_t i) { return 10.0 * j + i; },
      [=] __host__ __device__(index_t j, index_t i, double value) { out[2 * j + i] = value; });
}

void sum_of_products(const wn::context& ctx, long* out, index_t n) {
  wn::nest<long>(
      ctx, wn::extents{}, wn::extents{n, n}, [] __device__(index_t j, index_t i) { return j * (i % 3); },
      [=] __device__(long sum) { *out = sum; });
}

void check_moments(const wn::context& ctx, int rows, int columns, int depth, int width,
                   const wn::nest_options& options) {
  std::mt19937 generator(rows);
  std::vector<int> weights(depth * width);
  long total = 0;
  for (int& weight : weights) total += weight = static_cast<int>(generator() % 100);
  std::vector<long> expected;
  for (int j = 0; j < rows; ++j) {
    for (int i = 0; i < columns; ++i)
      expected.insert(expected.end(), {7L + depth * width, 7 + (j + 2 * i) * total,
                                       7 + depth * (depth - 1L) * width * (width - 1) / 4});
  }
  const wn::buffer<int> in(ctx, weights);
  wn::buffer<long> out(ctx, std::vector<long>(expected.size(), 7));
  add_moments(ctx, in.data(), out.data(), rows, columns, depth, width, options);
  CHECK(out.download() == expected);
}

TEST_CASE("nest sums a struct over inner loops, and stores each result once", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto adjacent = GENERATE(wn::nest_loop::last_inner, wn::nest_loop::last_outer);
  for (const auto& [rows, columns, depth, width] :
       {std::array{300, 7, 1, 3}, {13, 11, 40, 40}, {1, 1, 900, 71}, {2, 3, 0, 5}, {0, 3, 2, 2}})
    check_moments(ctx, rows, columns, depth, width, {.adjacent = adjacent});
}

TEST_CASE("every schedule of nest is right", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto adjacent = GENERATE(wn::nest_loop::last_inner, wn::nest_loop::last_outer);
  check_moments(ctx, 5, 7, 41, 53, {.adjacent = adjacent, .pin = "plain"});
  for (const char* kernel : {"strided", "brief"}) {
    for (const int lanes : {1, 2, 4, 8, 16, 32, 256}) {
      for (const int blocks_per_sm : {0, 2}) {
        const std::string pin = wn::core::formatted("{}:lanes={},blocks_per_sm={}", kernel, lanes, blocks_per_sm);
        INFO(pin);
        check_moments(ctx, 5, 7, 41, 53, {.adjacent = adjacent, .pin = pin});
      }
    }
  }
}

TEST_CASE("nest takes the caller's operator, and no inner loops at all", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  wn::buffer<float> distances(ctx, 8);
  nearest_square(ctx, distances.data(), 8, 1000);
  CHECK(distances.download() == std::vector<float>{0, 0, 1, 1, 0, 1, 2, 2});
  nearest_square(ctx, distances.data(), 8, 0);
  CHECK(distances.download() == std::vector<float>(8, INFINITY));
  wn::buffer<double> values(ctx, 4);
  collapse_only(ctx, values.data(), 2);
  CHECK(values.download() == std::vector{0.0, 1.0, 10.0, 11.0});
}

TEST_CASE("nest counts past 2^31 iterations", "[gpu]") {
  const wn::context ctx = gpu();
  wn::buffer<long> out(ctx, 1);
  for (const index_t n : {46338, 46344, 90000}) {
    sum_of_products(ctx, out.data(), n);
    CHECK(out.download().front() == n * (n - 1) / 2 * n);
  }
}

TEST_CASE("nest is planned and run inside a capture", "[gpu]") {
  const wn::context ctx = gpu();
  const wn::buffer<int> weights(ctx, std::vector(90000, 1));
  wn::buffer<long> out(ctx, std::vector<long>(3));
  const auto stream = wn::tuning::make_stream();
  const auto graph = wn::tuning::capture(
      stream.get(), [&] { add_moments(ctx, weights.data(), out.data(), 1, 1, 300, 300, {.stream = stream.get()}); });
  for (int replay = 0; replay < 2; ++replay) REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
  CHECK(out.download().front() == 180000);
}

TEST_CASE("nest refuses bad extents, and device lambdas on the reference context") {
  const wn::context host = wn::context::reference();
  long out = 5;
  CHECK_THAT(message_of([&] { collapse_only(host, nullptr, -4); }), ContainsSubstring("outer extent 1 is -4"));
  CHECK_THAT(message_of([&] { sum_of_products(host, &out, 1L << 32); }, wn::errc::limit_exceeded),
             ContainsSubstring("63 bits"));
  CHECK_THAT(message_of([&] { sum_of_products(host, &out, 3); }),
             ContainsSubstring("nest: the reference context needs"));
  CHECK(out == 5);
}

}  // namespace test
