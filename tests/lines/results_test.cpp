#include <catch2/matchers/catch_matchers_vector.hpp>
#include <random>
#include <thread>

#include "examples/splines.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using splines::end;
using values = std::vector<double>;

auto near(const values& expected) { return Catch::Matchers::Approx(expected).epsilon(0).margin(1e-12); }

values random_values(int count) {
  std::mt19937 generator(count);
  values all(count);
  for (double& value : all) value = std::uniform_real_distribution(-1.0, 1.0)(generator);
  return all;
}

values solved(const wn::context& ctx, const wn::line_system<double>& system, const values& line) {
  auto state = upload(ctx, line);
  wn::solve_lines(ctx, {{wn::line_operator<double>(ctx, {system}), 0}}, state.view(line.size()),
                  state.view(line.size()));
  return state.download();
}

values times(const splines::matrix& m, const values& x) {
  values y(m.rows);
  for (int at = 0; at < m.rows * m.columns; ++at) y[at / m.columns] += m.values[at] * x[at % m.columns];
  return y;
}

TEST_CASE("a line solve gives the known answers, from a factor or from the matrix") {
  const auto ctx = GENERATE(runnable_contexts());
  // The second difference, whose inverse has min(i, j) (5 - max(i, j)) / 5, counting from 1. The corner is never read.
  const splines::matrix difference{4, 2, {2, nan, 2, -1, 2, -1, 2, -1}};
  CHECK_THAT(solved(ctx, {difference.view(), {}, wn::band_kind::positive_definite}, {0, 5, 0, 0}), near({3, 6, 4, 2}));
  // L is [[2, 0], [1, 1]], and Γ b is (6, 4).
  const splines::matrix factor{2, 2, {2, nan, 1, 1}}, gamma{2, 3, {1, 0, 1, 0, 2, 0}};
  CHECK_THAT(solved(ctx, {factor.view(), gamma.view()}, {1, 2, 5}), near({1, 2, 1}));
}

TEST_CASE("a spline solve leaves no residual, for each end condition") {
  const auto ctx = GENERATE(runnable_contexts());
  for (int condition = 0; condition <= static_cast<int>(end::periodic); ++condition) {
    const splines::filter filter(50, end(condition), end(condition));
    const values b = random_values(50), a = solved(ctx, filter.system(), b);
    CHECK_THAT(times(filter.gamma, times(splines::energy_of(50, end(condition), end(condition), 2), a)),
               near(times(filter.gamma, b)));
  }
}

TEST_CASE("a periodic solve commutes with a shift") {
  const auto ctx = GENERATE(runnable_contexts());
  const int length = GENERATE(20, 243);
  const splines::filter filter(length, end::periodic, end::periodic);
  const auto shifted = [](values line) {
    std::rotate(line.begin() + 1, line.begin() + 6, line.end() - 2);
    return line;
  };
  const auto free_part = [](const values& line) { return values(line.begin() + 1, line.end() - 2); };
  const values b = random_values(length);
  values folded(length);
  std::ranges::copy(times(filter.gamma, b), folded.begin() + 1);
  CHECK_THAT(free_part(solved(ctx, filter.system(), shifted(folded))),
             near(free_part(shifted(solved(ctx, filter.system(), b)))));
}

TEST_CASE("each variable has its own operator and rank, and the sweeps run in their order") {
  const auto ctx = GENERATE(runnable_contexts());
  const splines::matrix one{1, 1, {1}}, adds{1, 2, {1, 1}}, twos{2, 1, {2, 2}}, first{1, 2, {1, 0}};
  const wn::line_operator<double> sum_or_quarter(ctx, {{one.view(), adds.view()}, {twos.view()}}),
      keep_first(ctx, {{one.view(), first.view()}});
  const auto in = upload(ctx, {1, 4, 2, 8});
  auto out = upload(ctx, values(4, nan));
  wn::solve_lines(ctx, {{sum_or_quarter, 0}, {keep_first, 0}}, in.view(2, 2), out.view(2, 2), {.variable_axis = 1});
  CHECK(out.download() == values{3, 1, 0, 0});
  wn::solve_lines(ctx, {{keep_first, 0}, {sum_or_quarter, 0}}, in.view(2, 2), out.view(2, 2), {.variable_axis = 1});
  CHECK(out.download() == values{1, 1, 1, 0});
  CHECK(in.download() == values{1, 4, 2, 8});
}

TEST_CASE("a second call with an operator of the same shape and address uses its new values") {
  const auto ctx = GENERATE(runnable_contexts());
  splines::matrix factor{2, 1, {1, 1}};
  CHECK(solved(ctx, {factor.view()}, {8, 8}) == values{8, 8});
  factor.values[1] = 2;
  CHECK(solved(ctx, {factor.view()}, {8, 8}) == values{8, 2});
}

TEST_CASE("a lines plan outlives its operator's arrays, and gives the same bits in graphs on many streams", "[gpu]") {
  const wn::context ctx = gpu();
  const wn::layout state = wn::row_major(100, 300);
  const wn::lines_plan<double> plan(
      ctx, {{wn::line_operator<double>(ctx, {splines::filter(100, end::r1t0, end::r3).system()}), 0}}, {state, state},
      {.pin = GENERATE("", "plain")});
  const auto in = upload(ctx, random_values(30000));
  std::vector<wn::buffer<double>> outs;
  std::vector<wn::tuning::cuda_owner<cudaStream_t>> streams;
  std::vector<wn::tuning::cuda_owner<cudaGraphExec_t>> graphs;
  for (int i = 0; i < 8; ++i) {
    const auto out = outs.emplace_back(ctx, in.size()).view(state);
    cudaStream_t stream = streams.emplace_back(wn::tuning::make_stream()).get();
    graphs.push_back(wn::tuning::capture(stream, [&] { plan(in.view(state), out, {.stream = stream}); }));
  }
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) threads.emplace_back([&, i] { cudaGraphLaunch(graphs[i].get(), streams[i].get()); });
  threads.clear();
  wn::buffer<double> expected(ctx, in.size());
  plan(in.view(state), expected.view(state));
  for (const wn::buffer<double>& out : outs) CHECK(out.download() == expected.download());
}

}  // namespace
}  // namespace test
