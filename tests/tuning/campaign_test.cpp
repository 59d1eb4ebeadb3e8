/// How warpnest-tune resumes, shares a table and checks one, on the made-up times of simulated_tune.cpp.
#include <sys/stat.h>

#include <chrono>
#include <csignal>
#include <future>
#include <set>

#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "host/support/text.hpp"
#include "host/tables/table.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;

std::string line_of(int batch) { return formatted("gemm type=f32 m=8 n=8 k=8 batch={} trans=nn", batch); }

struct cluster {
  temporary_folder folder;
  std::string table = folder.path() / "tesla-t4-40sm.json";

  /// A workload of the batches from `first` to `last`.
  std::string workload(int first, int last) const {
    std::string text;
    for (int batch = first; batch <= last; ++batch) text += line_of(batch) + '\n';
    return folder.write(formatted("{}.txt", first), text);
  }
  program_result tune(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--out", folder.path()});
    return run_program("warpnest-tune-simulated", arguments);
  }
  [[nodiscard]] std::vector<core::table_entry> entries() const {
    return core::parse_table(core::read_file(table), table).entries;
  }
};

int tuned_in(const program_result& run) { return count_of(run.output, "as fast as the model's choice"); }

TEST_CASE("the tuner skips what is tuned or listed twice, unless it is forced or the entry is stale", "[threads]") {
  const cluster nodes;
  CHECK(tuned_in(nodes.tune({line_of(11), "GEMM type=f32 m=8 n=8 k=8 batch=11", line_of(12), line_of(0)})) == 2);
  CHECK(nodes.entries().at(0).kernel == "plain");

  const program_result second = nodes.tune({"--workload", nodes.workload(11, 13)});
  CHECK(tuned_in(second) == 1);
  CHECK_THAT(second.output, ContainsSubstring("2 of 3 problems are already tuned"));

  std::string text = core::read_file(nodes.table);
  core::replace_file(nodes.table, text.replace(text.find("\"revision\":1"), 12, "\"revision\":0"));
  CHECK(tuned_in(nodes.tune({"--workload", nodes.workload(11, 13)})) == 1);

  const scoped_variable fastest("FASTEST", "tiled");
  CHECK(tuned_in(nodes.tune({"--workload", nodes.workload(11, 13), "--force"})) == 3);
  REQUIRE(nodes.entries().size() == 3);
  CHECK(nodes.entries()[0].kernel == "tiled");
}

TEST_CASE("the tuner resumes after Ctrl-C, a kill or its budget, and its export ends up whole", "[threads]") {
  const cluster nodes;
  const int signal = GENERATE(SIGINT, SIGKILL, 0);
  std::signal(SIGINT, SIG_DFL);  // A shell makes its background jobs ignore it.
  const std::string times = nodes.folder.path() / "times.out";
  const std::vector<std::string> arguments{"--workload", nodes.workload(11, 15), "--json", times, "--budget", "4"};
  {
    const scoped_variable ctx("TROUBLE_AT", "batch=14"), what("TROUBLE", formatted("{}", signal));
    const auto start = std::chrono::steady_clock::now();
    const program_result stopped = nodes.tune(arguments);
    CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(20));
    CHECK(stopped.status == (signal == 0 ? 0 : -1));
    if (signal == 0) CHECK_THAT(stopped.output, ContainsSubstring("The time is up, with 2 of 5 problems left"));
    CHECK(nodes.entries().size() == 3);
  }
  CHECK(tuned_in(nodes.tune(arguments)) == 2);
  CHECK(nodes.entries().size() == 5);
  const core::json last = core::json::parse(core::read_file(times))["results"].back();
  CHECK(last["problem"] == line_of(15));
  CHECK(last["candidates"].size() > 2);
  for (const core::json& each : last["candidates"])
    CHECK(each["microseconds"] == (each["kernel"] == "plain" ? 50 : 100));
  if (signal == 0) CHECK(core::json::parse(core::read_file(times))["results"].size() == 5);
}

TEST_CASE("eight tuners that write one table lose no entry", "[threads]") {
  const cluster nodes;
  std::vector<std::future<program_result>> tuners;
  for (int first = 100; first < 900; first += 100) {
    tuners.push_back(std::async(std::launch::async, [&, file = nodes.workload(first, first + 14)] {
      return nodes.tune({"--workload", file});
    }));
  }
  for (auto& tuner : tuners) CHECK(tuner.get().status == 0);
  CHECK(nodes.entries().size() == 8 * 15);
}

TEST_CASE("the tuner overwrites neither a table nor an export that it cannot read", "[threads]") {
  const cluster nodes;
  const std::string notes = nodes.folder.write(
      "notes.txt", GENERATE(std::string("mine"), std::string(100000, '[') + std::string(100000, ']')));
  const std::string mine = core::read_file(notes);
  CHECK_THAT(nodes.tune({line_of(5), "--json", notes}).output, ContainsSubstring(notes + " holds something else"));
  CHECK(core::read_file(notes) == mine);

  const std::string text = GENERATE("", "{\"format\": 1,\n", "{\"format\": 2}");
  core::replace_file(nodes.table, text);
  const program_result result = nodes.tune({line_of(5)});
  CHECK(result.status == 2);
  CHECK_THAT(result.output, ContainsSubstring(nodes.table + ":1: this is not"));
  CHECK(core::read_file(nodes.table) == text);
}

TEST_CASE("a candidate that brings its worker down on every problem costs none of them", "[threads]") {
  const cluster nodes;
  const scoped_variable crashing("CRASHING", "plain");
  const program_result result = nodes.tune({"--workload", nodes.workload(11, 13)});
  CHECK(result.status == 0);
  CHECK(count_of(result.output, "skipped plain: crashed") == 3);
  REQUIRE(nodes.entries().size() == 3);
  CHECK(nodes.entries()[2].kernel != "plain");
}

TEST_CASE("a problem that hangs before its first candidate is given up, and the others are tuned", "[threads]") {
  const cluster nodes;
  const scoped_variable ctx("TROUBLE_AT", "batch=11");
  const program_result result = nodes.tune({"--workload", nodes.workload(11, 13), "--timeout", "0.1"});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("could not time \"" + line_of(11) + "\": hung"));
  CHECK(nodes.entries().size() == 2);
}

TEST_CASE("an entry defends its place when it is tuned again, though the model would not try it", "[threads]") {
  const cluster nodes;
  const scoped_variable fastest("FASTEST", "tiled:size=32");
  const std::string line = "gemm type=f32 m=16 n=16 k=16 batch=1000";
  nodes.tune({line});
  const core::named_values found = nodes.entries().at(0).values;
  REQUIRE(found.at(0).second == 32);
  CHECK(tuned_in(nodes.tune({line, "--force", "--candidates", "1"})) == 1);
  CHECK(nodes.entries().at(0).values == found);
}

TEST_CASE("what was tuned without the compiler serves only programs without it", "[threads]") {
  const cluster nodes;
  nodes.tune({line_of(11)});
  const auto chosen_by = [&](bool allow_jit) {
    return wn::plan(described("t4", {.allow_jit = allow_jit, .config_dir = nodes.folder.path()}), line_of(11))
        .report()
        .chosen_by;
  };
  CHECK(chosen_by(false) == wn::chooser::table);
  CHECK(chosen_by(true) == wn::chooser::model);
  const scoped_variable jit("WARPNEST_JIT", "on");
  CHECK(tuned_in(nodes.tune({line_of(11), "--candidates", "1"})) == 1);
  CHECK(chosen_by(true) == wn::chooser::table);
}

TEST_CASE("a table keeps its link and its permissions, and an export never replaces a pipe", "[threads]") {
  namespace fs = std::filesystem;
  const cluster nodes;
  const fs::path shared = nodes.folder.path() / "group" / "table", pipe = nodes.folder.path() / "pipe";
  fs::create_symlink("group/table", nodes.table);
  nodes.tune({line_of(11)});
  fs::permissions(shared, fs::perms{0664});
  nodes.tune({line_of(12)});
  CHECK(nodes.entries().size() == 2);
  CHECK(fs::is_symlink(nodes.table));
  CHECK(fs::status(shared).permissions() == fs::perms{0664});
  CHECK(fs::status(shared.string() + ".lock").permissions() == fs::perms{0666});

  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK_THAT(nodes.tune({line_of(13), "--json", pipe}).output, ContainsSubstring("not an ordinary file"));
  CHECK(fs::is_fifo(pipe));
}

TEST_CASE("with no problems the tuner takes the default workload, which has every operation", "[threads]") {
  const cluster nodes;
  const program_result result = nodes.tune({});
  CHECK(result.status == 0);
  std::set<std::string> operations;
  for (const core::table_entry& entry : nodes.entries())
    operations.insert(core::problem_line(entry.problem).operation());
  CHECK(operations == std::set<std::string>{"gemm", "reduce", "contract", "spectral", "lines", "field", "conv", "axpby",
                                            "linalg", "banded", "gather_scatter", "update"});
  CHECK(tuned_in(result) == std::ssize(wn::tuning::default_workload()));
}

TEST_CASE("a check lists the entries that are beaten, slower or wrong, and changes nothing", "[threads]") {
  const cluster nodes;
  REQUIRE(nodes.tune({"--workload", nodes.workload(11, 12)}).status == 0);
  const std::string before = core::read_file(nodes.table);
  const program_result in_order = nodes.tune({"--check"});
  CHECK(in_order.status == 0);
  CHECK_THAT(in_order.output, ContainsSubstring("Timed again: 2. Stale or beaten: 0."));

  CHECK_THAT(nodes.tune({"--check", "launch name=mine n=9"}).output, ContainsSubstring("Timed again: 0."));

  const auto [name, value, report] = GENERATE(table<const char*, std::string, std::string>({
      {"FASTEST", "tiled", ":9: beaten: plain takes 100.00 us, and the fastest now 50.00"},
      {"SLOWDOWN", "2", ":9: stale: plain takes 100.00 us, and took 50.00 when it was tuned"},
      {"WRONG", "plain", ":9: stale: plain fails: wrong in 1 element"},
  }));
  const scoped_variable change(name, value);
  const program_result result = nodes.tune({"--check", line_of(12)});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring(nodes.table + report) && ContainsSubstring("Stale or beaten: 1."));
  CHECK(core::read_file(nodes.table) == before);
}

TEST_CASE("a check finds the stale entries of a described GPU's table, whatever the file is named", "[threads]") {
  const cluster nodes;
  const std::string path = GENERATE(true, false) ? nodes.table : (nodes.folder.path() / "copy.json").string();
  core::replace_file(path, core::read_file(source_path("tests/fixtures/format-1/table.json")));
  const program_result result =
      run_program("warpnest-tune", {"--check", "--device-file", device_file("t4"), "--out", nodes.folder.path()});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring(path + ":11: stale: ") && ContainsSubstring("no kernel \"retired\"") &&
                                ContainsSubstring("has 12 entries. Timed again: 0."));
}

}  // namespace
}  // namespace test
