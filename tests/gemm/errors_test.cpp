#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::row_major;

std::string planning_error(const wn::gemm_problem& problem, wn::errc code = wn::errc::invalid_argument) {
  return message_of([&] { const wn::gemm_plan<double> plan(wn::context::reference(), problem); }, code);
}

TEST_CASE("gemm names the extents that do not match") {
  CHECK(planning_error({row_major(1000, 8, 13), row_major(1000, 12, 8), row_major(1000, 8, 8)}) ==
        "gemm: b has 12 rows, but a has 13 columns (a is 1000x8x13, b is 1000x12x8, c is 1000x8x8)");
  CHECK_THAT(planning_error({row_major(2, 3), row_major(3, 4), row_major(5, 4)}),
             ContainsSubstring("c has 5 rows, but a has 2"));
  CHECK_THAT(planning_error({row_major(2, 3), row_major(3, 4), row_major(2, 5)}),
             ContainsSubstring("c has 5 columns, but b has 4"));
  CHECK_THAT(planning_error({row_major(7, 2, 3), row_major(3, 4), row_major(6, 2, 4)}),
             ContainsSubstring("a has 7 matrices, but c has 6"));
  CHECK_THAT(planning_error({row_major(2, 3), row_major(7, 3, 4), row_major(2, 4)}),
             ContainsSubstring("b has 7 matrices, but c has 1"));
  CHECK_THAT(planning_error({row_major(3), row_major(3, 4), row_major(1, 4)}), ContainsSubstring("a has rank 1"));
  CHECK_THAT(planning_error({.a = row_major(2, 2), .b = row_major(2, 2), .c = row_major(2, 2), .alignment = 24}),
             ContainsSubstring("power of two"));
}

TEST_CASE("gemm refuses an output whose elements share addresses") {
  const wn::layout input = row_major(4, 2, 2);
  CHECK_THAT(planning_error({input, input, {{4, 2, 2}, {0, 2, 1}}}),
             ContainsSubstring("the output c has a stride of 0"));
  CHECK_THAT(planning_error({input, input, {{4, 2, 2}, {2, 2, 1}}}),
             ContainsSubstring("the output c has axes that overlap"));
}

TEST_CASE("gemm refuses sizes whose bytes overflow") {
  const wn::layout huge = row_major(index_t{1} << 60, 2, 2);
  CHECK_THAT(planning_error({huge, huge, huge}, wn::errc::limit_exceeded), ContainsSubstring("63 bits"));
}

TEST_CASE("a refused gemm leaves its output as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  const std::vector<double> before{1, 2, 3, 4, 5, 6, 7, 8};
  const auto input = upload(ctx, before);
  auto memory = upload(ctx, before);
  const wn::layout shape = row_major(2, 2);
  const auto a = input.view(shape);
  const auto c = memory.view(shape);
  const wn::gemm_plan<double> plan(ctx, {shape, shape, shape});
  const auto* odd = reinterpret_cast<const double*>(reinterpret_cast<const char*>(input.data()) + 4);

  CHECK_THAT(message_of([&] { wn::gemm(ctx, c, a, c); }), ContainsSubstring("the output c shares memory with a"));
  CHECK_THAT(message_of([&] { plan(a, {memory.data() + 3, shape}, c); }), ContainsSubstring("shares memory with b"));
  CHECK_THAT(message_of([&] { wn::gemm(ctx, {memory.data() + 1, {{2, 2}, {3, 1}}}, a, c); }),
             ContainsSubstring("shares memory with a"));
  CHECK_THAT(message_of([&] { plan(a, {nullptr, shape}, c); }), ContainsSubstring("b is a null pointer"));
  CHECK_THAT(message_of([&] { plan({odd, shape}, a, c); }), ContainsSubstring("a must be aligned to 8 bytes"));
  CHECK_THAT(message_of([&] { plan(a.transposed(), a, c); }),
             ContainsSubstring("a is f64 2x2 with strides 1,2, but the plan is for f64 2x2 with strides 2,1"));
  CHECK(memory.download() == before);

  CHECK_NOTHROW(plan(a, {memory.data() + 4, shape}, c));
}

TEST_CASE("gemm refuses memory that its context cannot reach, on any call", "[gpu]") {
  const wn::context ctx = gpu();
  const auto a = upload(ctx, {2});
  auto c = upload(ctx, {5});
  wn::gemm(ctx, a.view(1, 1), a.view(1, 1), c.view(1, 1));
  CHECK_THAT(message_of([&] { wn::gemm(wn::context::reference(), a.view(1, 1), a.view(1, 1), c.view(1, 1)); }),
             ContainsSubstring("a is GPU memory"));

  int reaches_any_page = 0;
  cudaDeviceGetAttribute(&reaches_any_page, cudaDevAttrPageableMemoryAccess, 0);
  if (reaches_any_page != 0) SKIP("this GPU reaches all host memory");
  const double host = 3;
  CHECK_THAT(message_of([&] { wn::gemm(ctx, a.view(1, 1), {&host, row_major(1, 1)}, c.view(1, 1)); }),
             ContainsSubstring("b is host memory that the GPU cannot reach"));
  CHECK_THAT(message_of([&] { wn::gemm(ctx, a.view(1, 1), a.view(1, 1), c.view(1, 1), {.alpha = &host}); }),
             ContainsSubstring("alpha is host memory"));
  CHECK(c.download() == std::vector{4.0});
}

TEST_CASE("the strided-batched entry names a bad argument") {
  const wn::context ctx = wn::context::reference();
  std::vector<float> memory(64);
  const float one = 1;
  const auto call = [&](int trans, index_t m, index_t lda, const float* alpha) {
    return message_of([&] {
      wn::gemm_strided_batched(ctx, trans, 'N', m, 2, 2, alpha, memory.data(), lda, 0, memory.data(), 2, 0, &one,
                               memory.data() + 32, 4, 0, 1);
    });
  };
  CHECK_THAT(call('N', 4, 3, &one), ContainsSubstring("lda is 3, but that matrix is stored with 4 rows"));
  CHECK_THAT(call(7, 4, 4, &one), ContainsSubstring("trans_a is 7"));
  CHECK_THAT(call('N', -1, 4, &one), ContainsSubstring("m is -1"));
  CHECK_THAT(call('N', 4, 4, nullptr), ContainsSubstring("alpha is a null pointer"));
}

}  // namespace
}  // namespace test
