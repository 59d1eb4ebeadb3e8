/// Products of complex and 16-bit matrices, against known answers.
#include <cublas_v2.h>

#include <catch2/catch_template_test_macros.hpp>

#include "host/ops/operations.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/oracle.hpp"

namespace test {
namespace {

using wn::row_major;

// Row-major 2x2 matrices.
const complexes left{{1, 2}, {3, -1}, {0, 1}, {2, 0}}, right{{2, 1}, {0, -1}, {1, 1}, {4, 2}};

TEST_CASE("gemm multiplies complex matrices, and conjugates either without a copy") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> a(ctx, left), b(ctx, right);
  wn::buffer<complex> c(ctx, complexes(4, {nan, nan}));
  const auto product = [&](const wn::view<const complex>& x, const wn::view<const complex>& y) {
    wn::gemm(ctx, x, y, c.view(2, 2));
    return c.download();
  };
  CHECK(product(a.view(2, 2), b.view(2, 2)) == complexes{{4, 7}, {16, 1}, {1, 4}, {9, 4}});
  CHECK(product(a.view(2, 2).conjugated(), b.view(2, 2)) == complexes{{6, 1}, {8, 9}, {3, 0}, {7, 4}});
  CHECK(product(a.view(2, 2), b.view(2, 2).conjugated()) == complexes{{6, -1}, {8, -9}, {3, 0}, {7, -4}});
  CHECK(product(a.view(2, 2).conjugated().conjugated(), b.view(2, 2)) == complexes{{4, 7}, {16, 1}, {1, 4}, {9, 4}});
  wn::gemm(ctx, a.view(2, 2), b.view(2, 2), c.view(2, 2), {.alpha = {0, 1}, .beta = complex{0, -2}});
  CHECK(c.download() == complexes{{7, -4}, {1, -16}, {4, -1}, {4, -9}});
}

TEST_CASE("the BLAS-style calls conjugate for the letter C, and only then") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> a(ctx, left), b(ctx, right);
  wn::buffer<complex> c(ctx, 1);
  const wn::buffer<const complex*> inputs(ctx, std::vector{a.data(), b.data()});
  const wn::buffer<complex*> output(ctx, std::vector{c.data()});
  const complex one = 1, zero = 0;
  const auto [trans, expected] =
      GENERATE(table<int, complex>({{'C', {5, -6}}, {CUBLAS_OP_C, {5, -6}}, {'T', {-1, 2}}}));
  wn::gemm_strided_batched(ctx, trans, 'N', 1, 1, 2, &one, a.data(), 2, 0, b.data(), 2, 0, &zero, c.data(), 1, 0, 1);
  CHECK(c.download() == complexes{expected});
  wn::gemm_batched(ctx, trans, 'N', 1, 1, 2, &one, inputs.data(), 2, inputs.data() + 1, 2, &one, output.data(), 1, 1);
  CHECK(c.download() == complexes{2.0 * expected});
}

TEST_CASE("a plan refuses a view that is not conjugated as planned") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> a(ctx, left);
  wn::buffer<complex> c(ctx, complexes(4, 9));
  const wn::layout square = row_major(2, 2);
  const wn::gemm_plan<complex> plan(ctx, {.a = square, .b = square, .c = square, .conjugate_a = true});
  CHECK(message_of([&] { plan(a.view(2, 2), a.view(2, 2), c.view(2, 2)); }) ==
        "gemm: a is not conjugated, but the plan is for one that is");
  CHECK(message_of([&] { plan(a.view(2, 2).conjugated(), a.view(2, 2).conjugated(), c.view(2, 2)); }) ==
        "gemm: b is conjugated, but the plan is for one that is not");
  CHECK(c.download() == complexes(4, 9));
}

TEST_CASE("the reference context takes complex numbers that are aligned only as their parts are") {
  struct alignas(16) {
    double before;
    complex a, factor, c;
  } all{0, {1, 2}, {0, 1}, {1, 1}};
  const wn::view a(&all.a, row_major(1, 1));
  wn::gemm(wn::context::reference(), a, a, wn::view(&all.c, row_major(1, 1)), {.alpha = &all.factor, .beta = 1});
  CHECK(all.c == complex{-3, -2});
}

TEMPLATE_TEST_CASE("a 16-bit product is summed in FP32 and rounded once", "", float16, bfloat16) {
  const auto ctx = GENERATE(runnable_contexts());
  // A 16-bit sum would stop growing at 2048 or before. 4096 + 4095 is 8192 in both types, and the difference is exact.
  const auto ones = upload_as<TestType>(ctx, std::vector(4095, 1.0));
  auto c = upload_as<TestType>(ctx, {4096});
  wn::gemm(ctx, ones.view(1, 4095), ones.view(4095, 1), c.view(1, 1), {.beta = 1});
  CHECK(doubles_of(c) == std::vector{8192.0});
  wn::gemm(ctx, ones.view(1, 4095), ones.view(4095, 1), c.view(1, 1), {.alpha = 2, .beta = -1});
  CHECK(doubles_of(c) == std::vector{-2.0});
}

TEST_CASE("a line says which inputs are conjugated, and a real type ignores that") {
  const auto line_of = [](const std::string& line) { return wn::ops::parse_problem(line)->key().line; };
  for (const std::string trans : {"cn", "nc", "rt", "cr"}) {
    const std::string line = "gemm type=c64 m=3 n=4 k=5 batch=6 trans=" + trans;
    CHECK(line_of(line) == line);
  }
  CHECK(line_of("gemm type=f16 m=3 n=4 k=5 batch=6 trans=cr align=2") ==
        "gemm type=f16 m=3 n=4 k=5 batch=6 trans=tn align=2");
  // A row-major c makes it the transposed product, whose inputs are exchanged.
  CHECK(line_of("gemm type=c64 m=3 n=4 k=5 trans=cn c_strides=0,4,1") == "gemm type=c64 m=4 n=3 k=5 batch=1 trans=tr");
}

TEST_CASE("each described GPU gets a launch that fills it, in every type") {
  const wn::context ctx = described(GENERATE("t4", "h100"), {.use_tables = false});
  for (const char* line : {"gemm type=c64 m=3 n=3 k=3 batch=1e6 trans=cn", "gemm type=c128 m=24 n=24 k=24 batch=2e4",
                           "gemm type=bf16 m=23 n=23 k=23 batch=1e5 align=2"})
    check_launch(ctx, line, true);
}

}  // namespace
}  // namespace test
