#include "host/ops/operations.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

/// All but F(4x4, 3x3) are exact on small integers.
void check_line(const std::string& words, const std::vector<std::string>& pins = {}) {
  const wn::context ctx = gpu();
  const std::string line = "conv type=f32 " + words;
  std::set<std::string> names = listed(ctx, line);
  names.insert(pins.begin(), pins.end());
  std::vector<std::string> coarse, fine;
  for (const std::string& name : names)
    (name == "fused" || name.find("tile=4") != std::string::npos ? coarse : fine).push_back(name);
  const auto task = wn::ops::parse_problem(line);
  check_candidates(ctx, task, fine, 8, {.of_largest = true});
  check_candidates(ctx, task, coarse, 64, {.on_integers = true, .of_largest = true});
}

const edge_cases_for this_operation({"conv type=f32 c=4 h=6 w=6 k=4 batch=", "", "x_strides=0,36,6,1",
                                     "y_strides=0,16,4,1"});

TEST_CASE("every conv candidate is right on sizes that do not fill a tile", "[gpu][kernels]") {
  check_line(GENERATE("batch=3 c=33 h=13 w=11 k=35 padding=1", "batch=2 c=3 h=20 w=24 k=12",
                      "batch=5 c=48 h=15 w=16 k=64 filter=kept", "batch=1 c=1 h=3 w=3 k=1",
                      "batch=2 c=2 h=1 w=531 k=3 padding=1 align=4"));
}

TEST_CASE("every conv candidate is right with the channels last", "[gpu][kernels]") {
  check_line(GENERATE("batch=3 c=30 h=12 w=9 k=21 layout=nhwc", "batch=3 c=68 h=17 w=18 k=132 padding=1 layout=nhwc",
                      "batch=2 c=3 h=7 w=10 k=32 padding=1 layout=nhwc filter=kept"));
}

TEST_CASE("every conv candidate is right in pieces, on odd layouts and with odd parameters", "[gpu][kernels]") {
  check_line("batch=5 c=18 h=17 w=22 k=20 padding=1 workspace=420000");
  check_line("batch=2 c=2 h=9 w=10 k=5 x_strides=0,1,-25,2 w_strides=1,-5,30,10 y_strides=600,100,12,1",
             {"direct:held=3,lanes=8,columns=3,threads=96", "direct:held=8,lanes=1,columns=9,threads=32"});
}

TEST_CASE("conv is right on layers too large for the reference", "[gpu]") {
  check_precompiled_and_favourites(GENERATE("conv type=f32 batch=65537 c=2 h=5 w=6 k=3",
                                            "conv type=f32 batch=8 c=96 h=57 w=57 k=130 padding=1 workspace=5e7",
                                            "conv type=f32 batch=9 c=70 h=90 w=75 k=100 layout=nhwc",
                                            "conv type=f32 batch=4 c=200 h=30 w=30 k=64 method=f2x2 filter=kept"));
}

TEST_CASE("conv reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(64);
  check_precompiled_and_favourites(
      "conv type=f32 batch=3 c=4 h=10 w=10 k=8 x_strides=1100000000,100,10,1 y_strides=1100000000,64,8,1");
}

}  // namespace
}  // namespace test
