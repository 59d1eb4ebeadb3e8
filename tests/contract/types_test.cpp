/// Contractions of complex and 16-bit arrays, and of arrays with many axes, against known answers.
#include <catch2/catch_template_test_macros.hpp>
#include <numeric>

#include "tests/support/numbers.hpp"
#include "tests/support/oracle.hpp"

namespace test {
namespace {

TEST_CASE("contract conjugates just the inputs that ask for it") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> x(ctx, complexes{{1, 2}, {0, 1}}), y(ctx, complexes{{3, -1}, {2, 2}});
  wn::buffer<complex> out(ctx, 1);
  wn::contract(ctx, "i,i->", {x.view(2), y.view(2)}, out.view());
  CHECK(out.download() == complexes{{3, 7}});
  wn::contract(ctx, "i,i->", {x.view(2).conjugated(), y.view(2)}, out.view());
  CHECK(out.download() == complexes{{3, -9}});
  const wn::layout two = wn::row_major(2);
  const wn::contract_plan<complex> plan(ctx, {.subscripts = "i,i,i->", .inputs = {two, two, two}, .conjugated = {2}});
  plan({x.view(2), y.view(2), x.view(2).conjugated()}, out.view());
  CHECK(out.download() == complexes{{17, -3}});
  CHECK(message_of([&] {
          wn::contract_plan<complex>(ctx, {.subscripts = "i->", .inputs = {two}, .conjugated = {1}});
        }) == "contract: there is no input 1 to conjugate; there are 1, and they count from 0");
}

TEST_CASE("a complex transpose copies an infinite part and leaves the other alone") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<complex> x(ctx, complexes{{INFINITY, 1}, {2, -INFINITY}, {3, 4}, {5, 6}});
  const wn::layout square = wn::row_major(2, 2);
  const wn::contract_problem given{.subscripts = "ij->ji", .inputs = {square}, .out = square, .conjugated = {0}};
  for (const wn::candidate& each : wn::contract_plan<complex>(ctx, given).candidates()) {
    INFO(each.name);
    wn::buffer<complex> out(ctx, 4);
    wn::contract_plan<complex>(ctx, given, {each.name})({x.view(2, 2).conjugated()}, out.view(2, 2));
    CHECK(out.download() == complexes{{INFINITY, -1}, {3, -4}, {2, INFINITY}, {5, -6}});
  }
}

TEMPLATE_TEST_CASE("no order of a 16-bit contraction rounds an intermediate result", "", float16, bfloat16) {
  const auto ctx = GENERATE(runnable_contexts());
  // Either product of two is 2049 or 4097 in one element, which neither type holds. The whole is 2.
  const auto a = upload_as<TestType>(ctx, {1, 1}), c = upload_as<TestType>(ctx, {1, -1});
  const auto b = upload_as<TestType>(ctx, {2048, -1, 1, 2048});
  const wn::contract_problem given{"i,ij,j->", {wn::row_major(2), wn::row_major(2, 2), wn::row_major(2)}};
  for (const wn::candidate& each : wn::contract_plan<TestType>(ctx, given).candidates()) {
    INFO(each.name);
    auto out = upload_as<TestType>(ctx, {nan});
    wn::contract_plan<TestType>(ctx, given, {each.name})({a.view(2), b.view(2, 2), c.view(2)}, out.view());
    CHECK(doubles_of(out) == std::vector{2.0});
  }
}

TEST_CASE("contract takes operands of rank 32") {
  const auto ctx = GENERATE(runnable_contexts());
  // Ten axes of extent 2 among 32, reversed: element i goes to the index with the bits of i in reverse.
  std::vector<index_t> extents(32, 1);
  for (std::size_t axis = 1; axis < 31; axis += 3) extents[axis] = 2;
  const std::string letters = "abcdefghijklmnopqrstuvwxyzABCDEF";
  std::vector<double> counting(1024), expected(1024);
  std::iota(counting.begin(), counting.end(), 0);
  for (unsigned i = 0; i < 1024; ++i) {
    for (unsigned bit = 0; bit < 10; ++bit) expected[i] += (i >> bit & 1U) << (9 - bit);
  }
  const auto x = upload(ctx, counting);
  auto out = upload(ctx, std::vector(1024, nan));
  const auto in = x.view(wn::row_major(extents));
  wn::contract(ctx, letters + "->" + std::string(letters.rbegin(), letters.rend()), {in},
               out.view(wn::row_major(std::vector(extents.rbegin(), extents.rend()))));
  CHECK(out.download() == expected);

  wn::contract(ctx, "...,...->...", {in, in}, out.view(in.layout()));
  CHECK(out.download().back() == 1023 * 1023);
  CHECK(wn::sum_and_wait(ctx, in) == 1023 * 512);
  wn::sum(ctx, in, out.view(in.layout()), {.axes = {31}});
  CHECK(out.download() == counting);
  CHECK_THAT(message_of([&] { wn::axpby(ctx, in, out.view(wn::column_major(extents))); }, wn::errc::limit_exceeded),
             ContainsSubstring("10 axes are left after merging those that are contiguous, and the limit is 8"));
}

}  // namespace
}  // namespace test
