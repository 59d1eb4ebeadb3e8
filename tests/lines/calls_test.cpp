#include "examples/splines.hpp"
#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using splines::end;
using splines::matrix;
using wn::row_major;
using wn::core::formatted;

std::string complaint(const wn::line_system<double>& second) {
  const matrix ones{3, 1, {1, 1, 1}};
  return message_of([&] { wn::line_operator<double>(wn::context::reference(), {{ones.view()}, second}); });
}

TEST_CASE("a bad diagonal or rank gets an error that names the variable and the row") {
  for (const double diagonal : {0.0, -2.0, nan, HUGE_VAL})
    CHECK_THAT(complaint({matrix{3, 2, {1, 0, 1, 0, diagonal, 0}}.view()}),
               ContainsSubstring("in variable 1, row 2 of the band has"));
  CHECK(complaint({matrix{3, 1, {1, -2, 1}}.view()}) ==
        "line operator: in variable 1, row 1 of the band has the diagonal -2, but it must be above 0");
  CHECK_THAT(complaint({matrix{3, 1, {1, 1, 1e-200}}.view()}), ContainsSubstring("row 2 of L has the diagonal 1e-200"));
  CHECK_THAT(complaint({matrix{4, 1, {1, 1, 1, 1}}.view(), matrix{4, 3}.view()}),
             ContainsSubstring("in variable 1, the rank is 4, which is above the length of 3, so row 3"));
  CHECK_THAT(complaint({matrix{3, 2, {1, 0, 1, 2, 1, 0}}.view(), {}, wn::band_kind::positive_definite}),
             ContainsSubstring("in variable 1, the band is not positive definite: row 1"));
  CHECK_THAT(complaint({matrix{2, 1, {1, 1}}.view(), matrix{3, 3}.view()}),
             ContainsSubstring("gamma is 3x3, but must have a row for each of the band's 2"));
  CHECK_THAT(complaint({matrix{2, 1, {1, 1}}.view()}),
             ContainsSubstring("variable 1 has lines of length 2, but variable 0 has 3"));
}

TEST_CASE("sweeps that do not fit the state are refused, and leave it as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  const matrix twos{3, 1, {2, 2, 2}};
  const wn::line_operator<double> pair(ctx, {{twos.view()}, {twos.view()}});
  auto state = upload(ctx, std::vector(12, 1.0));
  const auto refusal = [&](int axis, std::optional<int> variable_axis, const wn::view<double>& out) {
    return message_of(
        [&] { wn::solve_lines(ctx, {{pair, axis}}, state.view(3, 2, 2), out, {.variable_axis = variable_axis}); });
  };
  CHECK_THAT(refusal(1, 2, state.view(3, 2, 2)), ContainsSubstring("lines of length 3, but axis 1 of in has 2"));
  CHECK_THAT(refusal(3, 2, state.view(3, 2, 2)), ContainsSubstring("the axis of sweep 0 is 3"));
  CHECK_THAT(refusal(0, {}, state.view(3, 2, 2)), ContainsSubstring("variable_axis must say"));
  CHECK_THAT(refusal(0, 0, state.view(3, 2, 2)), ContainsSubstring("has 2 variables, but axis 0 of in has 3"));
  CHECK_THAT(refusal(0, 2, state.view(3, 4)), ContainsSubstring("out is 3x4"));
  CHECK_THAT(refusal(0, 2, state.view(3, 2, 2).transposed()), ContainsSubstring("out shares memory with in"));
  CHECK(state.download() == std::vector(12, 1.0));
  const wn::view<double> none{static_cast<double*>(nullptr), row_major(3, 0, 2)};
  CHECK_NOTHROW(wn::solve_lines(ctx, {{pair, 0}}, none, none, {.variable_axis = 2}));
}

TEST_CASE("a GPU refuses an operator of another context, and takes one made from its own memory", "[gpu]") {
  const wn::context ctx = gpu();
  auto state = upload(ctx, {1.0});
  const wn::line_operator<double> on_host(wn::context::reference(), {{matrix{1, 1, {1}}.view()}});
  CHECK_THAT(message_of([&] { wn::solve_lines(ctx, {{on_host, 0}}, state.view(1), state.view(1)); }),
             ContainsSubstring("was not made for GPU"));
  const auto two = upload(ctx, {2.0});
  wn::solve_lines(ctx, {{wn::line_operator<double>(ctx, {{two.view(1, 1)}}), 0}}, state.view(1), state.view(1));
  CHECK(state.download().front() == 0.25);
}

TEST_CASE("planning finds the zeros of gamma and of L, and the variables that share an operator") {
  const wn::context host = wn::context::reference();
  const wn::layout state = row_major(35, 40, 40, 7);
  const auto line_of = [&](int axis, end usual, end third) {
    const splines::filter most(state.extent(axis), usual, usual), other(state.extent(axis), third, third);
    std::vector<wn::line_system<double>> systems;
    for (int variable = 0; variable < 7; ++variable) systems.push_back((variable == 2 ? other : most).system());
    return wn::lines_plan<double>(host, {{wn::line_operator<double>(host, systems), axis}}, {state, state, 3})
        .report()
        .problem;
  };
  const std::string head = "lines type=f64 grid=40x40x35 variables=7 band=4";
  CHECK(line_of(0, end::r0, end::r1t0) == head + " axes=k");
  CHECK(line_of(2, end::r3, end::r3) == head + " axes=i");
  CHECK(line_of(1, end::periodic, end::periodic) == head + " edge=3 border=3 axes=j");
  CHECK(wn::ops::parse_problem(head + " axes=J periodic=j")->key().line == head + " edge=3 border=3 axes=j");
}

TEST_CASE("a lines problem survives the trip through its line") {
  for (const char* words :
       {"type=f64 grid=243x243x35 variables=7 band=4 axes=kji",
        "type=f32 grid=9x1x4 variables=1 band=2,5 edge=0,2 axes=ij",
        "type=f64 grid=5x6 variables=3 band=4 operators=3 axes=j in_strides=30,1,5 out_strides=2,-6,30 align=8",
        "type=f32 grid=0x4 variables=2 band=2 axes=i"}) {
    const std::string key = wn::ops::parse_problem(formatted("lines {}", words))->key().line;
    CHECK(wn::ops::parse_problem(key)->key().line == key);
  }
  CHECK_THAT(message_of([] { wn::ops::parse_problem("lines type=f64 grid=4x4 band=2 axes=k"); }),
             ContainsSubstring("the axes of this grid are ij"));
  CHECK_THAT(message_of([] { wn::ops::parse_problem("lines type=f64 grid=4x4 band=2,2,2 axes=ij"); }),
             ContainsSubstring("one for each of the axes"));
}

TEST_CASE("long lines with many variables still get a kernel that holds them on the SM") {
  for (const char* words : {"type=f64 band=8 grid=1024x512 variables=15 axes=i",
                            "type=f64 band=4 grid=15x2048x64 axes=j", "type=f64 band=4 grid=8192x512 axes=i"})
    CHECK(wn::candidates(described("h100"), formatted("lines {}", words)).front().sort == wn::kernel_sort::specialised);
}

TEST_CASE("each described GPU gets a legal launch of lines that fills it") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100"));
  for (const char axis : {'i', 'j', 'k'})
    check_launch(ctx, formatted("lines type=f64 grid=243x243x35 variables=7 band=4 axes={}", axis), true);
}

}  // namespace
}  // namespace test
