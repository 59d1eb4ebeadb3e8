#include "host/ops/contract/solvers.hpp"
#include "host/ops/conv/solvers.hpp"
#include "host/ops/lines/solvers.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/selection.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;
namespace ops = wn::ops;

core::solver raised(core::solver method) {
  ++method.revision;
  return method;
}

TEST_CASE("a solver goes stale when one that it nests does") {
  const core::solver plain = ops::lines::plain_solver(), tiles = ops::lines::tiles_solver();
  CHECK(ops::lines::sweeps_solver({plain, raised(tiles)}).revision >
        ops::lines::sweeps_solver({plain, tiles}).revision);

  const core::solver& large = *wn::detail::gemm_operation().find_solver("large");
  const core::solver newer = raised(large);
  CHECK(ops::conv::winograd_solver("w", newer).revision > ops::conv::winograd_solver("w", large).revision);
  CHECK(ops::contract::pairwise_solver(true, {&newer, 1}).revision >
        ops::contract::pairwise_solver(true, {&large, 1}).revision);
  CHECK(core::borrowed("lent", newer, {}).revision > core::borrowed("lent", large, {}).revision);
}

TEST_CASE("a typed solver never sees a value outside a parameter's range") {
  struct values {
    int width;
  };
  std::vector<int> seen;
  const core::solver method =
      core::tuned_solver<core::problem, values>{.name = "probe",
                                                .parameters = {{"width", &values::width, 2, 4}},
                                                .recipe = [&](auto& /*task*/, auto& /*device*/, const values& p) {
                                                  seen.push_back(p.width);
                                                  return core::recipe{};
                                                }};
  const auto task = ops::parse_problem("fill type=f32 n=8");
  for (const int width : {1, 2, 4, 5}) method.recipe_for(*task, {}, {width});
  CHECK(seen == std::vector{2, 4});
}

TEST_CASE(
    "the table of element types has each type's bytes and epsilon, and dispatch refuses a type outside its list") {
  CHECK(core::size_of(wn::dtype::i32) == 4);
  CHECK(core::traits_of(wn::dtype::f32).epsilon == 0x1p-23);
  CHECK(core::traits_of(wn::dtype::f64).epsilon == 0x1p-52);
  const auto bytes = [](auto zero) { return sizeof zero; };
  CHECK(core::number_types::dispatch(wn::dtype::i64, bytes) == 8);
  CHECK(message_of([&] { core::real_types::dispatch(wn::dtype::i64, bytes); }) ==
        "an array is i64, but must be f32 or f64");
}

TEST_CASE("a plan refuses a type that its operation does not list") {
  const wn::layout row = wn::row_major(4);
  CHECK(message_of([&] { wn::axpby_plan<int>(wn::context::reference(), {row, row}); }) ==
        "axpby: x is i32, but must be one of f32, f64, c64, c128, f16, bf16");
}

TEST_CASE("one-calls that differ only in an option or in their subscripts get plans of their own") {
  const wn::context ctx = wn::context::reference();
  const std::vector<double> a{1, 2, 3, 4};
  std::vector<double> out(2);
  const wn::view<const double> matrix{a.data(), wn::row_major(2, 2)};
  const wn::view<double> sums{out.data(), wn::row_major(2)};
  wn::sum(ctx, matrix, sums, {.axes = {0}});
  CHECK(out == std::vector{4.0, 6.0});
  wn::sum(ctx, matrix, sums, {.axes = {1}});
  CHECK(out == std::vector{3.0, 7.0});
  wn::contract(ctx, "ij->j", {matrix}, sums);
  CHECK(out == std::vector{4.0, 6.0});
  wn::contract(ctx, "ij->i", {matrix}, sums);
  CHECK(out == std::vector{3.0, 7.0});
}

}  // namespace
}  // namespace test
