#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>
#include <future>
#include <numeric>
#include <random>

#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using wn::parity;
using wn::row_major;
using values = std::vector<double>;

values random_values(std::size_t count) {
  std::mt19937 generator(count);
  values all(count);
  for (double& value : all) value = std::uniform_real_distribution(-1.0, 1.0)(generator);
  return all;
}

template <class T>
std::vector<wn::view<T>> parts(T* data, const wn::layout& shape, int count, index_t distance) {
  std::vector<wn::view<T>> all;
  for (int i = 0; i < count; ++i) all.emplace_back(data + i * distance, shape);
  return all;
}

std::vector<std::string> kernels_of(const wn::context& ctx) {
  if (ctx.kind() == wn::context_kind::reference) return {""};
  return {"plain", "block", "tiled", "cufft", "fused"};
}

TEST_CASE("a field plan accumulates the motivating loop on its own arrays") {
  // Fortran's m(nx + 1, nz + 1, ny) for each component, and w(nx, nz, ny, ny) for each table.
  constexpr index_t nx = 7, nz = 5, ny = 3, plane = (nx + 1) * (nz + 1), size = plane * ny, table = nx * nz * ny * ny;
  const values w = random_values(9 * table), host_m = random_values(3 * size), before = random_values(3 * size + 1),
               host_scale = random_values(size);
  values expected = before;
  for (index_t target = 0; target < size; ++target) {
    for (index_t source = 0; source < size; ++source) {
      const index_t i = target % (nx + 1), j = target % plane / (nx + 1), k = source % (nx + 1),
                    l = source % plane / (nx + 1);
      if (i == nx || k == nx || j == nz || l == nz) continue;
      const index_t at = std::abs(i - k) + nx * (std::abs(j - l) + nz * (source / plane + ny * (target / plane)));
      for (int pq = 0; pq < 9; ++pq)
        expected[pq / 3 * size + target] += host_scale[source] * w[pq * table + at] * host_m[pq % 3 * size + source];
    }
  }

  const auto ctx = GENERATE(runnable_contexts());
  const wn::layout grid{{ny, nz, nx}, {plane, nx + 1, 1}};
  const auto m = upload(ctx, host_m), scale = upload(ctx, host_scale), own_w = upload(ctx, w);
  const wn::field_tables<double> tables(ctx, parts(own_w.data(), row_major(ny, ny, nz, nx), 9, table));
  for (const std::string& pin : kernels_of(ctx)) {
    auto h = upload(ctx, before);
    const wn::field_plan<double> plan(ctx, tables, {{3, grid}, {3, grid}, grid}, {.pin = pin});
    plan(parts(m.data(), grid, 3, size), parts(h.data(), grid, 3, size), {.scale = scale.view(grid), .beta = 1});
    CHECK_THAT(h.download(), near(expected, 1e-13));
  }
}

TEST_CASE("an odd table takes the sign of the offset, and a periodic axis the nearest image") {
  const auto ctx = GENERATE(runnable_contexts());
  const values table{1, 2, 4, 8};
  const auto m = upload(ctx, {0, 1, 0, 0});
  const auto field_with = [&](parity along_row, bool periodic) {
    auto h = upload(ctx, values(4, nan));
    const wn::field_tables<double> tables(ctx, {{table.data(), row_major(1, periodic ? 3 : 4)}},
                                          {{{parity::even, parity::even, along_row}}, {false, false, periodic}});
    wn::field_sum(ctx, tables, {m.view(1, 4)}, {h.view(1, 4)});
    return h.download();
  };
  CHECK_THAT(field_with(parity::even, false), near({2, 1, 2, 4}, 1e-14));
  CHECK_THAT(field_with(parity::odd, false), near({-2, 0, 2, 4}, 1e-14));
  CHECK_THAT(field_with(parity::odd, true), near({-2, 0, 2, 0}, 1e-14));
  const auto at_end = upload(ctx, {0, 0, 0, 0, 1});
  auto h = upload(ctx, values(5, nan));
  wn::field_sum(ctx,
                wn::field_tables<double>(ctx, {{table.data(), row_major(3, 1)}},
                                         {{{parity::even, parity::odd, parity::even}}, {false, true, false}}),
                {at_end.view(5, 1)}, {h.view(5, 1)});
  CHECK_THAT(h.download(), near({2, 4, -4, -2, 0}, 1e-14));
}

TEST_CASE("a uniform film has Aharoni's factors, and no mean field across them unless the signs are left out") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto means = [&](const wn::field_tables<double>& tables, index_t side, const values& direction) {
    values host_m;
    for (index_t cell = 0; cell < side * side; ++cell) host_m.insert(host_m.end(), direction.begin(), direction.end());
    const auto m = upload(ctx, host_m);
    auto h = upload(ctx, values(m.size(), nan));
    const wn::layout interleaved{{side, side}, {3 * side, 3}};
    wn::field_sum(ctx, tables, parts(m.data(), interleaved, 3, 1), parts(h.data(), interleaved, 3, 1));
    values mean(3);
    for (std::size_t i = 0; const double value : h.download())
      mean[i++ % 3] += value / static_cast<double>(side * side);
    return mean;
  };
  CHECK_THAT(means(wn::demag_tables<double>(ctx, {40, 40, 1}), 40, {1, 1, 1}),
             near({0.035198671185357, 0.035198671185357, 0.92960265762929}, 1e-11));
  CHECK(std::abs(means(wn::demag_tables<double>(ctx, {6, 6, 1}), 6, {1, 0, 0})[1]) < 1e-15);

  values xy;
  for (index_t at = 0; at < 36; ++at) xy.push_back(wn::newell_tensor({at % 6, at / 6, 0}).xy);
  const wn::field_tables<double> unsigned_xy(ctx, parts(std::as_const(xy).data(), row_major(6, 6), 6, 0));
  CHECK(std::abs(means(unsigned_xy, 6, {1, 0, 0})[1] + 0.1955) < 1e-4);
}

TEST_CASE("the tables of Newell's tensor have its signs along every axis") {
  const auto ctx = GENERATE(runnable_contexts());
  values host_m(81), expected(81);
  host_m[13] = 1, host_m[27 + 13] = 10, host_m[54 + 13] = 100;
  for (index_t at = 0; at < 27; ++at) {
    const wn::demag_tensor n = wn::newell_tensor({at % 3 - 1, at / 3 % 3 - 1, at / 9 - 1}, {1, 2, 3});
    expected[at] = n.xx + 10 * n.xy + 100 * n.xz;
    expected[27 + at] = n.xy + 10 * n.yy + 100 * n.yz;
    expected[54 + at] = n.xz + 10 * n.yz + 100 * n.zz;
  }
  const auto m = upload(ctx, host_m);
  auto h = upload(ctx, values(81, nan));
  wn::field_sum(ctx, wn::demag_tables<double>(ctx, {3, 3, 3}, {1, 2, 3}), parts(m.data(), row_major(3, 3, 3), 3, 27),
                parts(h.data(), row_major(3, 3, 3), 3, 27));
  CHECK_THAT(h.download(), near(expected, 1e-12));
}

TEST_CASE("bad tables get an error that says what is wrong") {
  const values w(16, 1);
  const auto refusal = [&](const std::vector<wn::view<const double>>& tables,
                           const wn::field_table_options& options = {}) {
    return message_of([&] { wn::field_tables<double>(wn::context::reference(), tables, options); });
  };
  auto six = parts(w.data(), row_major(2, 2, 2, 2), 6, 0);
  CHECK_THAT(refusal({six[0], six[1]}), ContainsSubstring("2 came, but there must be 9, 6"));
  CHECK_THAT(refusal({{w.data(), row_major(4)}}), ContainsSubstring("table 0 has rank 1"));
  CHECK_THAT(refusal({{static_cast<const double*>(nullptr), row_major(2, 2)}}), ContainsSubstring("is a null pointer"));
  CHECK_THAT(refusal(six, {.parities = {{}}}), ContainsSubstring("parities for 1 tables, but 6"));
  CHECK_THAT(refusal(six, {.periodic = {true}}), ContainsSubstring("the layers cannot be periodic"));
  six[4] = {w.data(), row_major(2, 2, 2, 1)};
  CHECK_THAT(refusal(six), ContainsSubstring("table 4 is 2x2x2x1, but table 0 is 2x2x2x2"));
}

TEST_CASE("arrays that do not fit the tables are refused, and leave h as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  const values w(16, 1);
  const wn::field_tables<double> tables(ctx, {{w.data(), row_major(2, 2, 2, 2)}});
  const auto m = upload(ctx, values(12, 1));
  auto h = upload(ctx, values(12, 5));
  const auto refusal = [&](const std::vector<wn::view<const double>>& in, const wn::view<double>& out) {
    return message_of([&] { wn::field_sum(ctx, tables, in, {out}); });
  };
  CHECK(refusal({m.view(2, 2, 3)}, h.view(2, 2, 3)) ==
        "field: the tables are 2x2x2x2, but a grid of 2x2x3 needs at least 2x2x2x3");
  CHECK_THAT(refusal({m.view(3, 2, 2)}, h.view(3, 2, 2)), ContainsSubstring("needs at least 3x3x2x2"));
  CHECK_THAT(refusal({m.view(2, 2)}, h.view(2, 1)), ContainsSubstring("h[0] is 2x1, but m[0] is 2x2"));
  CHECK_THAT(refusal({m.view(2, 2), m.view(2, 2)}, h.view(2, 2)), ContainsSubstring("m has 2 components"));
  CHECK_THAT(refusal({h.view(2, 2)}, h.view(2, 2)), ContainsSubstring("h[0] shares memory with m[0]"));
  CHECK_THAT(refusal({m.view(2, 2)}, h.view({{2, 2}, {0, 1}})), ContainsSubstring("would share an address"));
  const wn::field_plan<double> plan(ctx, tables, {{row_major(2, 2)}, {row_major(2, 2)}});
  CHECK_THAT(message_of([&] { plan({m.view(2, 2)}, {h.view(2, 2)}, {.scale = m.view(2, 2)}); }),
             ContainsSubstring("scale came, but the plan was made without it"));
  CHECK(h.download() == values(12, 5));
  const wn::view<double> none{static_cast<double*>(nullptr), row_major(3, 0, 9)};
  CHECK_NOTHROW(wn::field_sum(ctx, tables, {none}, {none}));
}

TEST_CASE("a field plan too large for the GPU gets an error with the sizes", "[gpu]") {
  const wn::context ctx = gpu();
  CHECK_THAT(message_of([&] { wn::plan(ctx, "field type=f64 grid=65536x65536 layers=2"); }, wn::errc::out_of_memory),
             ContainsSubstring("grid=65536x65536 layers=2\" needs ") && ContainsSubstring("bytes of workspace"));
  CHECK_NOTHROW(wn::plan(ctx, "field type=f64 grid=8x8"));
}

/// A periodic film with constant tables and sources, each of whose results is the same.
struct constant_film {
  constant_film(const wn::context& ctx, index_t side, double weight, double moment = 1)
      : grid(row_major(side, side)),
        tables(ctx, {{&weight, {{side, side}, {0, 0}}}}, {.periodic = {false, true, true}}),
        m(ctx, values(grid.size(), moment)),
        h(ctx, values(grid.size(), nan)),
        expected(grid.size(), weight * moment * static_cast<double>(grid.size())) {}

  [[nodiscard]] wn::field_plan<double> plan(const wn::context& ctx, const std::string& pin) const {
    return {ctx, tables, {{grid}, {grid}}, {.pin = pin}};
  }
  void run(const wn::field_plan<double>& with, cudaStream_t stream) {
    with({m.view(grid)}, {h.view(grid)}, {.stream = stream});
  }
  void run(const wn::context& ctx, cudaStream_t stream) {
    wn::field_sum(ctx, tables, {m.view(grid)}, {h.view(grid)}, {.stream = stream});
  }
  [[nodiscard]] bool is_right() const { return near(expected, 1e-8).match(h.download()); }

  wn::layout grid;
  wn::field_tables<double> tables;
  wn::buffer<double> m, h;
  values expected;
};

TEST_CASE("a second field sum with new tables from the same address uses the new values") {
  const auto ctx = GENERATE(runnable_contexts());
  for (const double weight : {2.0, 3.0}) {
    constant_film film(ctx, ctx.kind() == wn::context_kind::gpu ? 100 : 5, weight);
    film.run(ctx, nullptr);
    CHECK(film.is_right());
  }
}

TEST_CASE("a field sum may be planned and first run inside a capture, and replayed after larger ones", "[gpu]") {
  const wn::context ctx = gpu();
  cudaStream_t stream = nullptr;  // One that work on the default stream would wait for, which would spoil the capture.
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  const std::string pin =
      GENERATE("", "cufft:columns=131,rows=131", "fused", "tiled:sources=8,targets=8,slices=64", "block");
  INFO(pin);
  constant_film small(ctx, 131, 2), large(ctx, 300, 3);
  std::optional<wn::field_plan<double>> plan;
  if (pin.starts_with("cufft")) plan = small.plan(ctx, pin);

  const auto graph = wn::tuning::capture(stream, [&] {
    CHECK_THAT(message_of([&] { static_cast<void>(small.plan(ctx, "cufft")); }),
               ContainsSubstring("plan before the capture"));
    if (!pin.empty() && !plan) plan = small.plan(ctx, pin);
    plan ? small.run(*plan, stream) : small.run(ctx, stream);
  });
  large.run(ctx, stream);
  for (int replay = 0; replay < 2; ++replay) {
    small.h.upload(values(small.h.size(), nan));
    REQUIRE(cudaGraphLaunch(graph.get(), stream) == cudaSuccess);
    CHECK(small.is_right());
  }
  CHECK(large.is_right());
  cudaStreamDestroy(stream);
}

TEST_CASE("the path on cuFFT may be planned inside the capture of a stream that does not block", "[gpu]") {
  const wn::context ctx = gpu();
  const auto stream = wn::tuning::make_stream();
  constant_film film(ctx, 131, 2);
  std::optional<wn::field_plan<double>> plan;
  const auto graph =
      wn::tuning::capture(stream.get(), [&] { film.run(plan.emplace(film.plan(ctx, "cufft")), stream.get()); });
  REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
  CHECK(film.is_right());
}

TEST_CASE("one field plan runs on 8 streams from 8 threads, with the same bits each time", "[gpu]") {
  const wn::context ctx = gpu();
  std::vector<constant_film> films;
  for (int moment = 1; moment <= 8; ++moment) films.emplace_back(ctx, 131, 0.1, moment);
  const wn::field_plan<double> plan =
      films[0].plan(ctx, GENERATE("cufft:columns=131,rows=131", "cufft", "fused", "tiled"));
  std::vector<std::future<bool>> threads;
  threads.reserve(films.size());
  for (constant_film& film : films) {
    threads.push_back(std::async(std::launch::async, [&] {
      const auto stream = wn::tuning::make_stream();
      film.run(plan, stream.get());
      const values first = film.h.download();
      for (int run = 0; run < 20; ++run) film.run(plan, stream.get());
      const bool planned_is_right = film.is_right() && film.h.download() == first;
      film.run(ctx, stream.get());
      return planned_is_right && film.is_right();
    }));
  }
  for (auto& thread : threads) CHECK(thread.get());
}

}  // namespace
}  // namespace test
