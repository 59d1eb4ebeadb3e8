#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

const std::string clean = "gemm type=f64 m=13 n=12 k=11 batch=132000 trans=tn";

std::string error_in(const std::string& line, wn::errc code = wn::errc::invalid_argument) {
  return message_of([&] { wn::ops::parse_problem(line); }, code);
}

TEST_CASE("a problem line reads the same however it is typed") {
  const std::string typed = GENERATE("gemm trans=tn batch=1.32e5 k=11 n=12 m=13 type=f64",
                                     "  GEMM\tType=F64  M=13 N=12 K=11 Batch=132E3 TRANS=TN \r\n",
                                     "gemm type = f64, m = 13, n= 12, k =11; batch=132000;trans=tn",
                                     "gemm type=f64 m=13 n=12 k=11 batch=132000 a_strides=143, 11, 1");
  CHECK(wn::ops::parse_problem(typed)->key().line == clean);
}

TEST_CASE("a switch in a problem line may be spelt in any of the usual ways") {
  const std::string line =
      GENERATE("gemm type=f32 m=2 n=3 k=4 batch=5 pointers=", "reduce op=sum type=f32 n=9 reproducible=",
               "spectral op=laplacian type=f64 n=4 elements=2 mass=", "field type=f64 grid=4x4 scale=");
  const auto key = [&](const char* value) { return wn::ops::parse_problem(line + value)->key().line; };
  CHECK(key("yes") != key("no"));
  for (const char* yes : {"1", "TRUE", "On"}) CHECK(key(yes) == key("yes"));
  for (const char* no : {"0", "False", "off"}) CHECK(key(no) == key("no"));
  CHECK_THAT(error_in(line + "2"), ContainsSubstring("is \"2\", but must be yes or no"));
}

TEST_CASE("a bad problem line gets a message that names the cause") {
  CHECK_THAT(error_in(clean + " bacth=3"),
             ContainsSubstring("gemm has no key \"bacth\"; its keys are type, m, n, k, batch, trans"));
  CHECK_THAT(error_in("gem m=3"), ContainsSubstring("no operation \"gem\"; the operations are gemm"));
  CHECK_THAT(error_in("m=3 n=3"), ContainsSubstring("starts with an operation's name"));
  CHECK_THAT(error_in("gemm type=f64 m=3 n=3"), ContainsSubstring("needs the key \"k\""));
  CHECK_THAT(error_in(clean + " M=3"), ContainsSubstring("\"m\" is given twice"));
  CHECK_THAT(error_in(clean + " fast"), ContainsSubstring("expected key=value, but found \"fast\""));
  CHECK_THAT(error_in("gemm type=f8 m=3 n=3 k=3"), ContainsSubstring("type is \"f8\", but must be one of f32, f64"));
  CHECK_THAT(error_in(clean + " c_strides=1,2"), ContainsSubstring("must be 3 whole numbers"));
  CHECK_THAT(error_in(clean + " a_strides=1,2,3"), ContainsSubstring("its letter in trans must be n"));
  CHECK_THAT(error_in("gemm\x1b[2J"), ContainsSubstring("gemm\\x1b[2j"));
  for (const std::string count :
       {"-1", "2.5", "1e-3", "1,000", "1.000", "12x", "1e30", "nan", "99999999999999999999"}) {
    CHECK_THAT(error_in("gemm type=f64 n=3 k=3 m=" + count),
               ContainsSubstring("m is \"" + count + "\", but must be a whole number"));
  }
}

TEST_CASE("a problem line past a limit is refused") {
  CHECK_THAT(error_in(clean + std::string(4096, ' '), wn::errc::limit_exceeded), ContainsSubstring("limit is 4096"));
  CHECK_THAT(error_in("gemm type=f64 m=1e9 n=1e9 k=1 batch=1e9", wn::errc::limit_exceeded),
             ContainsSubstring("63 bits"));
}

TEST_CASE("a workload reads the same however it is saved") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const auto problems = wn::tuning::parse_workload(
      "\xef\xbb\xbf# Title" + end + end + clean + "  # floor=0.9" + end + " \t" + end + clean, "w.txt");
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].line == clean);
  CHECK(problems[1].line == clean);
  CHECK_THAT(message_of([&] { wn::tuning::parse_workload(clean + end + end + "gemm bacth=1", "solver.txt"); }),
             ContainsSubstring("solver.txt:3: gemm has no key \"bacth\""));
}

TEST_CASE("a workload that is missing, empty or too large is refused") {
  const temporary_folder folder;
  const auto reading = [](const std::string& path, wn::errc code) {
    return message_of([&] { wn::tuning::gather_problems({}, path); }, code);
  };
  CHECK_THAT(reading(folder.path() / "absent.txt", wn::errc::bad_file), ContainsSubstring("No such file"));
  CHECK_THAT(reading(folder.path(), wn::errc::bad_file), ContainsSubstring("Is a directory"));
  const std::string path = folder.write("w.txt", "# Nothing\n");
  CHECK_THAT(reading(path, wn::errc::invalid_argument), ContainsSubstring("lists no problems"));
  std::filesystem::resize_file(path, (64 << 20) + 1);
  CHECK_THAT(reading(path, wn::errc::limit_exceeded), ContainsSubstring("64 MiB"));
}

}  // namespace
}  // namespace test
