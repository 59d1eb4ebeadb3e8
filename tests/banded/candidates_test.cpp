#include "host/ops/operations.hpp"
#include "host/support/parallel.hpp"
#include "tests/banded/cases.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;

/// Checks the pins, or without any every candidate. Where the lines are few, it takes every kind of matrix in turn.
void check_banded(const wn::context& ctx, const std::string& words, std::vector<std::string> pins = {}) {
  const std::string line = "banded status=yes " + words;
  const auto task = wn::ops::parse_problem(line);
  if (ctx.kind() == wn::context_kind::reference) pins = {""};
  if (pins.empty()) {
    for (const wn::candidate& each : wn::candidates(ctx, line)) pins.push_back(each.name);
    pins = sample_of(pins, line);
  }
  std::vector<wn::core::shared_plan> plans(pins.size());
  wn::core::in_parallel(pins.size(), [&](std::size_t i) { plans[i] = ctx.state().plan(task, {.pin = pins[i]}); });
  const index_t lines = task->operands().back().shape.size();
  std::vector<matrix_kind> kinds;
  for (int kind = 0; kind < static_cast<int>(matrix_kind::count); ++kind)
    kinds.push_back(static_cast<matrix_kind>(kind));
  banded::number_types::dispatch(task->type(), [&]<class T>(T) {
    for (index_t first = 0; first < std::ssize(kinds); first += lines) {
      INFO("from kind " << first);
      banded_case<T> data(task, kinds, static_cast<int>(first));
      for (const wn::core::shared_plan& plan : plans) data.check(ctx, plan);
    }
  });
}

const edge_cases_for banded_lines({"banded type=f64 grid=24x", " axis=i", "diagonal_strides=1,0", "x_strides=1,0"});

TEST_CASE("every banded candidate is right on every kind of matrix", "[kernels]") {
  const wn::context ctx = GENERATE(runnable_contexts());
  check_banded(ctx, GENERATE("type=f64 grid=61x53 axis=i", "type=f32 grid=37x100x2 axis=j",
                             "type=f64 grid=39x70 axis=j periodic=yes", "type=c128 grid=45x27 axis=i conjugate=0,3",
                             "type=f64 grid=29x67 axis=j lower=2 upper=2",
                             "type=f32 grid=83x41 axis=i lower=2 upper=2 periodic=yes",
                             "type=c64 grid=27x30 axis=j lower=2 upper=2"));
}

TEST_CASE("banded solves are right on the shortest lines, and on any band", "[kernels]") {
  const wn::context ctx = GENERATE(runnable_contexts());
  const auto [lower, upper] = GENERATE(table<int, int>({{1, 1}, {2, 2}, {0, 0}, {0, 2}, {2, 1}, {3, 5}, {8, 8}}));
  const char* const periodic = GENERATE("no", "yes");
  for (const int length : {1, 2, 3, 5, 40}) {
    const std::string words =
        formatted("type=f64 grid={}x26 axis=i lower={} upper={} periodic={}", length, lower, upper, periodic);
    std::vector<std::string> pins{"plain"};
    if (std::max({lower, upper, 1}) < std::min(length, 3)) pins.emplace_back("registers:lines=8,segments=8,rows=6");
    check_banded(ctx, words, pins);
  }
}

TEST_CASE("banded solves are right on odd layouts, with shared matrices", "[kernels]") {
  const wn::context ctx = GENERATE(runnable_contexts());
  check_banded(ctx,
               GENERATE("type=f64 grid=5x23x3x2 axis=j diagonal_strides=-2,11,300,1000 b_strides=138,1,23,69 "
                        "x_strides=1,-7,200,700 status_strides=6,-2,1",
                        "type=f32 grid=50x27x3 axis=i diagonal_strides=1,50,0",
                        "type=c64 grid=3x31x14 axis=j diagonal_strides=0,1,31 periodic=yes",
                        "type=f64 grid=33x14 axis=i diagonal_strides=3,99,14,1,0,0"),
               {"registers:lines=3,segments=7,rows=9", "tiles:lines=5,segments=13,rows=4",
                "tiles:lines=2,segments=2,rows=5", "plain"});
}

TEST_CASE("banded solves are right where several blocks share a line", "[kernels]") {
  const wn::context ctx = GENERATE(runnable_contexts());
  check_banded(
      ctx,
      GENERATE("type=f64 grid=5003 axis=i", "type=f32 grid=19x1031 axis=j periodic=yes",
               "type=f64 grid=777x5 axis=i lower=2 upper=2 periodic=yes", "type=c128 grid=14x401 axis=j"),
      {"registers:lines=8,segments=16,rows=6", "tiles:lines=1,segments=64,rows=4", "tiles:lines=3,segments=5,rows=5"});
}

TEST_CASE("banded lines that amplify errors inside a segment take pivots", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem("banded status=yes type=f32 grid=192x40 axis=i");
  const wn::core::shared_plan plan = ctx.state().plan(task, {.pin = "tiles:lines=4,segments=16,rows=12"});
  CHECK(banded_case<float>(task, {matrix_kind::amplifying}, 0).check(ctx, plan));
}

TEST_CASE("dominant banded lines take no pivots, however their rows are scaled", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(
      formatted("banded status=yes axis=i {}", GENERATE("type=f32 grid=1000x2", "type=f64 grid=5000x2 periodic=yes",
                                                        "type=c128 grid=200x2", "type=f64 grid=99x2 lower=2 upper=2")));
  const wn::core::shared_plan plan = ctx.state().plan(task, {.pin = "tiles"});
  banded::number_types::dispatch(task->type(), [&]<class T>(T) {
    using enum matrix_kind;
    for (const matrix_kind kind : {dominant, poisson, graded, zero_diagonal})
      CHECK(banded_case<T>(task, {kind}, 0).check(ctx, plan) == (kind == zero_diagonal));
  });
}

TEST_CASE("the tuner's check passes banded samples that need pivots, and more lines than one launch takes", "[gpu]") {
  check_precompiled_and_favourites(GENERATE("banded type=f64 grid=300x65 axis=j values=general",
                                            "banded type=c64 grid=64x300 axis=i lower=2 upper=2 values=general",
                                            "banded type=f32 grid=3x13000000 axis=i"));
}

TEST_CASE("banded solves reach elements past 2^31", "[gpu][large]") {
  require_gpu_memory(20);
  check_precompiled_and_favourites("banded type=f32 grid=300x50 axis=j b_strides=1,45000000");
}

TEST_CASE("a banded solve's workspace does not grow with its lines") {
  const wn::context ctx = described("h100");
  const char* const line =
      GENERATE("type=f64 grid=8x1000 axis=i", "type=f64 grid=8x1250000000 axis=i", "type=f64 grid=256x1000 axis=i",
               "type=f64 grid=256x4e7 axis=i", "type=f64 grid=1e5x1000 axis=i", "type=f64 grid=1e5x1e5 axis=i",
               "type=c128 grid=16x500000 axis=j lower=2 upper=2");
  for (const wn::core::solution& each :
       wn::core::ranked_solutions(*wn::ops::parse_problem(formatted("banded {}", line)), ctx.state().runtime->device))
    CHECK(each.steps.workspace_bytes <= 64 << 20);
}

TEST_CASE("the kernel that pivots keeps its L1 cache") {
  const wn::plan made(described("h100"), "banded type=f64 grid=210000x64 axis=j values=general");
  CHECK(made.report().launches.back().shared_bytes == 0);
}

TEST_CASE("the model gives a banded line of up to 1024 points one pass, and no longer one a cliff") {
  const wn::context ctx = described("h100", {.use_tables = false});
  const bool is_contiguous = GENERATE(true, false);
  double previous = 0;
  for (const index_t length : {32, 256, 1024, 1025, 4097, 8193, 100003, 10000000}) {
    const index_t lines = 20000000 / length;
    const std::string line = is_contiguous ? formatted("banded type=f64 grid={}x{} axis=i", length, lines)
                                           : formatted("banded type=f64 grid={}x{} axis=j", lines, length);
    const wn::core::solution best =
        wn::core::ranked_solutions(*wn::ops::parse_problem(line), ctx.state().runtime->device).front();
    INFO(line << " with " << best.name());
    if (length <= 1024) CHECK(best.steps.launches.size() == 2);
    if (previous > 0) CHECK(best.microseconds < 2 * previous);
    previous = best.microseconds;
  }
}

}  // namespace
}  // namespace test
