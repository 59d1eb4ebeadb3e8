#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using values = std::vector<double>;

const edge_cases_for this_operation({"axpby type=f32 shape=", "x8 ", "x_strides=0,1", "y_strides=0,1"});

TEST_CASE("fill sets a strided view and nothing else, from the host or from the context's memory") {
  const auto ctx = GENERATE(runnable_contexts());
  wn::buffer<int> y(ctx, std::vector(6, -1));
  const wn::buffer<int> value(ctx, std::vector{8});
  wn::fill(ctx, 5, y.view(2, 3).sliced(1, 0, 3, 2));
  wn::fill_plan<int>(ctx, {.y = wn::layout()})(value.data(), {y.data() + 1, wn::layout()});
  CHECK(y.download() == std::vector{5, 8, 5, 5, -1, 5});
}

TEST_CASE("axpby gives a known answer, across layouts") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {1, 2, 3, 4}), factors = upload(ctx, {6, 3});
  auto y = upload(ctx, {10, 20, 30, 40});
  wn::axpby(ctx, x.view(2, 2).transposed(), y.view(2, 2), {.alpha = 2});
  CHECK(y.download() == values{12, 26, 34, 48});
  const wn::axpby_plan<double> plan(ctx, {wn::row_major(4), wn::row_major(4)});
  plan(x.view(4), y.view(4),
       {.alpha = factors.data(), .beta = wn::scalar<double>::ratio(factors.data() + 1, factors.data(), -1)});
  CHECK(y.download() == values{0, -1, 1, 0});
}

TEST_CASE("axpby does not read an operand whose factor is zero") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {1, 2});
  auto y = upload(ctx, {nan, nan});
  wn::axpby(ctx, x.view(2), y.view(2), {.beta = 0});
  wn::axpby(ctx, {static_cast<double*>(nullptr), wn::row_major(2)}, y.view(2), {.alpha = 0, .beta = 3});
  CHECK(y.download() == values{3, 6});
}

TEST_CASE("a bad update gets a clear error, and changes nothing") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {1, 2, 3});
  auto y = upload(ctx, {4, 5, 6});
  CHECK_THAT(message_of([&] { wn::axpby(ctx, x.view(3), y.view(2)); }), ContainsSubstring("axpby: y is 2, but x is 3"));
  CHECK_THAT(message_of([&] { wn::axpby(ctx, y.view(2), y.view(3).sliced(0, 1, 3)); }),
             ContainsSubstring("shares memory with x"));
  CHECK_THAT(message_of([&] { wn::fill(ctx, 0, y.view({{3}, {0}})); }), ContainsSubstring("stride of 0"));
  CHECK(y.download() == values{4, 5, 6});
}

TEST_CASE("a fill of integers refuses a number that they cannot hold") {
  const auto ctx = GENERATE(runnable_contexts());
  wn::buffer<int> y(ctx, 1);
  wn::fill(ctx, -2147483648.0, y.view(1));
  for (const double number : {2.5, 2147483648.0, nan})
    CHECK_THAT(message_of([&] { wn::fill(ctx, number, y.view(1)); }), ContainsSubstring("not a whole number"));
  CHECK_THAT(message_of([&] { wn::fill(ctx, 3000000000LL, y.view(1)); }), ContainsSubstring("not a whole number"));
  CHECK(y.download() == std::vector{std::numeric_limits<int>::min()});
}

TEST_CASE("axpby converts between real types, in the wider one and with one rounding") {
  const auto ctx = GENERATE(runnable_contexts());
  // The first is just above a tie of two __half numbers, and as a float it would be the tie itself.
  const auto x = upload(ctx, {1 + 0x1p-11 + 0x1p-40, 1e6, -0x1p-24});
  auto narrow = upload_as<float16>(ctx, {nan, nan, nan});
  wn::axpby(ctx, x.view(3), narrow.view(3), {.beta = 0});
  CHECK(doubles_of(narrow) == values{1 + 0x1p-10, INFINITY, -0x1p-24});

  const auto step = upload(ctx, {0x1p-40});
  const auto single = upload_as<float>(ctx, {3});
  auto y = upload(ctx, {1});
  wn::axpby(ctx, single.view(1), y.view(1), {.alpha = step.data()});
  CHECK(y.download() == values{1 + 0x3p-40});
  auto residual = upload_as<float>(ctx, {1});
  wn::axpby_plan<double, float>(ctx, {wn::row_major(1), wn::row_major(1)})(y.view(1), residual.view(1), {.beta = -1});
  CHECK(doubles_of(residual) == values{0x3p-40});
}

TEST_CASE("axpby converts between the complex types, and conjugates") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<std::complex<float>> x(ctx, std::vector<std::complex<float>>{{1, 2}, {INFINITY, 3}});
  wn::buffer<complex> y(ctx, complexes(2, {10, 20}));
  wn::axpby(ctx, x.view(2).conjugated(), y.view(2));
  CHECK(y.download() == complexes{{11, 18}, {INFINITY, 17}});
  const wn::buffer<complex> parts(ctx, complexes{{0, 20}, {4, 2}});
  wn::axpby(ctx, x.view(1), y.view(1),
            {.alpha = wn::scalar<complex>::ratio(parts.data(), parts.data() + 1, -1), .beta = 0});
  CHECK(y.download().front() == complex{6, -8});
  auto real = upload(ctx, {0, 0});
  CHECK(message_of([&] { wn::axpby(ctx, x.view(2), real.view(2)); }) == "axpby: y is f64, but must be c64 or c128");
}

TEST_CASE("axpby works in place only within one type") {
  const auto ctx = GENERATE(runnable_contexts());
  auto y = upload_as<float16>(ctx, {1, 2});
  const wn::view same(reinterpret_cast<bfloat16*>(y.data()), wn::row_major(2));
  CHECK_THAT(message_of([&] { wn::axpby(ctx, same, y.view(2)); }), ContainsSubstring("shares memory with x"));
}

const std::vector<std::string> layouts{"n=1",
                                       "n=3",
                                       "n=70003",
                                       "n=1001 align=8",
                                       "n=500 y_strides=-3",
                                       "shape=9x8x12 y_strides=200,16,1",
                                       "shape=9x7x5 y_strides=1,65,9"};

TEST_CASE("every candidate of fill and axpby is right", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string head = GENERATE("fill type=f32 ", "fill type=f64 ", "fill type=i32 ", "fill type=i64 ",
                                    "axpby type=f32 ", "axpby type=f64 ");
  for (const std::string& layout : layouts) {
    const std::set<std::string> names = listed(ctx, head + layout);
    check_candidates(ctx, wn::ops::parse_problem(head + layout), {names.begin(), names.end()}, 0);
    check_precompiled_and_favourites(head + layout);
  }
}

TEST_CASE("every candidate of fill and axpby is right in every pair of types", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  std::vector<std::string> heads{"fill type=c64 ", "fill type=c128 ", "fill type=f16 align=2 ", "fill type=bf16 "};
  for (const wn::dtype x : wn::core::inexact_types::all()) {
    for (const wn::dtype y : wn::detail::axpby_operation().operands.back().allowed_types(x))
      heads.push_back(
          wn::core::formatted("axpby type={} y_type={} conjugate=0 ", wn::core::name_of(x), wn::core::name_of(y)));
  }
  for (const std::string& head : heads) {
    for (const char* layout : {"n=5003", "shape=9x8x16 y_strides=200,24,1", "shape=9x7x5 y_strides=1,65,9"}) {
      const std::set<std::string> names = listed(ctx, head + layout);
      check_candidates(ctx, wn::ops::parse_problem(head + layout), {names.begin(), names.end()}, 0);
      check_precompiled_and_favourites(head + layout);
    }
  }
}

TEST_CASE("an update survives the trip through its line, and fills any GPU") {
  for (const std::string& layout : layouts) {
    const std::string line = wn::ops::parse_problem("axpby type=f32 " + layout)->key().line;
    CHECK(wn::ops::parse_problem(line)->key().line == line);
  }
  CHECK(wn::ops::parse_problem("fill type=i32 shape=4x5")->key().line == "fill type=i32 n=20");
  const std::string converting = "axpby type=c64 n=20 y_type=c128 conjugate=0 align=8";
  CHECK(wn::ops::parse_problem(converting)->key().line == converting);
  check_launch(described(GENERATE("t4", "h100")), "axpby type=f64 n=1e8", true);
}

}  // namespace
}  // namespace test
