#include <set>

#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "tests/gemm/random_problems.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;
using wn::ops::parse_problem;

double error_factor(const wn::core::problem& task) {
  return wn::ops::gemm::error_factor(dynamic_cast<const wn::ops::gemm::problem&>(task).canonical());
}

void check_all_candidates(const std::string& sizes, index_t batch) {
  const std::string line = formatted("gemm {} batch={}", sizes, batch);
  check_with_those_of(line, formatted("gemm {} batch=1e7", sizes), error_factor(*parse_problem(line)));
}

const edge_cases_for this_operation({"gemm type=f64 m=4 n=4 k=4 batch=", "", "a_strides=0,1,4", "c_strides=0,1,4"});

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

TEST_CASE("every gemm candidate is right on complex matrices", "[gpu][kernels][types]") {
  const auto [sizes, batch] = GENERATE(table<std::string, index_t>({
      {"type=c64 m=3 n=3 k=3 trans=cn", 515},
      {"type=c64 m=24 n=13 k=20 trans=rc align=8", 7},
      {"type=c64 m=300 n=20 k=3 trans=nc", 2},
      {"type=c128 m=2 n=2 k=2", 259},
      {"type=c128 m=13 n=24 k=10 trans=cr", 5},
      {"type=c128 m=8 n=5 k=1030 trans=cn", 2},
      {"type=c128 m=9 n=8 k=7 trans=tc pointers=yes", 21},
  }));
  check_all_candidates(sizes, batch);
}

TEST_CASE("every gemm candidate is right on 16-bit matrices", "[gpu][kernels][types]") {
  const auto [sizes, batch] = GENERATE(table<std::string, index_t>({
      {"type=f16 m=3 n=3 k=3", 1027},
      {"type=f16 m=16 n=16 k=16 trans=nt", 19},
      {"type=f16 m=23 n=23 k=23 align=2", 11},
      {"type=f16 m=304 n=20 k=3 trans=tn", 2},
      {"type=bf16 m=64 n=64 k=64 trans=tn", 2},
      {"type=bf16 m=8 n=9 k=4100 trans=tn", 2},
      {"type=bf16 m=8 n=8 k=8 a_strides=65,1,8 c_strides=66,1,8 pointers=yes", 35},
  }));
  check_all_candidates(sizes, batch);
}

TEST_CASE("gemm is right in every type, on random layouts with any legal parameters", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  const unsigned seed = GENERATE(range(300U, 348U));
  random_gemm random(seed);
  const auto task =
      random.problem_of(std::array{wn::dtype::c64, wn::dtype::c128, wn::dtype::f16, wn::dtype::bf16}[seed % 4]);
  check_candidates(ctx, task, random.pins(*task, ctx.state().runtime->device, 6), error_factor(*task));
}

TEST_CASE("gemm agrees with the GPU's exact sums in every type", "[gpu][types]") {
  check_precompiled_and_favourites(
      wn::core::formatted("gemm type={} m=20 n=12 k=70 batch=40 trans=cn", GENERATE("c64", "c128", "f16", "bf16")));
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

TEST_CASE("every gemm candidate is right on large floats with ragged edges", "[gpu][kernels]") {
  check_all_candidates(
      GENERATE("type=f32 m=260 n=132 k=72 trans=tn", "type=f32 m=131 n=75 k=101 trans=nt", "type=f32 m=101 n=72 k=53"),
      2);
}

TEST_CASE("every gemm candidate is right on large doubles with ragged edges", "[gpu][kernels]") {
  check_all_candidates(GENERATE("type=f64 m=130 n=66 k=70 trans=tt", "type=f64 m=67 n=129 k=203"), 2);
}

TEST_CASE("every gemm candidate is right with a tiny k", "[gpu][kernels]") {
  check_all_candidates(GENERATE("type=f32 m=1100 n=64 k=3 trans=tn", "type=f64 m=33 n=301 k=7 trans=nt"), 3);
}

TEST_CASE("every gemm candidate is within its bound in each lower precision", "[gpu][kernels]") {
  check_all_candidates(GENERATE("type=f32 m=140 n=70 k=100 trans=tn precision=tf32",
                                "type=f32 m=99 n=128 k=64 trans=nt precision=tf32x3"),
                       2);
}

TEST_CASE("every gemm candidate is right on matrices by pointers", "[gpu][kernels]") {
  const auto [sizes, batch] = GENERATE(table<std::string, index_t>({
      {"type=f32 m=3 n=3 k=3", 1027},
      {"type=f64 m=16 n=16 k=16 trans=tn", 37},
      // Only some of these matrices are aligned.
      {"type=f32 m=8 n=8 k=8 a_strides=65,1,8 c_strides=66,1,8", 131},
      {"type=f32 m=72 n=68 k=32 b_strides=2177,68,1 c_strides=4898,1,72", 5},
  }));
  check_all_candidates(sizes + " pointers=yes", batch);
}

TEST_CASE("gemm is right with any legal parameters of the large and thin kernels", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  random_gemm random(GENERATE(range(200U, 216U)));
  const auto task = random.problem(true);
  check_candidates(ctx, task, random.large_pins(*task, ctx.state().runtime->device, 5), error_factor(*task));
}

TEST_CASE("gemm is right when its split tiles do not fill the blocks that add them up", "[gpu][kernels]") {
  check_candidates(gpu(), parse_problem("gemm type=f64 m=48 n=24 k=64 batch=3"),
                   {"large:tile_m=2,tile_n=2,warps_m=1,warps_n=1,chunk=8,stages=2,depth_a=1,depth_b=1,splits=2"}, 8);
}

TEST_CASE("gemm is right when each block goes through many tiles, and the last wave is split", "[gpu]") {
  check_precompiled_and_favourites(
      GENERATE("gemm type=f32 m=1700 n=1300 k=200 batch=3 trans=tn",
               "gemm type=f32 m=1101 n=1295 k=84 batch=3 trans=tt", "gemm type=f64 m=97 n=99 k=40 batch=700",
               "gemm type=f64 m=200 n=136 k=330 batch=77 pointers=yes"),
      4);
}

TEST_CASE("every gemm candidate is right on random shapes and layouts", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  random_gemm random(GENERATE(range(0U, 10U)));
  const auto task = random.problem();
  const std::set<std::string> names = listed(ctx, task->key().line);
  check_candidates(ctx, task, {names.begin(), names.end()}, error_factor(*task));
}

TEST_CASE("gemm is right with any legal parameters, not just the listed ones", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  random_gemm random(GENERATE(range(100U, 130U)));
  const auto task = random.problem();
  check_candidates(ctx, task, random.pins(*task, ctx.state().runtime->device, 16), error_factor(*task));
}

TEST_CASE("gemm computes every problem of a batch round the limit of a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(formatted("gemm type=f64 m=4 n=5 k=32 batch={}", GENERATE(65535, 65536, 65537)));
}

TEST_CASE("gemm computes every row and column of a very long matrix", "[gpu]") {
  check_precompiled_and_favourites(GENERATE("gemm type=f32 m=4200000 n=3 k=4", "gemm type=f32 m=3 n=4200000 k=4"));
}

TEST_CASE("gemm reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(48);
  check_precompiled_and_favourites(GENERATE("gemm type=f32 m=32 n=1 k=32 batch=2100000",
                                            "gemm type=f32 m=8 n=8 k=1 batch=33600000",
                                            "gemm type=f32 m=300 n=200 k=24 a_strides=0,1,100000000",
                                            "gemm type=f32 m=8 n=3 k=40 batch=2 b_strides=40,1,1100000000"));
}

}  // namespace
}  // namespace test
