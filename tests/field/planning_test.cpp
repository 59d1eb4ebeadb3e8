#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;

TEST_CASE("a field problem survives the trip through its line") {
  for (const char* words :
       {"type=f64 grid=40x1 layers=40", "type=f32 grid=0x4",
        "type=f32 grid=1x9 layers=4 tables=6 by=offset odd_i=1,2 odd_k=5 periodic=K,i scale=no",
        "type=f64 grid=5x6 layers=2 m_strides=1,5,30,2,10,60,0,0,0 h_strides=6,-1,30 scale_strides=0,0,1"}) {
    const std::string key = wn::ops::parse_problem(formatted("field {}", words))->key().line;
    CHECK(wn::ops::parse_problem(key)->key().line == key);
  }
  CHECK(wn::ops::parse_problem("field type=f64 grid=1x9 odd_j=3")->key().line ==
        "field type=f64 grid=9x1 layers=1 odd_i=3");
  const auto refusal = [](const char* words) {
    return message_of([&] { wn::ops::parse_problem(formatted("field type=f64 {}", words)); });
  };
  CHECK_THAT(refusal("grid=4x4x4"), ContainsSubstring("layers has the third"));
  CHECK_THAT(refusal("grid=4x4 tables=6 odd_i=6"), ContainsSubstring("count from 0 to 5"));
  CHECK_THAT(refusal("grid=4x4 layers=2 periodic=k"), ContainsSubstring("need by=offset"));
}

TEST_CASE("the model sums small grids directly and transforms large ones, in memory that grows with the cells") {
  const wn::context ctx = described("h100", {.use_tables = false});
  const auto favourite = [&](const char* words) {
    return wn::candidates(ctx, formatted("field type=f64 {}", words)).front().name;
  };
  CHECK(favourite("grid=24x24").starts_with("tiled"));
  CHECK(favourite("grid=128x128").starts_with("fused"));
  CHECK(favourite("grid=1000000x1").starts_with("cufft"));
  const auto bytes = [&](const char* words) {
    const wn::plan plan(ctx, formatted("field type=f64 {}", words), {.pin = "cufft"});
    CHECK_THAT(plan.explain(), ContainsSubstring(formatted("constants  {} bytes", plan.report().constant_bytes)));
    return static_cast<double>(plan.workspace_bytes() + plan.report().constant_bytes);
  };
  CHECK(bytes("grid=1024x1024") < 16.1 * bytes("grid=256x256"));
  CHECK(bytes("grid=64x64 layers=512 by=offset") < 8.1 * bytes("grid=64x64 layers=64 by=offset"));
}

TEST_CASE("columns too long for a block take no more workspace for each cell") {
  const wn::context ctx = described("h100", {.use_tables = false});
  const auto bytes = [&](int rows) {
    return wn::plan(ctx, formatted("field type=f32 grid=2048x{}", rows)).workspace_bytes();
  };
  CHECK(bytes(6000) <= 10 * bytes(600));
}

TEST_CASE("each described GPU gets a legal launch of field that fills it") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100"));
  check_launch(ctx, "field type=f64 grid=40x40", false);
  check_launch(ctx, "field type=f32 grid=1000x1000 layers=2", true);
}

}  // namespace
}  // namespace test
