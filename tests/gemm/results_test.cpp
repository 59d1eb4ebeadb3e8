#include <cmath>
#include <numeric>

#include "tests/support/support.hpp"

namespace test {
namespace {

using values = std::vector<double>;

TEST_CASE("gemm gives a known product in any order of storage") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {1, 2, 3, 4, 5, 6});
  const auto b = upload(ctx, {7, 8, 9, 10, 11, 12});
  const auto b_by_columns = upload(ctx, {7, 9, 11, 8, 10, 12});
  auto c = upload(ctx, values(4, nan));

  wn::gemm(ctx, a.view(2, 3), b.view(3, 2), c.view(2, 2));
  CHECK(c.download() == values{58, 64, 139, 154});

  wn::gemm(ctx, a.view(1, 2, 3), b_by_columns.view(wn::column_major(3, 2)), c.view(1, 2, 2).transposed());
  CHECK(c.download() == values{58, 139, 64, 154});

  wn::gemm(ctx, a.view(2, 3).sliced(0, 1, -1, -1), b.view(3, 2), c.view(2, 2));
  CHECK(c.download() == values{139, 154, 58, 64});
}

TEST_CASE("gemm applies alpha and beta from the host or from the context's memory") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {1, 2}), b = upload(ctx, {3, 4}), factors = upload(ctx, {2, 10});
  auto c = upload(ctx, {5});

  wn::gemm(ctx, a.view(1, 2), b.view(2, 1), c.view(1, 1), {.alpha = -1.0, .beta = 3});
  CHECK(c.download() == values{4});
  wn::gemm(ctx, a.view(1, 2), b.view(2, 1), c.view(1, 1), {.alpha = factors.data(), .beta = factors.data() + 1});
  CHECK(c.download() == values{62});
  wn::gemm(ctx, a.view(1, 2), b.view(2, 1), c.view(1, 1),
           {.alpha = wn::scalar<double>::ratio(factors.data() + 1, factors.data(), -1)});
  CHECK(c.download() == values{-55});
}

TEST_CASE("gemm never reads c when beta is zero") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {1, 2}), b = upload(ctx, {3, 4});
  auto c = upload(ctx, {nan});
  wn::gemm(ctx, a.view(1, 1, 2), b.view(1, 2, 1), c.view(1, 1, 1), {.beta = 0.0});
  CHECK(c.download() == values{11});
}

TEST_CASE("gemm gives beta c and reads no input when alpha or k is zero") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto poisoned = upload(ctx, values(4, nan));
  const double* none = nullptr;
  auto c = upload(ctx, {1, 2, 3, 4});

  wn::gemm(ctx, poisoned.view(2, 2), poisoned.view(2, 2), c.view(2, 2), {.alpha = 0, .beta = 2});
  wn::gemm(ctx, {none, wn::row_major(2, 2)}, {none, wn::row_major(2, 2)}, c.view(2, 2), {.alpha = 0, .beta = 3});
  wn::gemm(ctx, {none, wn::row_major(2, 0)}, {none, wn::row_major(0, 2)}, c.view(2, 2), {.alpha = HUGE_VAL, .beta = 5});
  CHECK(c.download() == values{30, 60, 90, 120});
}

TEST_CASE("an empty gemm does nothing, even with null pointers") {
  const auto ctx = GENERATE(runnable_contexts());
  float* none = nullptr;
  CHECK_NOTHROW(
      wn::gemm(ctx, {none, wn::row_major(0, 2, 3)}, {none, wn::row_major(0, 3, 4)}, {none, wn::row_major(0, 2, 4)}));
  CHECK_NOTHROW(
      wn::gemm(ctx, {none, wn::row_major(5, 0, 3)}, {none, wn::row_major(5, 3, 4)}, {none, wn::row_major(5, 0, 4)}));
}

TEST_CASE("one matrix serves a whole batch, on either side") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::layout shared = GENERATE(wn::row_major(2, 2), wn::row_major(1, 2, 2), wn::layout{{2, 2, 2}, {0, 2, 1}});
  const auto exchange = upload(ctx, {0, 1, 1, 0});
  const auto batch = upload(ctx, {1, 2, 3, 4, 5, 6, 7, 8});
  auto c = upload(ctx, values(8, nan));

  wn::gemm(ctx, exchange.view(shared), batch.view(2, 2, 2), c.view(2, 2, 2));
  CHECK(c.download() == values{3, 4, 1, 2, 7, 8, 5, 6});
  wn::gemm(ctx, batch.view(2, 2, 2), exchange.view(shared), c.view(2, 2, 2));
  CHECK(c.download() == values{2, 1, 4, 3, 6, 5, 8, 7});
}

TEST_CASE("gemm accepts operands interleaved in one array") {
  const auto ctx = GENERATE(runnable_contexts());
  auto all = upload(ctx, {2, 3, nan, 4, 5, nan});
  const auto part = [&](index_t i) { return all.view(2, 3, 1).sliced(1, i, i + 1); };
  wn::gemm(ctx, part(0), part(1), part(2));
  CHECK(all.download() == values{2, 3, 6, 4, 5, 20});
}

TEST_CASE("a plan is right on pointers less aligned than it was made for") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::layout shape = wn::row_major(50, 4, 4);
  const wn::gemm_plan<double> plan(ctx, {shape, shape, shape});
  const auto ones = upload(ctx, values(801, 1));
  auto c = upload(ctx, values(802, -1));

  plan({ones.data() + 1, shape}, ones.view(shape), {c.data() + 1, shape});

  values expected(802, 4);
  expected.front() = expected.back() = -1;
  CHECK(c.download() == expected);
}

TEST_CASE("no kernel of gemm lowers FP32 to TF32", "[gpu]") {
  const wn::context ctx = gpu();
  constexpr index_t size = 32;
  const float fine = 1 + 0x1p-12F;
  std::vector<float> identity(size * size);
  for (index_t i = 0; i < size; ++i) identity[i * size + i] = 1;
  const wn::buffer<float> a(ctx, std::vector(size * size, fine)), b(ctx, identity);
  const wn::layout shape = wn::row_major(size, size);
  for (const char* kernel : {"plain", "block_dot", "tiled", "staged", "cublas"}) {
    wn::buffer<float> c(ctx, std::vector(size * size, 0.0F));
    wn::gemm_plan<float>(ctx, {shape, shape, shape}, {.pin = kernel})(a.view(shape), b.view(shape), c.view(shape));
    CHECK(c.download() == a.download());
  }
}

TEST_CASE("the same gemm gives the same bits a hundred times", "[gpu]") {
  const wn::context ctx = gpu();
  constexpr index_t k = 20000;
  values inputs(4 * k);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = std::sin(static_cast<double>(i));
  const auto a = upload(ctx, inputs);
  auto c = upload(ctx, values(16));
  const wn::gemm_plan<double> plan(ctx, {wn::row_major(4, k), wn::row_major(k, 4), wn::row_major(4, 4)},
                                   {.pin = GENERATE("plain", "block_dot", "tiled", "staged", "cublas")});
  plan(a.view(4, k), a.view(k, 4), c.view(4, 4));
  const values first = c.download();
  for (int run = 0; run < 100; ++run) {
    plan(a.view(4, k), a.view(k, 4), c.view(4, 4));
    REQUIRE(c.download() == first);
  }
}

TEST_CASE("the strided-batched entry takes BLAS's column-major arguments") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {1, 2, 3, nan, 4, 5, 6, nan});  // 3x2 with a leading dimension of 4, shared by the batch.
  const auto b = upload(ctx, {1, 0, 0, 1, 1, 1});
  auto c = upload(ctx, {10, 20, -7, 30, 40});
  const double alpha = 2, beta = 1;

  wn::gemm_strided_batched(ctx, 'T', 'n', 2, 1, 3, &alpha, a.data(), 4, 0, b.data(), 3, 3, &beta, c.data(), 2, 3, 2);

  CHECK(c.download() == values{12, 28, -7, 42, 70});
}

}  // namespace
}  // namespace test
