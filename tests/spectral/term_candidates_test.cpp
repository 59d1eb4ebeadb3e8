#include "host/ops/operations.hpp"
#include "host/ops/spectral/problem.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

namespace core = wn::core;
using core::formatted;

/// For the terms that are sums of products, which any random numbers suit.
void check_linear_term(const std::string& words, index_t elements) {
  check_with_those_of(formatted("spectral {} elements={}", words, elements),
                      formatted("spectral {} elements=1e5", words), wn::ops::spectral::error_factor);
}

/// For those that need a valid geometry or list. The tuner's expected values come from the reference's own formulas.
void check_on_samples(const std::string& words) {
  const wn::context ctx = gpu();
  const std::string line = "spectral " + words;
  const auto task = wn::ops::parse_problem(line);
  wn::tuning::trial data(ctx, *task);
  const std::set<std::string> all = listed(ctx, line);
  for (const std::string& pin : sample_of({all.begin(), all.end()}, line)) {
    INFO(line << " with " << pin);
    CHECK(data.check(data.runner(ctx.state().plan(task, {.pin = pin}))).empty());
  }
}

TEST_CASE("every Helmholtz candidate is right on stored factors", "[gpu][kernels]") {
  check_linear_term(
      GENERATE("op=helmholtz type=f64 n=1", "op=laplacian type=f64 n=8 coefficient=1 mass=1 components=3",
               "op=laplacian type=f32 n=5 coefficient=h2 mass=1 factors=interleaved",
               "op=helmholtz type=f64 n=7 components=2 coefficient=1 d_strides=-1,8 v_strides=400,1,7,49",
               "op=helmholtz type=f32 n=3 out_strides=-60,1,18,6 u_strides=0,9,3,1",
               "op=laplacian type=f64 n=12 components=3", "op=helmholtz type=f64 n=9 coefficient=1 mass=1",
               "op=helmholtz type=f64 n=11 factors=interleaved out_strides=-1400,1,121,11",
               "op=helmholtz type=f64 n=16", "op=diagonal type=f32 n=4 coefficient=1 mass=1"),
      5);
}

TEST_CASE("every Helmholtz candidate is right on trilinear elements, on lists and with a dot", "[gpu][kernels]") {
  check_on_samples(GENERATE(
      "op=laplacian type=f64 n=8 elements=9 geometry=trilinear dot=1",
      "op=laplacian type=f32 n=5 elements=31 geometry=trilinear mass=1 coefficient=1 components=3 "
      "listed=10 dot=1 x_strides=8,1,2,4 nodes_strides=-2",
      "op=laplacian type=f64 n=6 elements=20 listed=7 mass=1 dot=1 elements_strides=3",
      "op=laplacian type=f64 n=7 elements=9 geometry=trilinear mass=1 coefficient=1 components=2 listed=5 dot=1",
      "op=laplacian type=f32 n=8 elements=9 geometry=trilinear", "op=laplacian type=f64 n=2 elements=700 dot=1",
      "op=laplacian type=f64 n=22 elements=2 dot=1",
      "op=diagonal type=f64 n=4 elements=9 geometry=trilinear mass=1 listed=4",
      "op=geometry type=f32 n=5 elements=3 rs_strides=250,50,10,2"));
}

TEST_CASE("every advection candidate is right", "[gpu][kernels]") {
  check_linear_term(GENERATE("op=advect type=f64 n=8 q=12 components=3", "op=advect type=f32 n=5 q=7",
                             "op=advect type=f64 n=4 q=3 components=2 interpolation_strides=1,3 cs_strides=0,1,3,9",
                             "op=advect type=f64 n=6 q=9 components=3", "op=advect type=f32 n=2 q=3 components=3",
                             "op=advect type=f64 n=9 q=6 components=2 interpolation_strides=1,6 ct_strides=-216,1,6,36",
                             "op=advect type=f32 n=1 q=1", "op=advect type=f64 n=10 q=15 out_strides=2000,-200,20,2"),
                    3);
}

TEST_CASE("a block of the advection kernel takes several elements in turn", "[gpu]") {
  check_precompiled_and_favourites("spectral op=advect type=f64 n=2 q=3 elements=9000 components=3");
}

TEST_CASE("every candidate for 2D elements is right", "[gpu][kernels]") {
  const char* const op = GENERATE("sum", "gradient", "laplacian", "interpolate q=6");
  const char* const words =
      GENERATE("type=f64 n=8", "type=f32 n=5 u_strides=-70,1,6", "type=f64 n=13", "type=f64 n=5 u_strides=-70,1,6");
  check_linear_term(formatted("op={} dim=2 {}", op, words), 43);
}

TEST_CASE("the Laplacian's line with a key of the Helmholtz operator or of 2D elements is that term's") {
  const auto key_of = [](const std::string& words) { return wn::ops::parse_problem("spectral " + words)->key().line; };
  CHECK(key_of("op=laplacian type=f64 n=8 elements=9 mass=1 coefficient=1 components=3") ==
        "spectral op=helmholtz type=f64 n=8 elements=9 components=3 coefficient=1 mass=1");
  CHECK(key_of("op=gradient type=f32 n=8 elements=9 dim=2") == "spectral op=gradient_2d type=f32 n=8 elements=9");
  CHECK(key_of("op=gradient type=f32 n=8 elements=9 dim=3") == "spectral op=gradient type=f32 n=8 elements=9");
}

}  // namespace
}  // namespace test
