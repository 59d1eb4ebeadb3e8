#include <random>

#include "examples/splines.hpp"
#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/ops/lines/problem.hpp"
#include "host/ops/operations.hpp"
#include "host/support/parallel.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using splines::end;
using wn::core::formatted;

/// An array on the host, with NaN in its gaps and guards.
template <class T>
struct guarded {
  wn::layout shape;
  index_t origin;
  std::vector<T> memory;

  guarded(const wn::layout& given, int alignment)
      : shape(given),
        origin(wn::kernels::round_up<index_t>(64 - wn::core::range_of(given).begin, 4) + alignment % 16 / sizeof(T)),
        memory(origin + wn::core::range_of(given).end + 64, nan) {}

  void randomise() {
    std::mt19937 generator(5);
    wn::core::loops nest;
    for (int axis = 0; axis < shape.rank(); ++axis) nest.push_back({shape.extent(axis), {shape.stride(axis)}});
    wn::core::for_each_place(
        nest, [&](const auto& at) { memory[origin + at.of[0]] = std::uniform_real_distribution<T>(-1, 1)(generator); });
  }
};

/// Holds every candidate, and every pin that is legal, to the reference: on a poisoned output, and in place.
template <class T>
void check_every_candidate(const wn::context& ctx, const std::vector<wn::line_sweep>& sweeps,
                           const wn::lines_problem& given, std::vector<std::string> pins = {},
                           double error_factor = wn::ops::lines::error_factor) {
  guarded<T> in(given.in, given.alignment), expected(given.out, given.alignment);
  in.randomise();
  const std::vector<T> poison = expected.memory;
  wn::lines_plan<T>(wn::context::reference(), sweeps, given)({in.memory.data() + in.origin, given.in},
                                                             {expected.memory.data() + expected.origin, given.out});
  T largest = 0;
  for (const T value : expected.memory) largest = std::fmax(largest, std::abs(value));
  const auto is_right = [&](T value, T wanted) {
    return std::isnan(wanted) ? std::isnan(value)
                              : std::abs(value - wanted) <= error_factor * std::numeric_limits<T>::epsilon() * largest;
  };

  const wn::lines_plan<T> favourite(ctx, sweeps, given);
  const std::size_t extra = pins.size();
  std::vector<std::string> names;
  for (const wn::candidate& each : favourite.candidates()) names.push_back(each.name);
  std::ranges::copy(sample_of(names, favourite.report().problem), std::back_inserter(pins));
  std::vector<std::optional<wn::lines_plan<T>>> plans(pins.size());
  wn::core::in_parallel(pins.size(), [&](std::size_t i) {
    try {
      plans[i].emplace(ctx, sweeps, given, wn::plan_options{.pin = pins[i]});
    } catch (const wn::error& failure) {
      if (i >= extra || failure.code() != wn::errc::invalid_argument) throw;
    }
  });
  if (ctx.kind() != wn::context_kind::gpu) return;
  const wn::buffer<T> source(ctx, in.memory);
  wn::buffer<T> out(ctx, poison.size());
  for (const auto& plan : plans) {
    if (!plan) continue;
    INFO(plan->report().problem << " with " << plan->report().kernel.name);
    CHECK(plan->workspace_bytes() <= given.out.size() * sizeof(T));
    const wn::view result{out.data() + expected.origin, given.out};
    out.upload(poison);
    (*plan)({source.data() + in.origin, given.in}, result);
    CHECK(std::ranges::equal(out.download(), expected.memory, is_right));
    if (given.in != given.out) continue;
    out.upload(in.memory);
    (*plan)(result, result);
    CHECK(std::ranges::equal(out.download(), expected.memory, is_right));
  }
}

/// With the operators that the tuner makes up for a line.
void check_line(const std::string& words, const std::vector<std::string>& pins = {}) {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem("lines " + words);
  const double one = 1;
  const wn::line_sweep identity(wn::line_operator<double>(ctx, {{.band = {&one, wn::row_major(1, 1)}}}), 0);
  std::vector<wn::line_sweep> sweeps;
  for (const auto& sample : task->sample_constants(ctx))
    static_cast<wn::detail::constant_use&>(sweeps.emplace_back(identity)) = sample;
  const wn::lines_problem given{task->operands()[0].shape, task->operands()[1].shape,
                                words.find("variables") != std::string::npos ? std::optional(0) : std::nullopt,
                                task->alignment()};
  wn::core::real_types::dispatch(task->operands()[0].type,
                                 [&]<class T>(T) { check_every_candidate<T>(ctx, sweeps, given, pins); });
}

const edge_cases_for this_operation({"lines type=f64 grid=24x", " band=3 axes=i", "in_strides=1,0", "out_strides=1,0"});

TEST_CASE("every lines candidate is right on splines with each end condition", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto [axis, periodic] = GENERATE(table<int, bool>({{0, false}, {1, true}, {2, false}, {2, true}}));
  const wn::layout state = wn::row_major(11, 19, 67, 7);
  std::vector<splines::filter> filters;
  for (int v = 0; v < 7; ++v)
    filters.emplace_back(state.extent(axis), periodic && v != 4 ? end::periodic : end(v),
                         periodic && v != 4 ? end::periodic : end((v + 2) % 7));
  std::vector<wn::line_system<double>> systems;
  for (const splines::filter& each : filters) systems.push_back(each.system());
  check_every_candidate<double>(ctx, {{wn::line_operator<double>(ctx, systems), axis}}, {state, state, 3});
}

TEST_CASE("every lines candidate is right on any gamma and any bandwidth", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto [length, rank, band] = GENERATE(table<int, int, int>({{11, 7, 3}, {50, 44, 20}, {90, 90, 11}, {6, 0, 1}}));
  std::mt19937 generator(length);
  splines::matrix gamma{rank, length}, factor{rank, band};
  for (double& value : gamma.values) value = std::uniform_real_distribution(-1.0, 1.0)(generator);
  for (double& value : factor.values) value = std::uniform_real_distribution(-0.5, 0.5)(generator) / band;
  for (int row = 0; row < rank; ++row) factor(row, 0) += 1;
  const wn::layout state = wn::row_major(3, length, 150);
  check_every_candidate<double>(ctx, {{wn::line_operator<double>(ctx, {{factor.view(), gamma.view()}}), 1}},
                                {state, state});
}

TEST_CASE("every lines candidate is right on packed grids", "[gpu][kernels]") {
  check_line(GENERATE("type=f64 grid=35x9x39 variables=7 band=4 axes=kji", "type=f32 grid=256x41 band=2 axes=i",
                      "type=f32 grid=45x243 variables=3 band=4 axes=j periodic=j",
                      "type=f64 grid=1024x5 variables=7 band=4 axes=i", "type=f64 grid=70x1 band=2 axes=j",
                      "type=f32 grid=3000x2 band=3 axes=i", "type=f64 grid=9000x2 band=3 axes=i"));
}

TEST_CASE("every lines candidate is right on odd layouts and parameters", "[gpu][kernels]") {
  check_line(GENERATE("type=f64 grid=20x33x3 variables=2 band=8 axes=j operators=2 edge=8 in_strides=1980,1,20,660 "
                      "out_strides=4000,-2,40,1320",
                      "type=f32 grid=61x5x4 variables=3 band=3 axes=i operators=3 border=5 in_strides=0,20,1,5 align=4",
                      "type=f64 grid=40x37 band=5 axes=i edge=1 align=8 out_strides=1,41"),
             {"registers:lines=3,segment=4", "tiles:lines=5,segment=5", "tiles:lines=1,segment=40",
              "registers:lines=100,segment=7", "dense:warps=1"});
}

TEST_CASE("every lines candidate is right where a cluster shares out a line", "[gpu][kernels]") {
  check_line(GENERATE("type=f64 grid=5x1013 variables=7 band=4 axes=j operators=7 edge=3",
                      "type=f32 grid=37x811x2 band=4 axes=j periodic=j", "type=f64 grid=19x2430 band=2 axes=j",
                      "type=f32 grid=33x83 band=8 axes=j edge=8 border=3 out_strides=-2,70"),
             {"clusters:lines=16,segment=4", "clusters:lines=3,segment=5", "clusters:lines=8,segment=39"});
}

TEST_CASE("every lines candidate is right on lines that are cut into chunks", "[gpu][kernels]") {
  check_line(GENERATE("type=f64 grid=8193x3 band=4 axes=i", "type=f32 grid=19x8200 band=2 axes=j",
                      "type=f64 grid=70001 band=3 axes=i", "type=f64 grid=243x5 variables=3 band=13 axes=i operators=3",
                      "type=f32 grid=21x530 variables=2 band=14 axes=j operators=2 edge=3 border=2 out_strides=1,-2,50",
                      "type=f64 grid=70x300 band=17 axes=ij", "type=f64 grid=13x40 band=13 axes=i edge=7",
                      "type=f64 grid=4100x21 band=4 axes=i edge=3"),
             {"chunks:chunks=3,staged=0", "chunks:chunks=5,staged=1"});
}

TEST_CASE("the lines kernels are right on the widest bands that segments take", "[gpu][kernels]") {
  check_precompiled_and_favourites(GENERATE("lines type=f64 grid=243x50 band=9 axes=i",
                                            "lines type=f32 grid=40x1000 band=12 axes=j",
                                            "lines type=f64 grid=33x30 variables=2 band=12 axes=j operators=2 edge=3"));
}

TEST_CASE("a line too long for one thread has an expected result from the host", "[gpu]") {
  check_precompiled_and_favourites("lines type=f32 grid=270000x3 band=2 axes=ij");
}

TEST_CASE("chunks carry a solution that does not decay along the whole line", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  constexpr int length = 70001;
  splines::matrix factor{length, 2};
  for (int row = 0; row < length; ++row) factor(row, 0) = 1, factor(row, 1) = row % 3 == 0 ? 1 : -1;
  const wn::layout state = wn::row_major(2, length);
  // Rounding errors do not decay either, and add up as a random walk.
  check_every_candidate<double>(ctx, {{wn::line_operator<double>(ctx, {{factor.view()}}), 1}}, {state, state}, {},
                                2 * std::sqrt(length));
}

TEST_CASE("the model gives a line solve no cliff at a length of 8193 or a band of 9") {
  const auto estimate = [](const std::string& words) {
    return wn::candidates(described("h100"), "lines type=f64 " + words).front().estimated_microseconds;
  };
  CHECK(estimate("grid=8193x4000 band=4 axes=i") < 2 * estimate("grid=8192x4000 band=4 axes=i"));
  CHECK(estimate("grid=4000x8193 band=4 axes=j") < 2 * estimate("grid=4000x8192 band=4 axes=j"));
  CHECK(estimate("grid=243x243x200 band=9 axes=j") < 2 * estimate("grid=243x243x200 band=8 axes=j"));
  // One long line takes two passes over memory, where many short ones take one.
  CHECK(estimate("grid=1e7 band=2 axes=i") < 5 * estimate("grid=1000x10000 band=2 axes=i"));
}

TEST_CASE("long lines go to clusters only on a GPU that has them") {
  const auto uses_clusters = [](const char* gpu_name, int length) {
    const std::string line = formatted("lines type=f64 grid=243x{}x35 variables=7 band=4 axes=j", length);
    return wn::candidates(described(gpu_name, {.use_tables = false}), line).front().name.starts_with("clusters");
  };
  CHECK(uses_clusters("h100", 2430));
  CHECK_FALSE(uses_clusters("h100", 243));
  CHECK_FALSE(uses_clusters(GENERATE("a100", "l40", "h100-16sm"), 2430));
}

TEST_CASE("lines solves every line round the limit of a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(
      formatted("lines type=f64 grid=3x20x65537 variables=2 band=4 operators=2 axes={}", GENERATE('i', 'j')));
}

TEST_CASE("lines reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(48);
  check_precompiled_and_favourites("lines type=f64 grid=300x50 band=4 axes=j in_strides=1,45000000");
}

}  // namespace
}  // namespace test
