/// Reductions of complex and 16-bit arrays, against known answers.
#include <catch2/catch_template_test_macros.hpp>

#include "tests/support/numbers.hpp"

namespace test {
namespace {

TEST_CASE("dot conjugates its first argument, as numpy.vdot does") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::wait_options options{.reproducible = GENERATE(false, true)};
  const wn::buffer<complex> x(ctx, complexes{{1, 2}, {3, 4}}), y(ctx, complexes{{5, 6}, {7, 8}});
  CHECK(wn::dot_and_wait(ctx, x.view(2), y.view(2), options) == complex{70, -8});
  CHECK(wn::dot_and_wait(ctx, y.view(2), x.view(2), options) == complex{70, 8});
  CHECK(wn::dot_and_wait(ctx, x.view(2).conjugated(), y.view(2), options) == complex{-18, 68});
  CHECK(wn::weighted_dot_and_wait(ctx, x.view(2), x.view(2), y.view(2), options) == complex{200, 230});
  CHECK(wn::sum_and_wait(ctx, x.view(2).conjugated(), options) == complex{4, -6});
}

TEST_CASE("the dot of a complex vector with itself is exactly real") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> x(ctx, complexes{{0.1, 0.7}, {1.0 / 3, -0.9}});
  CHECK(wn::dot_and_wait(ctx, x.view(2), x.view(2)).imag() == 0);
}

TEST_CASE("the norm and the largest absolute value of complex numbers are real, and stay in range") {
  const auto ctx = GENERATE(runnable_contexts());
  const double size = GENERATE(1.0, 0x1p900, 0x1p-900);
  const wn::buffer<complex> x(ctx, complexes{{3 * size, -4 * size}, {0, 12 * size}, {INFINITY, nan}});
  CHECK(wn::norm2_and_wait(ctx, x.view(2)) == 13 * size);
  CHECK(std::abs(wn::max_abs_and_wait(ctx, x.view(1)) / size - 5) < 4e-15);
  CHECK(std::isnan(wn::max_abs_and_wait(ctx, x.view(3))));
  wn::buffer<complex> out(ctx, 1);
  CHECK(message_of([&] { wn::norm2(ctx, x.view(2), out.view()); }) == "norm2: out is c128, but must be f64");
}

TEST_CASE("the other extrema refuse complex numbers") {
  const wn::context ctx = wn::context::reference();
  const wn::buffer<complex> x(ctx, complexes(2));
  for (const std::string& message :
       {message_of([&] { wn::min_and_wait(ctx, x.view(2)); }), message_of([&] { wn::max_and_wait(ctx, x.view(2)); }),
        message_of([&] { wn::argmin_and_wait(ctx, x.view(2)); }),
        message_of([&] { wn::argmax_and_wait(ctx, x.view(2)); })})
    CHECK_THAT(message, ContainsSubstring("x is c128, but must be one of f32, f64"));
}

TEMPLATE_TEST_CASE("a 16-bit reduction sums in FP32, and its output may keep that", "", float16, bfloat16) {
  const auto ctx = GENERATE(runnable_contexts());
  std::vector values(4097, 1.0);
  values[77] = -2;
  const auto x = upload_as<TestType>(ctx, values);
  auto narrow = upload_as<TestType>(ctx, {nan, 7});
  wn::buffer<float> wide(ctx, 1);
  wn::dot(ctx, x.view(4096), x.view(4096), wide.view());
  CHECK(wide.download() == std::vector{4099.0F});
  wn::sum(ctx, x.view(4097).sliced(0, 78, 4097), wide.view());
  CHECK(wide.download() == std::vector{4019.0F});
  wn::reduce_plan<TestType>(ctx, {.inputs = {wn::row_major(4097)}, .out_type = wn::dtype::f32})({x.view(4097)},
                                                                                                wide.view());
  CHECK(wide.download() == std::vector{4094.0F});
  wn::norm2(ctx, x.view(4093), narrow.view());
  CHECK(doubles_of(narrow) == std::vector{64.0, 7.0});
  CHECK(wn::min_and_wait(ctx, x.view(4097)) == -2);
  CHECK(wn::argmin_and_wait(ctx, x.view(4097)) == 77);
  CHECK(wn::max_and_wait(ctx, x.view(0)) == -INFINITY);
  auto doubles = upload(ctx, {0});
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(3), doubles.view()); }), ContainsSubstring("f16 or f32"));
}

}  // namespace
}  // namespace test
