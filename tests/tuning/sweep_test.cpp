
#include "host/support/json.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

using wn::core::json;

program_result sweep(std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(), {"python3", source_path("scripts/sweep.py")});
  program_result result = run_program("/usr/bin/env", arguments);
  if (result.status == 127) SKIP("this needs python3");
  return result;
}

json timed(const std::string& line, double microseconds, int workspace_bytes = 0, bool correct = true) {
  return {{"problem", line},
          {"microseconds", microseconds},
          {"floor_microseconds", 100},
          {"workspace_bytes", workspace_bytes},
          {"correct", correct}};
}

program_result judged(const std::vector<json>& results) {
  const temporary_folder folder;
  return sweep({folder.write("results.json", json{{"results", results}}.dump())});
}

std::string film(int side) {
  return "field type=f32 grid=" + std::to_string(side) + 'x' + std::to_string(side) + " layers=1";
}

TEST_CASE("the sweep's workload is a valid one") {
  const std::string lines = sweep().output;
  CHECK(std::ssize(wn::tuning::parse_workload(lines, "sweep.txt")) == count_of(lines, "\n"));
  CHECK(count_of(lines, "\n") > 700);
}

TEST_CASE("the sweep lists a size that is more than 15% below its neighbours") {
  const auto with_middle = [](double microseconds) {
    return judged({timed(film(30), 100), timed(film(31), microseconds), timed(film(32), 100)});
  };
  CHECK(with_middle(117).status == 0);
  const program_result cliff = with_middle(119);
  CHECK(cliff.status == 1);
  CHECK_THAT(cliff.output, ContainsSubstring(film(31) + ": 0.84 of the limit, where its neighbours reach 1.00"));
}

TEST_CASE("the sweep lists ten times the work that takes more than ten times the time or the workspace") {
  const auto with_tenfold = [](double microseconds, int workspace_bytes) {
    return judged({timed("reduce op=dot type=f64 n=20000000", 100, 256),
                   timed("reduce op=dot type=f64 n=200000000", microseconds, workspace_bytes)});
  };
  CHECK(with_tenfold(1000, 2560).status == 0);
  CHECK_THAT(with_tenfold(1010, 2560).output, ContainsSubstring("10.10 times as long"));
  CHECK_THAT(with_tenfold(1000, 2816).output, ContainsSubstring("2816 bytes of workspace"));
}

TEST_CASE("the sweep fails on a wrong result, and on results of other problems") {
  const program_result wrong = judged({timed(film(30), 100, 0, false)});
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.output, ContainsSubstring(film(30) + ": wrong"));
  CHECK(judged({timed("reduce op=dot type=f64 n=3", 1)}).status == 1);
}

}  // namespace
}  // namespace test
