#include <future>
#include <random>
#include <set>

#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;

void fill(index_t count) {
  std::vector<double> values(count);
  wn::fill(wn::context::reference(), 1.0, wn::view{values.data(), wn::row_major(count)});
}

TEST_CASE("a recording has each distinct problem once, with its strides, after what the file held") {
  const temporary_folder folder;
  const std::string path = folder.write("w.txt", "fill type=f64 n=7\r\n# Mine");
  const scoped_variable record("WARPNEST_RECORD", path);
  const wn::context ctx = wn::context::reference();
  auto memory = upload(ctx, std::vector<double>(900));
  for (int again = 0; again < 2; ++again) {
    fill(7), fill(0), fill(70);
    wn::axpby(ctx, memory.view(3, 65).sliced(1, 0, 4), wn::view{memory.data() + 401, wn::row_major(3, 4)});
  }
  CHECK(core::read_file(path) ==
        "fill type=f64 n=7\r\n# Mine\nfill type=f64 n=70\naxpby type=f64 shape=3x4 x_strides=65,1 align=8\n");
}

TEST_CASE("16 processes and 8 threads record into one file, and no line is lost, torn or doubled", "[threads]") {
  const temporary_folder folder;
  const std::string path = folder.path() / "new" / "w.txt";
  const scoped_variable record("WARPNEST_RECORD", path);
  std::vector<std::future<void>> writers;
  for (int writer = 0; writer < 24; ++writer) {
    writers.push_back(std::async(std::launch::async, [writer] {
      std::vector<std::string> arguments{"--explain", "--device-file", device_file("t4")};
      for (int count = 10 * writer + 1; count <= 10 * writer + 40; ++count) {
        arguments.push_back(formatted("fill type=f64 n={}", count));
        if (writer % 3 == 0) fill(count);
      }
      if (writer % 3 != 0) run_program("warpnest-tune", arguments);
    }));
  }
  for (auto& writer : writers) writer.get();
  std::multiset<std::string> recorded, expected;
  for (const auto& each : wn::tuning::gather_problems({}, path)) recorded.insert(each.line);
  for (int count = 1; count <= 270; ++count) expected.insert(formatted("fill type=f64 n={}", count));
  CHECK(recorded == expected);
}

TEST_CASE("a recording that cannot be written costs one warning") {
  const scoped_variable record("WARPNEST_RECORD", GENERATE("/dev/null/w.txt", "/dev/full", "/"));
  const program_result result = run_program(
      "warpnest-tune", {"--explain", "--device-file", device_file("t4"), "fill type=f64 n=1", "fill type=f64 n=2"});
  CHECK(result.status == 0);
  CHECK(count_of(result.output, "WARPNEST_RECORD will miss problems") == 1);
}

/// Layouts in any order of axes, with gaps and reversals.
class random_layouts {
 public:
  index_t up_to(index_t most) { return 1 + static_cast<index_t>(random_() % most); }

  wn::layout operator()(const std::vector<index_t>& extents) {
    std::vector<std::size_t> order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (up_to(2) == 1) std::ranges::shuffle(order, random_);
    std::vector<index_t> strides(extents.size());
    index_t covered = 1;
    for (const std::size_t axis : order) {
      strides[axis] = (up_to(8) == 1 ? -1 : 1) * (covered + (up_to(5) == 1 ? 1 : 0));
      covered = std::abs(strides[axis]) * extents[axis];
    }
    return {extents, strides};
  }

 private:
  std::mt19937 random_{9};
};

/// An operator of a random structure: its band, the edges of its gamma, and the variables that share a system.
wn::line_operator<double> random_operator(const wn::context& ctx, random_layouts& random, index_t length,
                                          index_t variables) {
  const index_t band = std::min(random.up_to(5), length);
  std::vector<std::vector<double>> arrays;
  std::vector<wn::line_system<double>> systems;
  for (index_t variable = 0; variable < (random.up_to(3) == 1 ? 1 : variables) || variable == 0; ++variable) {
    const double value = static_cast<double>(random.up_to(2));
    systems.push_back({{arrays.emplace_back(length * band, value).data(), wn::row_major(length, band)}});
    if (random.up_to(3) > 1) continue;
    std::vector<double>& gamma = arrays.emplace_back(length * length);
    for (index_t row = 0; row < length; ++row) gamma[row * length + row] = 1;
    gamma[random.up_to(length * length) - 1] = 0.5;
    systems.back().gamma = wn::view<const double>{gamma.data(), wn::row_major(length, length)};
  }
  if (std::ssize(systems) != variables) systems.erase(systems.begin() + 1, systems.end());
  return {ctx, systems};
}

TEST_CASE("a plan made from a program's own arrays and constants has the candidates of its line") {
  const wn::context ctx = described("h100", {.use_tables = false});
  const wn::plan_options plain{"plain"};
  const auto check = [&](const wn::plan& made) {
    const auto names = [](const std::vector<wn::candidate>& candidates) {
      std::set<std::string> all;
      for (const wn::candidate& each : candidates) all.insert(each.name);
      return all;
    };
    const wn::plan again(ctx, made.report().problem, plain);
    CHECK(again.report().problem == made.report().problem);
    INFO(made.report().problem);
    CHECK(names(again.candidates()) == names(made.candidates()));
  };
  random_layouts random;
  for (int round = 0; round < 60; ++round) {
    const index_t a = random.up_to(12), b = random.up_to(40), c = random.up_to(6), d = random.up_to(9);

    const std::vector state{b, c, a, d};
    std::vector<wn::line_sweep> sweeps;
    sweeps.emplace_back(random_operator(ctx, random, b, c), 0);
    if (round % 2 == 0) sweeps.emplace_back(random_operator(ctx, random, d, c), 3);
    check(wn::lines_plan<double>(ctx, sweeps, {random(state), random(state), 1}, plain));

    const int tables = std::array{1, 6, 9}[round % 3];
    const std::vector<double> values(a * b * c * c, 1);
    const wn::layout shape = round % 2 == 0 ? wn::row_major(c, c, a, b) : wn::row_major(c, a, b);
    wn::field_table_options symmetry{.periodic = {round % 4 == 1, random.up_to(3) == 1, random.up_to(3) == 1}};
    const auto parity = [&] { return random.up_to(3) == 1 ? wn::parity::odd : wn::parity::even; };
    for (int table = 0; table < tables; ++table)
      symmetry.parities.push_back({round % 2 == 0 ? wn::parity::even : parity(), parity(), parity()});
    const wn::field_tables<double> w(ctx, std::vector(tables, wn::view{values.data(), shape}), symmetry);
    const auto components = [&] { return std::vector(tables == 1 ? 1 : 3, random({c, a, b})); };
    check(wn::field_plan<double>(
        ctx, w, {components(), components(), round % 5 == 0 ? std::optional(random({c, a, b})) : std::nullopt}, plain));

    const auto field = [&] { return random({b, d, d, d}); };
    check(wn::spectral::gradient_plan<float>(ctx, {random({d, d}), field(), field(), field(), field()}, plain));
    check(wn::conv_plan<float>(ctx, {random({c, a, b, d}), random({d, a, 3, 3}), random({c, d, b, d}), 1}, plain));
    check(wn::gemm_plan<double>(ctx, {random({b, a, c}), random({b, c, d}), random({b, a, d})}, plain));
    check(
        wn::contract_plan<double>(ctx, {"eij,jk->kei", {random({b, a, c}), random({c, d})}, random({d, b, a})}, plain));
    check(wn::reduce_plan<double>(ctx, {wn::reduce_op::argmax, {random(state)}, random({c, d}), {0, 2}}, plain));
    check(wn::axpby_plan<float>(ctx, {random(state), random(state)}, plain));
  }
}

TEST_CASE("a profiler sees the planning and each run under the problem's line") {
  const scoped_variable profiler("NVTX_INJECTION64_PATH", (program_folder() / "libwarpnest_nvtx_spy.so").string());
  if (!std::filesystem::exists(program_folder() / "stream_dot")) SKIP("this needs the examples");
  const program_result result = run_program("stream_dot", {"--reference"});
  CHECK_THAT(result.output, ContainsSubstring("push planning reduce op=dot type=f64 n=") &&
                                ContainsSubstring("pop\npush reduce op=dot type=f64 n="));
  CHECK(count_of(result.output, "push ") == count_of(result.output, "pop\n"));
}

TEST_CASE("a recorded run of the Poisson example is tuned, and then takes every launch from the table", "[gpu]") {
  gpu();
  if (!std::filesystem::exists(program_folder() / "poisson")) SKIP("this needs the examples");
  const temporary_folder folder;
  const std::string workload = folder.path() / "poisson.txt";
  const scoped_variable config("WARPNEST_CONFIG_DIR", folder.path().string()), log("WARPNEST_LOG", "1");
  {
    const scoped_variable record("WARPNEST_RECORD", workload);
    const program_result first = run_program("poisson", {"11", "7"});
    REQUIRE(first.status == 0);
    CHECK(count_of(first.output, "chosen by  table") == 0);
  }
  const program_result tuned = run_program("warpnest-tune", {"--workload", workload});
  CHECK(tuned.status == 0);

  const program_result last = run_program("poisson", {"11", "7"});
  INFO(last.output);
  CHECK(last.status == 0);
  CHECK(count_of(last.output, "chosen by  table: " + folder.path().string()) == count_of(last.output, "chosen by"));
  CHECK(count_of(last.output, "chosen by") >= 5);
}

}  // namespace
}  // namespace test
