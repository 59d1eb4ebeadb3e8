/// Tables and workloads as people save them, and as large as they may be.
#include <sys/resource.h>

#include <ctime>
#include <regex>
#include <set>

#include "host/plan/context_state.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;

const std::string product = "gemm type=f32 m=30 n=30 k=30 batch=100000";

std::string fixture(const std::string& name) { return core::read_file(source_path("tests/fixtures/format-1/" + name)); }

std::string replaced(const std::string& text, const char* pattern, const char* with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

std::string in_capitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

wn::plan_report plan_with(const temporary_folder& folder, const std::string& line) {
  return wn::plan(described("t4", {.allow_jit = false, .allow_vendor = false, .config_dir = folder.path()}), line)
      .report();
}

/// The fixture's heading, with entries of the caller's.
std::string table_with(const std::string& entries) {
  const std::string whole = fixture("table.json");
  return formatted("{}\n{}]}}", whole.substr(0, whole.find('[') + 1), entries);
}

TEST_CASE("a workload of format 1 opens whole, and has every operation") {
  const auto problems = wn::tuning::parse_workload(fixture("workload.txt"), "workload.txt");
  REQUIRE(problems.size() == 32);
  CHECK(problems[0].task->key().line == "gemm type=f64 m=13 n=13 k=13 batch=132000 trans=tn");
  std::set<std::string_view> operations;
  for (const auto& each : problems) operations.insert(each.task->op().name);
  CHECK(operations.size() == 12);
}

TEST_CASE("a table of format 1 opens whole, and keeps the entry of a kernel that is gone") {
  const temporary_folder folder;
  const std::string path = folder.write("tesla-t4-40sm.json", fixture("table.json"));
  const core::table table = core::parse_table(fixture("table.json"), path);
  REQUIRE(table.entries.size() == 12);
  CHECK(table.malformed.empty());
  CHECK(table.entries[0].values == core::named_values{{"size", 8}, {"blocks_per_sm", 0}});
  CHECK(table.entries[1].microseconds == 500.25);
  for (const core::table_entry& entry : table.entries)
    CHECK(wn::ops::parse_problem(entry.problem)->key().line == entry.problem);

  const std::string retired = table.entries[2].problem;
  const captured_warnings warnings;
  CHECK(plan_with(folder, retired).chosen_by == wn::chooser::model);
  CHECK_THAT(warnings.text(), ContainsSubstring(path + ":11: skipping") && ContainsSubstring("\"retired\""));
  core::merge_into_table(path, core::read_device_file(device_file("t4")), *wn::ops::parse_problem(retired),
                         {{retired, "plain", 1, {}, 1, 1}});
  CHECK(core::parse_table(core::read_file(path), path).entries.size() == 13);
}

TEST_CASE("every entry of the tables of release 0.1 is current and legal") {
  const auto [file, gpu, entries] = GENERATE(table<std::string, std::string, std::size_t>(
      {{"nvidia-h100-80gb-hbm3-132sm.json", "h100", 567}, {"nvidia-h200-132sm.json", "h200", 278}}));
  const core::table released = core::parse_table(fixture(file), file);
  const core::device_info device = core::read_device_file(device_file(gpu));
  REQUIRE(released.entries.size() == entries);
  for (const core::table_entry& entry : released.entries) {
    INFO(entry.problem);
    const auto task = wn::ops::parse_problem(entry.problem);
    CHECK(task->key().line == entry.problem);
    CHECK(core::solution_of(entry, *task, device).solver->name == entry.kernel);
  }
}

TEST_CASE("a table reads the same however it is saved, and can be merged into") {
  const std::string clean = fixture("table.json");
  const std::string saved = GENERATE_COPY(replaced(clean, "\n", "\r\n"), "\xef\xbb\xbf" + clean,
                                          replaced(replaced(clean, "  ", "\t"), ": ", ":\t"),
                                          replaced(clean, "\n", "\n\n \n"), in_capitals(clean));
  const temporary_folder folder;
  const std::string path = folder.write("t4.JSON", saved);
  const captured_warnings warnings;
  CHECK(plan_with(folder, product).kernel.name == "tiled:size=8,blocks_per_sm=0");
  CHECK(plan_with(folder, product).chosen_by == wn::chooser::table);

  core::merge_into_table(path, core::read_device_file(device_file("t4")), *wn::ops::parse_problem(product),
                         {{product, "plain", 1, {}, 1, 1}});
  CHECK(plan_with(folder, product).kernel.name == "plain");
  CHECK(core::parse_table(core::read_file(path), path).entries.size() == 11);
  CHECK(warnings.text().empty());
}

TEST_CASE("any other slip in a table gets its file and line") {
  const auto [pattern, with, message] = GENERATE(table<const char*, const char*, std::string>({
      {"\"sm_count\": 40", "\"sm_count\": \"40\"", ":5: this is not a tuning table: \"sm_count\" is of type string"},
      {"\"format\": 1", "\"format\": 2", ":2: this is not a tuning table: \"format\" is 2"},
      {"\"toolkit\"", "\"GPU\"", ":7: \"gpu\" is given twice"},
      {"500.25", "500,25", ":10: this is not JSON"},
      {"500.25", "1e999", ":10: this is not JSON"},
      {"\\]\n\\}", "]", ":21: this is not JSON"},
      {"500.25", "-1", ":10: skipping an entry: \"microseconds\" is -1"},
      {"\"kernel\":\"cublas\"", "\"kernal\":\"cublas\"", ":10: skipping an entry: \"kernel\" is missing"},
      {"\"size\":8", "\"sise\":8", ":9: skipping the entry for \"gemm type=f32"},
      {"\"reduce op", "\"reduse op",
       ":12: skipping the entry for \"reduse op=dot type=f64 n=100000000\": there is no op"},
  }));
  const temporary_folder folder;
  const std::string path = folder.write("t4.json", replaced(fixture("table.json"), pattern, with));
  const captured_warnings warnings;
  plan_with(folder, product);
  CHECK_THAT(warnings.text(), ContainsSubstring(path + message));
  CHECK(count_of(warnings.text(), "warning") == 1);
}

TEST_CASE("a workload in capitals, with tabs and CRLF, has the same problems") {
  const std::string clean = replaced(fixture("workload.txt"), "contract.*\n", "");  // Its indices have a case.
  const auto lines_of = [](const std::string& text) {
    std::vector<std::string> lines;
    for (const auto& each : wn::tuning::parse_workload(text, "w.txt")) lines.push_back(each.task->key().line);
    return lines;
  };
  CHECK(lines_of("\xef\xbb\xbf" + in_capitals(replaced(replaced(clean, " ", "\t"), "\n", "\r\n\r\n"))) ==
        lines_of(clean));
  CHECK_THAT(message_of([&] { lines_of(std::string("#\n\xff\xfeg\0", 6)); }, wn::errc::bad_file),
             ContainsSubstring("w.txt:2: there is a zero byte"));
}

TEST_CASE("a table past a limit is refused where it passes it, before the rest takes time or memory") {
  const auto [piece, around, limit] = GENERATE(table<std::string, std::string, std::string>({
      {"[", "", "nested deeper than the limit of 16"},
      {"0,", "[", "more values than the limit of 1024"},
      {"[],", R"({"entries": [[)", "more values than the limit of 1024"},
      {"0,", R"({"entries": [)", "malformed than the limit of 1000"},
  }));
  std::string text = around, pieces;
  for (int i = 0; i < 4096; ++i) pieces += piece;
  text.reserve(core::max_file_bytes);
  while (text.size() + pieces.size() <= core::max_file_bytes) text += pieces;
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long before = peak_kib();
  const std::clock_t start = std::clock();
  CHECK_THAT(message_of([&] { core::parse_table(text, "t.json"); }, wn::errc::limit_exceeded),
             ContainsSubstring("t.json:1: ") && ContainsSubstring(limit));
  CHECK(std::clock() - start < 2 * CLOCKS_PER_SEC);
  CHECK(peak_kib() - before < 32 << 10);
}

TEST_CASE("a table over 64 MiB is skipped unread, and no merge makes one") {
  const temporary_folder folder;
  const std::string padding(core::max_file_bytes - 200, 'x');
  const std::string path = folder.write(
      "t4.json",
      formatted(
          "{{\"format\":1,\"gpu\":\"Tesla T4\",\"architecture\":75,\"sm_count\":40,\"entries\":[],\"note\":\"{}\"}}",
          padding));
  const auto bytes = std::filesystem::file_size(path);
  const auto merging = [&] {
    core::merge_into_table(path, core::read_device_file(device_file("t4")), *wn::ops::parse_problem(product),
                           {{product, "plain", 1, {}, 1, 1}});
  };
  CHECK_THAT(message_of(merging, wn::errc::limit_exceeded), ContainsSubstring("64 MiB"));
  CHECK(std::filesystem::file_size(path) == bytes);

  std::filesystem::resize_file(path, std::uintmax_t{1} << 36);
  const captured_warnings warnings;
  plan_with(folder, product);
  CHECK_THAT(warnings.text(), ContainsSubstring(path + " passes the limit of 64 MiB"));
}

TEST_CASE("the time to load a table grows no faster than its entries") {
  const auto seconds_for = [](int count) {
    std::vector<std::string> entries;
    for (int i = 1; i <= count; ++i) {
      entries.push_back(
          formatted("{{\"problem\":\"gemm type=f32 m=30 n=30 k=30 "
                    "batch={}\",\"kernel\":\"plain\",\"revision\":1,\"parameters\":{{}},\"microseconds\":1,\"model_"
                    "microseconds\":1}}",
                    i));
    }
    const temporary_folder folder;
    folder.write("t4.json", table_with(core::join(entries, ",\n")));
    std::clock_t least = std::numeric_limits<std::clock_t>::max();
    for (int attempt = 0; attempt < 3; ++attempt) {
      const std::clock_t start = std::clock();
      CHECK(plan_with(folder, formatted("gemm type=f32 m=30 n=30 k=30 batch={}", count)).chosen_by ==
            wn::chooser::table);
      least = std::min(least, std::clock() - start);
    }
    return static_cast<double>(least) / CLOCKS_PER_SEC;
  };
  // A shared machine's clock is good to about a half. Anything quadratic would give a hundred.
  CHECK(seconds_for(20000) < 15 * seconds_for(2000));
}

}  // namespace
}  // namespace test
