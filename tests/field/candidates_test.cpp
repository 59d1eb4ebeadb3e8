#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;

constexpr const char* newell = " tables=6 by=offset odd_i=1,2 odd_j=1,4 odd_k=2,4";
constexpr const char* any_parity = " odd_i=1,3,5,7 odd_j=2,3,6,7 odd_k=4,5,6,7";

/// Only the direct sums are exact on small integers.
void check_line(const std::string& words, const std::vector<std::string>& pins = {}) {
  const wn::context ctx = gpu();
  std::set<std::string> names = listed(ctx, "field " + words);
  names.insert(pins.begin(), pins.end());
  std::vector<std::string> direct, transformed;
  for (const std::string& name : names)
    (name.starts_with("cufft") || name.starts_with("fused") ? transformed : direct).push_back(name);
  const auto task = wn::ops::parse_problem("field " + words);
  check_candidates(ctx, task, direct, 16, {.of_largest = true});
  check_candidates(ctx, task, transformed, 16, {.on_integers = true, .of_largest = true});
}

const edge_cases_for this_operation({"field type=f64 tables=1 grid=6x", "", "m_strides=1,0,0", "h_strides=1,0,0"});

TEST_CASE("every field candidate is right with tables by pair", "[gpu][kernels]") {
  check_line(GENERATE(as<std::string>(), "type=f64 grid=32x17 layers=1",
                      formatted("type=f32 grid=13x7 layers=3{}", any_parity),
                      "type=f64 grid=11x1 layers=19 tables=6 scale=no"));
}

TEST_CASE("every field candidate is right with tables by offset", "[gpu][kernels]") {
  check_line(GENERATE(as<std::string>(), formatted("type=f64 grid=7x5 layers=11{}", newell),
                      formatted("type=f32 grid=6x9 layers=8 by=offset periodic=ijk{}", any_parity),
                      "type=f32 grid=23x3 layers=2 by=offset tables=1 odd_k=0 odd_j=0"));
}

TEST_CASE("every field candidate is right on prime periods and axes of one cell", "[gpu][kernels]") {
  check_line(GENERATE(as<std::string>(), "type=f64 grid=131x2 tables=1 periodic=i odd_i=0",
                      formatted("type=f64 grid=1x1 layers=5{}", any_parity),
                      formatted("type=f32 grid=1x300{}", any_parity), "type=f64 grid=1x1"));
}

TEST_CASE("every field candidate is right on odd layouts and parameters", "[gpu][kernels]") {
  check_line("type=f64 grid=131x2 tables=1 periodic=i odd_i=0", {"cufft:columns=131"});
  check_line(
      formatted("type=f64 grid=9x10 layers=4 by=offset periodic=j m_strides=1,10,110,0,-1,12,3,120,30 "
                "scale_strides=0,0,1 h_strides=50,-1,11{}",
                any_parity));
  const std::string blocks = ",row_radix=3,row_pairs=8,row_threads=32,radix=2,groups=4,threads=64";
  check_line(
      formatted("type=f32 grid=20x6 layers=3 by=offset{}", any_parity),
      {"tiled:targets=7,sources=3,groups=2,slices=32", "tiled:targets=33,sources=21,groups=1,slices=96",
       "tiled:targets=1,sources=1,groups=5,slices=64", "cufft:columns=41,rows=13,layers=5",
       "fused:columns=45,rows=14,layers=5,apart=0" + blocks, "fused:columns=49,rows=15,layers=1,apart=0" + blocks,
       "fused:columns=63,rows=12,layers=1,apart=1" + blocks});
}

TEST_CASE("every field candidate is right on a batch of samples", "[gpu][kernels]") {
  check_line(GENERATE(as<std::string>(), formatted("type=f32 grid=12x5 samples=7{} scale=no", newell),
                      formatted("type=f64 grid=5x3 layers=3 samples=4{}", any_parity),
                      "type=f64 grid=7x1 samples=37 tables=1 periodic=i odd_i=0"));
}

TEST_CASE("every schedule of field is right on a batch with odd layouts", "[gpu][kernels]") {
  const std::string blocks = ",row_radix=3,row_pairs=4,row_threads=32,radix=4,groups=4,threads=64";
  std::vector<std::string> pins{"cufft:columns=11,rows=9,layers=5", "cufft:columns=12,rows=10,layers=1",
                                "fused:columns=12,rows=9,layers=5,apart=0" + blocks,
                                "fused:columns=14,rows=10,layers=1,apart=0" + blocks,
                                "fused:columns=12,rows=10,layers=1,apart=1" + blocks};
  if (gpu().state().runtime->device.most_cluster_blocks() > 1)
    pins.push_back("fused:columns=12,rows=12,layers=1,apart=2" + blocks);
  check_line(formatted("type=f64 grid=6x5 layers=3 samples=5 by=offset m_strides=1,6,30,-100,5,30,150,1,1,7,40,0 "
                       "scale_strides=1,6,30,0 h_strides=1,7,200,37{}",
                       any_parity),
             pins);
}

TEST_CASE("field is right on batches too large for the six loops", "[gpu]") {
  check_precompiled_and_favourites(GENERATE(
      as<std::string>(), formatted("field type=f32 grid=40x30 layers=2 samples=50{}", newell),
      "field type=f64 grid=30x20 samples=800 h_strides=1,31,0,-700", "field type=f32 grid=2x3 samples=65537 tables=1"));
}

TEST_CASE("field is right where a cluster shares out the components", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  if (ctx.state().runtime->device.most_cluster_blocks() == 1) SKIP("This GPU has no clusters.");
  const std::string blocks = ",layers=1,apart=2,row_radix=4,row_pairs=2,row_threads=32,radix=";
  check_candidates(ctx,
                   wn::ops::parse_problem(
                       formatted("field grid=6x21 {}", GENERATE(as<std::string>(), formatted("type=f64{}", any_parity),
                                                                formatted("type=f32 layers=3{}", newell)))),
                   {"fused:columns=12,rows=48" + blocks + "8,groups=1,threads=32",
                    "fused:columns=12,rows=45" + blocks + "4,groups=4,threads=96",
                    "fused:columns=14,rows=42" + blocks + "16,groups=2,threads=64"},
                   16, {.on_integers = true, .of_largest = true});
}

TEST_CASE("field is right on grids too large for the six loops", "[gpu]") {
  check_precompiled_and_favourites(GENERATE(as<std::string>(), "field type=f64 grid=257x211 layers=2",
                                            formatted("field type=f32 grid=70x50 layers=40{}", newell),
                                            "field type=f32 grid=2x65537 tables=1",
                                            "field type=f32 grid=1500x2000 tables=1", "field type=f64 grid=40x3001"));
}

TEST_CASE("field reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(64);
  check_precompiled_and_favourites(
      "field type=f32 grid=30x20 tables=1 m_strides=1,120000000,0 h_strides=1,120000000,0");
  check_precompiled_and_favourites(
      "field type=f32 grid=6x5 samples=20 tables=1 m_strides=1,6,0,120000000 h_strides=1,6,0,120000000");
}

}  // namespace
}  // namespace test
