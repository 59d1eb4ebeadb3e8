/// What the rest of a program, or an earlier run of it, may have left behind.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <locale>

#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "host/tables/recording.hpp"
#include "host/tables/table.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;

struct french_numbers : std::numpunct<char> {
  char do_thousands_sep() const override { return ' '; }
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\1"; }
};

TEST_CASE("a global locale changes no plan, cache entry or message") {
  const temporary_folder cache;
  const auto everything = [&] {
    const wn::context ctx = described("h100", {.cache_dir = cache.path()});
    std::string text = wn::plan(ctx, "gemm type=f32 m=16 n=15 k=14 batch=1.5e6", {.pin = "staged"}).explain();
    const double diagonal = -1234.5;
    return text + message_of([&] {
             wn::line_operator<double>(ctx, {wn::line_system<double>{{&diagonal, wn::row_major(1, 1)}}});
           });
  };
  const captured_warnings warnings;
  const std::string expected = everything();
  const std::locale before = std::locale::global({std::locale::classic(), new french_numbers});
  std::string found;
  CHECK_NOTHROW(found = everything());
  std::locale::global(before);
  CHECK(found == expected);
  CHECK_THAT(found, ContainsSubstring("-1234.5"));
  CHECK(cache.files().size() == 1);
  CHECK(warnings.text().empty());
}

/// The bytes that this process has read so far.
double bytes_read() { return std::stod(core::read_file("/proc/self/io").substr(std::strlen("rchar: "))); }

TEST_CASE("recording 10,000 problems reads in proportion to their number, and notices a replaced file") {
  if (!std::filesystem::exists("/proc/self/io")) SKIP("this kernel does not count a process's reads");
  const temporary_folder folder;
  const std::string path = folder.path() / "w.txt";
  const double before = bytes_read();
  for (int i = 0; i < 20000; ++i) core::record(path, formatted("fill type=f64 n={}", i % 10000));
  CHECK(bytes_read() - before < 10000 * 2000);
  CHECK(count_of(core::read_file(path), "\n") == 10000);

  folder.write("w.txt", "# New\n");
  core::record(path, "fill type=f64 n=5");
  CHECK(core::read_file(path) == "# New\nfill type=f64 n=5\n");
}

TEST_CASE("the drafts of a killed writer are cleared by a later run, and nothing else is") {
  const temporary_folder folder;
  const std::string dead_table = folder.write("gpu.json.12-34.part", "{"),
                    dead_kernel = folder.write("gemm-1.kernel.56-78.part", "x"),
                    live = folder.write("other.json.1-2.part", "{"), users = folder.write("notes.json.part", "mine");
  const int lock = open(live.c_str(), O_WRONLY);
  REQUIRE(flock(lock, LOCK_EX) == 0);
  const wn::context ctx = described("a100", {.cache_dir = folder.path()});
  core::open_for_merging(folder.path() / "gpu.json", core::read_device_file(device_file("a100")));
  const wn::plan plan(ctx, "gemm type=f32 m=6 n=5 k=4 batch=1e6");
  close(lock);
  CHECK((!std::filesystem::exists(dead_table) && !std::filesystem::exists(dead_kernel)));
  CHECK((std::filesystem::exists(live) && std::filesystem::exists(users)));
}

}  // namespace
}  // namespace test
