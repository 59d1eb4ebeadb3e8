#include <random>

#include "host/ops/operations.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "warpnest/warpnest.h"

namespace test {
namespace {

using values = std::vector<double>;
using step_length = wn::scalar<double>;

const edge_cases_for fused_updates({"update type=f32 shape=", "x8 ", "x0_strides=0,1", "y0_strides=0,1"});

TEST_CASE("each step of an update sees the results of those before it", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const std::string pin = GENERATE("wide", "plain");
  auto a = upload(ctx, {1, 2, 3}), b = upload(ctx, {10, 20, 30}), c = upload(ctx, {1, 0, -1}), dot = upload(ctx, {nan});
  const auto x = a.view(3), y = b.view(3), z = c.view(3);
  const std::initializer_list<wn::update_step<double>> steps{{x, y},                          // y = 11, 22, 33
                                                             {y, x, 2, -1, z},                // x = 21, -2, -69
                                                             {z, z, 1, 2, y},                 // z = 13, 0, -35
                                                             {.x = z, .y = y, .alpha = -1}};  // y = -2, 22, 68
  const wn::update_options<double> options{.dot = dot.data(), .weight = z, .partner = x};
  wn::update_plan<double>(ctx, steps, options, {.pin = pin})(steps, options);
  CHECK(a.download() == values{21, -2, -69});
  CHECK(b.download() == values{-2, 22, 68});
  CHECK(c.download() == values{13, 0, -35});
  CHECK(dot.download() == values{-2 * 21 * 13 + 68 * 69 * 35});
}

TEST_CASE("an update does not use an array whose scalar is zero, on the host or on the device") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {1, 2}), bad = upload(ctx, {nan, nan}), zero = upload(ctx, {0});
  auto y = upload(ctx, {nan, nan}), z = upload(ctx, {nan, nan}), dot = upload(ctx, {nan});
  wn::update(ctx,
             {{x.view(2), y.view(2), 1, zero.data()},
              {bad.view(2), z.view(2)},
              {z.view(2), y.view(2), 0, 3, bad.view(2)},
              {y.view(2), z.view(2), 1, 0}},
             {.dot = dot.data()});
  CHECK(z.download() == values{3, 6});
  CHECK(dot.download() == values{45});
  wn::update(ctx, {{x.view(0), y.view(0)}}, {.dot = dot.data()});
  CHECK(dot.download() == values{0});
}

TEST_CASE("Jacobi-preconditioned CG on two updates solves a system of 3 unknowns in 3 iterations") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {4, 1, 0, 1, 2, 1, 0, 1, 8}), inverse = upload(ctx, {0.25, 0.5, 0.125});
  auto vectors = upload(ctx, {0, 0, 0, 6, 8, 26, nan, nan, nan, nan, nan, nan}), dots = upload(ctx, values(3));
  const auto row = [&](int i) { return wn::view(vectors.data() + 3 * i, wn::row_major(3)); };
  const auto x = row(0), r = row(1), p = row(2), w = row(3);
  double *r_z = dots.data(), *next_r_z = r_z + 1, *p_w = r_z + 2;
  wn::update(ctx, {{r, p, 1, 0, inverse.view(3)}}, {.dot = r_z, .partner = r});
  for (int iteration = 0; iteration < 3; ++iteration, std::swap(r_z, next_r_z)) {
    wn::contract(ctx, "ij,j->i", {a.view(3, 3), p}, w);
    wn::dot(ctx, p, w, wn::view(p_w, wn::layout()));
    wn::update(ctx, {{w, r, step_length::ratio(r_z, p_w, -1)}}, {.dot = next_r_z, .weight = inverse.view(3)});
    wn::update(ctx,
               {{p, x, step_length::ratio(r_z, p_w)}, {r, p, 1, step_length::ratio(next_r_z, r_z), inverse.view(3)}});
  }
  const values all = vectors.download();
  CHECK_THAT(values(all.begin(), all.begin() + 3), near({1, 2, 3}, 1e-13));
}

TEST_CASE("the dot of an update has the same bits on each run", "[gpu]") {
  const wn::context ctx = gpu();
  constexpr index_t count = 100003;
  std::mt19937 random(3);
  std::vector<float> numbers(count);
  for (float& each : numbers) each = std::uniform_real_distribution<float>(-1, 1)(random);
  const wn::buffer<float> x(ctx, numbers);
  wn::buffer<float> y(ctx, count), dots(ctx, 5);
  for (int run = 0; run < 5; ++run)
    wn::update(ctx, {{x.view(count), y.view(count), 3, 0}}, {.dot = dots.data() + run, .weight = x.view(count)});
  CHECK(dots.download() == std::vector(5, dots.download().front()));
}

TEST_CASE("a bad fused update gets a clear error, and changes nothing") {
  const auto ctx = GENERATE(runnable_contexts());
  auto a = upload(ctx, {1, 2, 3}), b = upload(ctx, {4, 5, 6}), c = upload(ctx, {7});
  const auto x = a.view(3), y = b.view(3);
  const auto fault = [&](std::initializer_list<wn::update_step<double>> steps,
                         const wn::update_options<double>& options, wn::errc code = wn::errc::invalid_argument) {
    return message_of([&] { wn::update(ctx, steps, options); }, code);
  };
  CHECK(fault({}, {}) == "update: no steps came");
  CHECK_THAT(fault({{x, y}, {x, y}, {x, y}, {x, y}, {x, y}}, {}, wn::errc::limit_exceeded),
             ContainsSubstring("5 steps came"));
  CHECK(fault({{x, y}, {x, b.view(2)}}, {}) == "update: y1 is 2, but x0 is 3");
  CHECK_THAT(fault({{x, y}}, {.weight = x}), ContainsSubstring("a weight came, but no place for the dot"));
  CHECK_THAT(fault({{a.view(2), b.view(2)}, {a.view(2), y.sliced(0, 1, 3)}}, {}),
             ContainsSubstring("y0 shares memory with y1"));
  CHECK_THAT(fault({{x, y}}, {.dot = a.data()}), ContainsSubstring("result shares memory with x0"));
  CHECK_THAT(fault({{x, y}, {x, y, 1, c.data()}}, {.dot = c.data()}), ContainsSubstring("shares memory with beta1"));
  CHECK_THAT(fault({{x, y, step_length::ratio(c.data(), b.data() + 2)}}, {}),
             ContainsSubstring("y0 shares memory with alpha0"));
  CHECK(a.download() == values{1, 2, 3});
  CHECK(b.download() == values{4, 5, 6});
}

TEST_CASE("C runs a fused update, and its plan keeps the scalars") {
  wn_context* ctx = nullptr;
  wn_plan* plan = nullptr;
  REQUIRE(wn_create_reference_context(&ctx) == WN_SUCCESS);
  values x{1, 2}, y{10, 20}, z{nan, nan};
  double total = 0;
  const std::int64_t two = 2;
  const auto of = [&](values& array) { return wn_row_major(array.data(), WN_F64, 1, &two); };
  const wn_update_step steps[] = {{.x = of(x), .y = of(y), .alpha = wn_real(2)},
                                  {.x = of(y), .y = of(z), .beta = wn_real(0), .factor = of(x)}};
  const wn_update_dot dot{.result = wn_row_major(&total, WN_F64, 0, nullptr), .partner = of(x)};
  CHECK(wn_update(ctx, steps, 2, &dot, nullptr) == WN_SUCCESS);
  CHECK(z == values{12, 48});
  REQUIRE(wn_plan_update(ctx, steps, 2, &dot, nullptr, &plan) == WN_SUCCESS);
  const wn_view views[] = {of(x), of(y), of(y), of(x), of(z), of(x), dot.result};
  CHECK(wn_run(plan, views, 7, nullptr) == WN_SUCCESS);
  CHECK(z == values{14, 56});
  CHECK(total == 126);
  CHECK(wn_update(ctx, nullptr, 0, nullptr, nullptr) == WN_INVALID_ARGUMENT);
  wn_destroy_plan(plan);
  wn_destroy_context(ctx);
}

const std::vector<std::string> fused_lines{"n=1",
                                           "n=3 dot=1",
                                           "n=70003 steps=2 factors=1 dot=1 weight=1",
                                           "n=1030 steps=3 factors=2",
                                           "n=2049 steps=4 factors=0,1,2,3 dot=1 weight=1 partner=1",
                                           "n=1001 dot=1 partner=1 align=8",
                                           "n=500 steps=2 y1_strides=-3",
                                           "factors=0 dot=1 shape=9x7x5 factor0_strides=0,1,0 y0_strides=80,8,1"};

TEST_CASE("every candidate of the fused update is right", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string head = GENERATE("update type=f32 ", "update type=f64 ");
  for (const std::string& rest : fused_lines) {
    const std::set<std::string> names = listed(ctx, head + rest);
    check_candidates(ctx, wn::ops::parse_problem(head + rest), {names.begin(), names.end()}, 8);
    check_precompiled_and_favourites(head + rest);
  }
}

TEST_CASE("a fused update survives the trip through its line, and fills any GPU") {
  for (const std::string& rest : fused_lines)
    CHECK(wn::ops::parse_problem("update type=f32 " + rest)->key().line == "update type=f32 " + rest);
  const wn::context ctx = described(GENERATE("t4", "h100"));
  for (const char* line : {"update type=f64 n=4096000 dot=1 weight=1", "update type=f32 n=1e8 steps=3 factors=2"}) {
    check_launch(ctx, line, true);
    CHECK(wn::candidates(ctx, line).front().name == "wide");
  }
}

}  // namespace
}  // namespace test
