#include "host/ops/spectral/problem.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;

void check_all_candidates(const std::string& words, index_t elements) {
  check_with_those_of(formatted("spectral {} elements={}", words, elements),
                      formatted("spectral {} elements=1e5", words), wn::ops::spectral::error_factor);
}

/// The operators take turns at FP32, so that each meets odd and even n in both types.
void check_at(const std::string& op, int turn, int n) {
  check_all_candidates(formatted("op={} type={} n={}", op, (n + turn) % 5 == 2 ? "f32" : "f64", n), 3 + 600 / (n * n));
}

const edge_cases_for this_operation({"spectral op=sum type=f64 n=4 elements=", "", "u_strides=0,16,4,1",
                                     "out_strides=0,16,4,1"});

TEST_CASE("every spectral sum is right at each n from 1 to 16", "[gpu][kernels]") {
  check_at("sum", 0, GENERATE(range(1, 17)));
}

TEST_CASE("every spectral gradient is right at each n from 1 to 16", "[gpu][kernels]") {
  check_at("gradient", 1, GENERATE(range(1, 17)));
}

TEST_CASE("every spectral Laplacian is right at each n from 1 to 16", "[gpu][kernels]") {
  const int n = GENERATE(range(1, 17));
  check_at(formatted("laplacian mass={}", n % 3 == 0 ? 1 : 0), 2, n);
}

TEST_CASE("every spectral interpolation is right at each n from 1 to 16", "[gpu][kernels]") {
  const int n = GENERATE(range(1, 17));
  check_at(formatted("interpolate q={}", n % 4 == 2 ? n - 1 : n + 1 + n % 2), 3, n);
}

TEST_CASE("every spectral candidate is right on odd layouts and large n", "[gpu][kernels]") {
  check_all_candidates(
      GENERATE("op=sum type=f64 n=6 align=8 d_strides=-1,7 u_strides=-400,1,7,50 v_strides=0,36,0,1",
               "op=gradient type=f64 n=10 ur_strides=3000,300,30,3 us_strides=1200,120,12,1 ut_strides=1001,100,10,1",
               "op=laplacian type=f64 n=10 factors=interleaved mass=1 mass_strides=0,100,10,1",
               "op=laplacian type=f32 n=5 g_strides=6,0,0,0 rs_strides=125,1,5,25 align=4",
               "op=interpolate type=f64 n=9 q=6 matrix_strides=1,6 out_strides=700,100,-12,2", "op=sum type=f32 n=16",
               "op=laplacian type=f64 n=19", "op=gradient type=f64 n=24", "op=interpolate type=f64 n=3 q=21",
               "op=gradient type=f32 n=3 us_strides=40,1,3,9 ut_strides=-60,18,6,2", "op=gradient type=f32 n=2",
               "op=laplacian type=f64 n=17 factors=interleaved mass=1 d_strides=1,18 out_strides=6000,1,17,300",
               "op=interpolate type=f32 n=26 q=23 align=4 u_strides=-18000,680,26,1", "op=sum type=f64 n=37",
               "op=laplacian type=f32 n=33"),
      2);
}

TEST_CASE("every spectral candidate is right where an element nearly fills an SM", "[gpu][kernels]") {
  check_all_candidates(
      GENERATE("op=laplacian type=f64 n=23 mass=1", "op=laplacian type=f64 n=26 factors=interleaved",
               "op=sum type=f64 n=27", "op=gradient type=f64 n=25", "op=interpolate type=f64 n=25 q=30"),
      3);
}

TEST_CASE("the spectral operators are right where blocks prefetch for those that follow them", "[gpu]") {
  check_precompiled_and_favourites(
      formatted("spectral elements=1100 {}",
                GENERATE("op=laplacian type=f32 n=17 align=4", "op=laplacian type=f64 n=17 factors=interleaved",
                         "op=gradient type=f32 n=21")));
}

TEST_CASE("the spectral operators compute every element round the limit of a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(formatted("spectral op={} type=f64 n=5 elements=65537",
                                             GENERATE("sum", "laplacian factors=interleaved", "interpolate q=6")));
}

TEST_CASE("the spectral operators reach elements past 2^31", "[gpu][large]") {
  require_gpu_memory(48);
  check_precompiled_and_favourites(formatted("spectral op={} type=f64 n=6 elements=3 u_strides=1100000000,36,6,1",
                                             GENERATE("gradient", "interpolate q=8")));
}

}  // namespace
}  // namespace test
