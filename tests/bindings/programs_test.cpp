/// The programs that use Fortran, OpenACC, OpenMP and MPI.
#include <sstream>

#include "tests/support/support.hpp"

namespace test {
namespace {

void require_built(const std::string& program) {
  if (!std::filesystem::exists(program_folder() / program)) SKIP(program << " is not built");
}

TEST_CASE("a Fortran call without stat stops the program with the message of C++") {
  require_built("warpnest-fortran-tests");
  const program_result result = run_program("warpnest-fortran-tests", {"stop"});
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("warpnest: axpby: y is 2, but x is 3"));
}

void check_offload_examples(const std::vector<std::string>& arguments) {
  const std::string program = GENERATE("openmp_offload", "openacc_spectral_sum", "openacc_field_sum");
  require_built(program);
  const program_result result = run_program(program, arguments);
  if (result.status == 2 && arguments.empty()) SKIP(result.output);
  INFO(result.output);
  CHECK(result.status == 0);
  CHECK(count_of(result.output, "warpnest  ") > 0);
}

TEST_CASE("the OpenACC and OpenMP examples agree with their loops on the host") {
  check_offload_examples({"--reference"});
}

TEST_CASE("the OpenACC and OpenMP examples agree with their loops on the GPU", "[gpu]") {
  gpu();
  check_offload_examples({});
}

struct solution {
  int n = 0, iterations = 0;
  double error = nan, moment = nan;
};

solution last_row_of(const program_result& run) {
  INFO(run.output);
  REQUIRE(run.status == 0);
  solution row;
  std::istringstream(run.output.substr(run.output.find("DOF/s") + 5)) >> row.n >> row.iterations >> row.error >>
      row.moment;
  return row;
}

void check_ranks(const std::vector<std::string>& arguments) {
  require_built("poisson_mpi");
  // Open MPI's settings for a container with few cores.
  const scoped_variable root("OMPI_ALLOW_RUN_AS_ROOT", "1"), sure("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
      crowded("OMPI_MCA_rmaps_base_oversubscribe", "1");
  const solution alone = last_row_of(run_program("poisson", arguments));
  CHECK(alone.error < 1e-4);
  for (const char* ranks : {"1", "2", "4"}) {
    std::vector<std::string> words{"mpiexec", "-n", ranks, program_folder() / "poisson_mpi"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    const program_result run = run_program("/usr/bin/env", words);
    CHECK_THAT(run.output, ContainsSubstring(std::string("over ") + ranks));
    const solution shared = last_row_of(run);
    CHECK(std::abs(shared.moment / alone.moment - 1) < 1e-12);
    CHECK(shared.error == alone.error);
  }
}

TEST_CASE("Poisson's equation has one solution on 1, 2 and 4 ranks") { check_ranks({"--reference", "5", "5"}); }

TEST_CASE("Poisson's equation converges on trilinear elements too") {
  require_built("poisson");
  CHECK(last_row_of(run_program("poisson", {"--reference", "--trilinear", "2", "6"})).error < 1e-4);
}

TEST_CASE("Poisson's equation has one solution on 1, 2 and 4 ranks that share a GPU", "[gpu]") {
  gpu();
  check_ranks({"5", "5"});
}

}  // namespace
}  // namespace test
