#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

#include "tests/support/support.hpp"

namespace test {
namespace {

using values = std::vector<double>;
using indices = std::vector<index_t>;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
void check_known_answers(const wn::context& ctx) {
  const wn::buffer<T> x(ctx, {3, -7, 4, 4, -7, 1}), y(ctx, {1, 2, 3, 4, 5, 6}), w(ctx, {2, 0, 1, 1, 1, -1});
  CHECK(wn::sum_and_wait(ctx, x.view(6)) == -2);
  CHECK(wn::dot_and_wait(ctx, x.view(6), y.view(6)) == -12);
  CHECK(wn::weighted_dot_and_wait(ctx, x.view(2, 3), y.view(2, 3), w.view(2, 3)) == -7);
  CHECK(wn::min_and_wait(ctx, x.view(6)) == -7);
  CHECK(wn::max_and_wait(ctx, x.view(6)) == 4);
  CHECK(wn::max_abs_and_wait(ctx, x.view(6)) == 7);
  CHECK(wn::argmin_and_wait(ctx, x.view(6)) == 1);
  CHECK(wn::argmax_and_wait(ctx, x.view(6)) == 2);
}

TEST_CASE("each reduction gives a known answer in each type, and ties give the lowest index") {
  const auto ctx = GENERATE(runnable_contexts());
  check_known_answers<float>(ctx);
  check_known_answers<double>(ctx);
  check_known_answers<std::int32_t>(ctx);
  check_known_answers<long long>(ctx);
}

TEST_CASE("a reduction takes any set of axes") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const auto sums = [&](const wn::axis_set& axes, const wn::layout& shape) {
    auto out = upload(ctx, values(shape.size(), nan));
    wn::sum(ctx, x.view(2, 3, 2), out.view(shape), {.axes = axes});
    return out.download();
  };
  CHECK(sums({}, wn::layout()) == values{66});
  CHECK(sums({0, 2}, wn::row_major(3)) == values{14, 22, 30});
  CHECK(sums({2, 0}, wn::row_major(1, 3, 1)) == values{14, 22, 30});
  CHECK(sums({1}, wn::column_major(2, 2)) == values{6, 24, 9, 27});
  CHECK(sums(std::vector<int>{}, wn::row_major(2, 3, 2)) == x.download());
}

TEST_CASE("an index counts through the view's reduced axes, however they are stored") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {0, 9, 1, 9, 2, 3});
  CHECK(wn::argmax_and_wait(ctx, x.view(2, 3)) == 1);
  CHECK(wn::argmax_and_wait(ctx, x.view(2, 3).transposed()) == 1);
  CHECK(wn::argmax_and_wait(ctx, x.view(3, 2).transposed()) == 3);
  CHECK(wn::argmax_and_wait(ctx, x.view(6).sliced(0, 5, -1, -1)) == 2);
  wn::buffer<index_t> out(ctx, 3);
  wn::argmin(ctx, x.view(2, 3), out.view(3), {.axes = {0}});
  CHECK(out.download() == indices{0, 1, 0});
}

TEST_CASE("segments may have any lengths, and new offsets are used each time") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {100, 1, 5, 3, 4, 2, 100});
  wn::buffer<int> offsets(ctx, {1, 4, 4, 6});
  auto out = upload(ctx, values(3, nan));
  wn::buffer<index_t> at(ctx, 3);

  wn::sum(ctx, x.view(7), out.view(3), {.segments = offsets.view(4)});
  CHECK(out.download() == values{9, 0, 6});
  wn::max(ctx, x.view(7), out.view(3), {.segments = offsets.view(4)});
  CHECK(out.download() == values{5, -infinity, 4});
  wn::argmax(ctx, x.view(7), at.view(3), {.segments = offsets.view(4)});
  CHECK(at.download() == indices{1, -1, 0});

  offsets.upload({-5, 1, 2, 1000});  // Bounds outside the input stop at its ends.
  wn::sum(ctx, x.view(7), out.view(3), {.segments = offsets.view(4)});
  CHECK(out.download() == values{100, 1, 114});
}

TEST_CASE("a reduction of nothing gives its identity, even from a null pointer") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::view<const double> none{nullptr, wn::row_major(0)};
  CHECK(wn::sum_and_wait(ctx, none) == 0);
  CHECK(wn::norm2_and_wait(ctx, none) == 0);
  CHECK(wn::max_abs_and_wait(ctx, none) == 0);
  CHECK(wn::min_and_wait(ctx, none) == infinity);
  CHECK(wn::max_and_wait(ctx, wn::view<const int>{nullptr, wn::row_major(0)}) == std::numeric_limits<int>::min());
  CHECK_NOTHROW(wn::sum(ctx, wn::view<float>{nullptr, wn::row_major(0, 5)}, wn::view<float>{nullptr, wn::row_major(0)},
                        {.axes = {1}}));
}

TEST_CASE("one NaN decides every reduction, wherever it is") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr index_t n = 100001;
  const index_t at = GENERATE(0, 50000, 100000);
  values numbers(n, 1);
  numbers[7] = infinity;
  numbers[at] = -nan;
  const auto x = upload(ctx, numbers);
  for (const bool reproducible : {false, true}) {
    CHECK(std::isnan(wn::sum_and_wait(ctx, x.view(n), {reproducible})));
    CHECK(std::isnan(wn::norm2_and_wait(ctx, x.view(n), {reproducible})));
  }
  CHECK(std::isnan(wn::min_and_wait(ctx, x.view(n))));
  CHECK(std::isnan(wn::max_and_wait(ctx, x.view(n))));
  CHECK(std::isnan(wn::max_abs_and_wait(ctx, x.view(n))));
  CHECK(wn::argmin_and_wait(ctx, x.view(n)) == at);
  CHECK(wn::argmax_and_wait(ctx, x.view(n)) == at);
}

TEST_CASE("infinities add as IEEE 754 has them") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::wait_options options{GENERATE(false, true)};
  values numbers(3000000, 1);
  numbers[5] = -infinity;
  auto x = upload(ctx, numbers);
  CHECK(wn::sum_and_wait(ctx, x.view(x.size()), options) == -infinity);
  CHECK(wn::norm2_and_wait(ctx, x.view(x.size()), options) == infinity);
  numbers.back() = infinity;
  x.upload(numbers);
  CHECK(std::isnan(wn::sum_and_wait(ctx, x.view(x.size()), options)));
}

TEST_CASE("the two zeros tie for an index, and are ordered for a value") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto x = upload(ctx, {-0.0, 0.0, -0.0});
  CHECK(wn::argmax_and_wait(ctx, x.view(3)) == 0);
  CHECK(!std::signbit(wn::max_and_wait(ctx, x.view(3))));
  CHECK(std::signbit(wn::min_and_wait(ctx, x.view(3).sliced(0, 1, 3))));
}

TEST_CASE("integers are exact to their last bit, and wrap round") {
  const auto ctx = GENERATE(runnable_contexts());
  using limits = std::numeric_limits<std::int64_t>;
  const wn::buffer<std::int64_t> x(ctx, {limits::max() - 1, limits::max(), limits::min()});
  CHECK(wn::argmax_and_wait(ctx, x.view(3)) == 1);
  CHECK(wn::sum_and_wait(ctx, x.view(2)) == -3);
  CHECK(wn::max_abs_and_wait(ctx, x.view(3).sliced(0, 2, 3)) == limits::max());
  CHECK(wn::argmax_and_wait(ctx, x.view(3).sliced(0, 2, 3)) == 0);
}

TEST_CASE("norm2 neither overflows nor underflows") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::wait_options options{GENERATE(false, true)};
  for (const double scale : {1.0, 1e200, 1e-200, 1e305, 0x1p-1070}) {
    values numbers;
    for (int i = 0; i < 10000; ++i) numbers.insert(numbers.end(), {3 * scale, 0, -4 * scale});
    const auto x = upload(ctx, numbers);
    CHECK(std::abs(wn::norm2_and_wait(ctx, x.view(x.size()), options) / (500 * scale) - 1) < 1e-15);
  }
  const auto mixed = upload(ctx, {1e-200, 1e200, 1});
  CHECK(std::abs(wn::norm2_and_wait(ctx, mixed.view(3), options) / 1e200 - 1) < 3e-16);
  const wn::buffer<float> single(ctx, {0x3p100F, 0x4p100F, 0x3p-140F, 0x4p-140F});
  CHECK(wn::norm2_and_wait(ctx, single.view(2), options) == 0x5p100F);
  CHECK(wn::norm2_and_wait(ctx, single.view(4).sliced(0, 2, 4), options) == 0x5p-140F);
}

TEST_CASE("a long sum of one sign stays accurate with every candidate, on either axis") {
  const auto ctx = GENERATE(runnable_contexts());
  const int axis = GENERATE(0, 1);
  constexpr index_t n = 1 << 21;
  const wn::buffer<float> x(ctx, std::vector(4 * n, 0.1F));
  wn::buffer<float> out(ctx, 4);
  const wn::layout shape = axis == 0 ? wn::row_major(n, 4) : wn::row_major(4, n);
  const wn::reduce_problem problem{.inputs = {shape}, .out = wn::row_major(4), .axes = {axis}};
  for (const wn::candidate& each : wn::reduce_plan<float>(ctx, problem).candidates()) {
    INFO(each.name);
    wn::reduce_plan<float>(ctx, problem, {.pin = each.name})({x.view(shape)}, out.view(4));
    CHECK(std::abs(out.download()[3] / (double{0.1F} * n) - 1) < 4 * std::numeric_limits<float>::epsilon());
  }
}

TEST_CASE("a reproducible sum has the same bits in any order, at any alignment and on any context") {
  const auto ctx = GENERATE(runnable_contexts());
  const int spread = GENERATE(1, 60, 1000);
  std::mt19937 generator(spread);
  values numbers(200000);
  long double exact = 0, magnitude = 0;
  for (double& number : numbers) {
    number = std::ldexp(std::uniform_real_distribution<double>(-1, 1)(generator),
                        static_cast<int>(generator() % (2 * spread)) - spread);
    exact += number;
    magnitude += std::abs(number);
  }
  const index_t n = std::ssize(numbers);
  const wn::view on_host{numbers.data(), wn::row_major(n)};
  const double sum = wn::sum_and_wait(wn::context::reference(), on_host, {.reproducible = true});
  const double norm = wn::norm2_and_wait(wn::context::reference(), on_host, {.reproducible = true});
  CHECK(std::abs(sum - exact) < 0x1p-52 * magnitude);

  for (int order = 0; order < 3; ++order) {
    if (order == 0) std::ranges::sort(numbers, {}, [](double value) { return std::abs(value); });
    if (order > 0) std::ranges::shuffle(numbers, generator);
    values shifted(order, nan);
    shifted.insert(shifted.end(), numbers.begin(), numbers.end());
    const auto x = upload(ctx, shifted);
    const auto all = x.view(x.size()).sliced(0, order, order + n);
    CHECK(wn::sum_and_wait(ctx, all, {.reproducible = true}) == sum);
    CHECK(wn::norm2_and_wait(ctx, all, {.reproducible = true}) == norm);
  }
}

TEST_CASE("a reproducible sum is exact where a double can hold the result") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto sum = [&](const values& numbers) {
    return wn::sum_and_wait(ctx, upload(ctx, numbers).view(numbers.size()), {true});
  };
  CHECK(sum({1e16, 1, -1e16}) == 1);
  CHECK(sum({1e308, 1e308, -1e308}) == 1e308);
  CHECK(sum({0x1p-1074, 0x1p-1074, 0x1p-1073}) == 0x1p-1072);
  CHECK(sum({1e308, 1e308}) == infinity);
}

}  // namespace
}  // namespace test
