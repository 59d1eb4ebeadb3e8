#include <set>

#include "host/core/context_state.hpp"
#include "host/ops/operations.hpp"
#include "tests/gemm/random_problems.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::cat;
using wn::ops::parse_problem;

/// The bound for terms of mean 0.
double error_factor(const wn::core::problem& task) {
  const wn::layout& a = task.operands().front().shape;
  return std::min(static_cast<double>(a.extent(a.rank() - 1)) / 2 + 2, 8.0);
}

void check_all_candidates(const std::string& sizes, index_t batch) {
  const std::string line = cat("gemm ", sizes, " batch=", batch);
  check_with_those_of(line, cat("gemm ", sizes, " batch=1e7"), error_factor(*parse_problem(line)));
}

TEST_CASE("every gemm candidate is right on packed matrices", "[gpu][kernels]") {
  const auto [sizes, batch] = GENERATE(table<std::string, index_t>({
      {"type=f32 m=1 n=1 k=1", 2051},
      {"type=f32 m=3 n=3 k=3 trans=tn", 1027},
      {"type=f32 m=23 n=23 k=23 trans=tt", 19},
      {"type=f32 m=64 n=64 k=64 trans=nt", 3},
      {"type=f64 m=5 n=13 k=26 trans=nt", 37},
      {"type=f64 m=32 n=32 k=32 trans=tn", 5},
      {"type=f32 m=100 n=1 k=100", 7},
      {"type=f64 m=8 n=8 k=2050 trans=tn", 3},
  }));
  check_all_candidates(sizes, batch);
}

TEST_CASE("every gemm candidate is right on odd layouts", "[gpu][kernels]") {
  const auto [sizes, batch] = GENERATE(table<std::string, index_t>({
      {"type=f32 m=64 n=12 k=20 a_strides=1300,1,65 c_strides=780,1,65", 5},  // A leading dimension of 65.
      {"type=f32 m=8 n=8 k=8 align=4", 67},
      {"type=f64 m=7 n=5 k=6 b_strides=0,1,6", 41},
      {"type=f64 m=4 n=3 k=0", 9},
  }));
  check_all_candidates(sizes, batch);
}

TEST_CASE("every gemm candidate is right on random shapes and layouts", "[gpu][kernels]") {
  const wn::context where = gpu();
  random_gemm random(GENERATE(range(0U, 10U)));
  const auto task = random.problem();
  const std::set<std::string> names = listed(where, task->key().line);
  check_candidates(where, task, {names.begin(), names.end()}, error_factor(*task));
}

TEST_CASE("gemm is right with any legal parameters, not just the listed ones", "[gpu][kernels]") {
  const wn::context where = gpu();
  random_gemm random(GENERATE(range(100U, 130U)));
  const auto task = random.problem();
  check_candidates(where, task, random.pins(*task, where.state().where->device, 16), error_factor(*task));
}

TEST_CASE("gemm computes every problem of a batch round the limit of a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(cat("gemm type=f64 m=4 n=5 k=32 batch=", GENERATE(65535, 65536, 65537)));
}

TEST_CASE("gemm computes every row and column of a very long matrix", "[gpu]") {
  check_precompiled_and_favourites(GENERATE("gemm type=f32 m=4200000 n=3 k=4", "gemm type=f32 m=3 n=4200000 k=4"));
}

TEST_CASE("gemm reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(48);
  check_precompiled_and_favourites(GENERATE("gemm type=f32 m=32 n=1 k=32 batch=2100000",
                                            "gemm type=f32 m=8 n=8 k=1 batch=33600000",
                                            "gemm type=f32 m=8 n=3 k=40 batch=2 b_strides=40,1,1100000000"));
}

}  // namespace
}  // namespace test
