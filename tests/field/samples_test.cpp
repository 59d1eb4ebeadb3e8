/// Batches of samples that share one set of tables, through the public calls and the planner.
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::row_major;
using wn::core::formatted;

/// A scalar field on one row of three cells, with the weights 1, 2 and 4 at the distances 0, 1 and 2.
wn::field_tables<double> doubling_tables(const wn::context& ctx) {
  const std::vector<double> weights{1, 2, 4};
  return {ctx, {{weights.data(), row_major(1, 3)}}};
}

TEST_CASE("each sample of a batch gets the field of its own sources, with its own scale or a shared one") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::field_tables<double> tables = doubling_tables(ctx);
  const auto m = upload(ctx, {1, 0, 0, 0, 1, 1}), scale = upload(ctx, {1, 10, 100, 2, 3, 5});
  const auto field_with = [&](const wn::field_options<double>& options) {
    auto h = upload(ctx, std::vector<double>(6, 1000));
    wn::field_sum(ctx, tables, {m.view(2, 1, 1, 3)}, {h.view(2, 1, 1, 3)}, options);
    return h.download();
  };
  CHECK_THAT(field_with({}), near({1, 2, 4, 6, 3, 3}, 1e-12));
  CHECK_THAT(field_with({.alpha = -1, .beta = 1}), near({999, 998, 996, 994, 997, 997}, 1e-12));
  CHECK_THAT(field_with({.scale = scale.view(2, 1, 1, 3)}), near({1, 2, 4, 26, 13, 11}, 1e-12));
  CHECK_THAT(field_with({.scale = scale.view(1, 1, 3)}), near({1, 2, 4, 420, 210, 120}, 1e-12));
  CHECK_THAT(field_with({.scale = scale.view(1, 3)}), near({1, 2, 4, 420, 210, 120}, 1e-12));

  auto h = upload(ctx, std::vector<double>(6, nan));
  wn::field_sum(ctx, tables, {m.view(2, 1, 1, 3)}, {h.view({{2, 1, 1, 3}, {1, 0, 0, 2}})});
  CHECK_THAT(h.download(), near({1, 6, 2, 3, 4, 3}, 1e-12));
}

TEST_CASE("three prisms that are magnetised along x, y and z each have Aharoni's factor along their own axis") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr index_t cells = index_t{2} * 3 * 5;
  // The arrays are (sample, component, z, y, x).
  const wn::layout batch{{3, 2, 3, 5}, {3 * cells, 15, 5, 1}};
  std::vector<double> host_m(9 * cells);
  for (index_t axis = 0; axis < 3; ++axis) std::fill_n(host_m.begin() + 4 * axis * cells, cells, 1);
  const auto m = upload(ctx, host_m);
  auto h = upload(ctx, std::vector<double>(m.size(), nan));

  const wn::field_plan<double> plan(ctx, wn::demag_tables<double>(ctx, {5, 3, 2}, {100, 125.0 / 3, 1.5}),
                                    {{3, batch}, {3, batch}});
  plan({{m.data(), batch}, {m.data() + cells, batch}, {m.data() + 2 * cells, batch}},
       {{h.data(), batch}, {h.data() + cells, batch}, {h.data() + 2 * cells, batch}});

  std::vector<double> means(9);
  for (index_t i = 0; const double value : h.download()) means[i++ / cells] += value / cells;
  CHECK_THAT(means, near({0.009179670364539, 0, 0, 0, 0.038176123052828, 0, 0, 0, 0.95264420658263}, 1e-9));
}

TEST_CASE("a batch whose arrays disagree is refused, and one of no samples does nothing") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::field_tables<double> tables = doubling_tables(ctx);
  const auto m = upload(ctx, std::vector<double>(12, 1));
  auto h = upload(ctx, std::vector<double>(12, 5));
  const auto refusal = [&](const wn::layout& in, const wn::layout& out, const wn::field_options<double>& options = {}) {
    return message_of([&] { wn::field_sum(ctx, tables, {m.view(in)}, {h.view(out)}, options); });
  };
  const wn::layout batch = row_major(4, 1, 1, 3), one = row_major(1, 3);
  CHECK(refusal(batch, row_major(3, 1, 1, 3)) == "field: h[0] is 3x1x1x3, but m[0] is 4x1x1x3");
  CHECK(refusal(batch, one) == "field: h[0] is 1x3, but m[0] is 4x1x1x3");
  CHECK(refusal(one, one, {.scale = m.view(batch)}) == "field: scale is 4x1x1x3, but m[0] is 1x3");
  CHECK_THAT(refusal(batch, batch, {.scale = m.view(4, 1, 3)}),
             ContainsSubstring("scale is 4x1x3, but m[0] is 4x1x1x3") && ContainsSubstring("if the samples share it"));
  CHECK_THAT(refusal(batch, batch, {.scale = m.view(2, 1, 1, 3)}), ContainsSubstring("scale is 2x1x1x3"));
  CHECK_THAT(refusal(row_major(4, 1, 3), row_major(4, 1, 3)), ContainsSubstring("a batch has four axes"));
  CHECK_THAT(refusal(row_major(2, 2, 1, 1, 3), batch), ContainsSubstring("m[0] has rank 5, but must be (sample, "));
  CHECK_THAT(refusal(row_major(3, 1, 1, 4), row_major(3, 1, 1, 4)), ContainsSubstring("a grid of 1x1x4 needs"));
  CHECK_THAT(refusal(batch, {{4, 1, 1, 3}, {0, 0, 0, 1}}), ContainsSubstring("would share an address"));
  CHECK(h.download() == std::vector<double>(12, 5));
  const wn::view<double> none{static_cast<double*>(nullptr), row_major(0, 1, 1, 3)};
  CHECK_NOTHROW(wn::field_sum(ctx, tables, {none}, {none}));
}

TEST_CASE("a batch's line has its samples and their strides, and that of one sample has neither") {
  const auto key_of = [](const std::string& words) {
    return wn::ops::parse_problem("field type=f32 grid=5x6 layers=2 " + words)->key();
  };
  for (const char* words : {"samples=0", "samples=7 tables=6 by=offset odd_i=1,2 scale=no",
                            "samples=7 m_strides=1,5,30,180 scale_strides=1,5,30,0 h_strides=7,35,210,1",
                            "samples=7 m_strides=1,5,30,60,1,5,30,-60,1,5,30,0"}) {
    CHECK(key_of(words).line == formatted("field type=f32 grid=5x6 layers=2 {}", words));
  }
  CHECK(key_of("samples=1 h_strides=1,5,30,99").line == "field type=f32 grid=5x6 layers=2");
  CHECK(key_of("samples=1").position == key_of("").position);
  CHECK(key_of("samples=2").position.size() != key_of("").position.size());
  CHECK_THAT(message_of([&] { key_of("samples=7 m_strides=1,5,30"); }), ContainsSubstring("must have 4 strides"));
  CHECK_THAT(message_of([&] { key_of("samples=-1"); }), ContainsSubstring("samples"));
}

TEST_CASE("a batch of many samples runs in as few launches as one, and its kernels do not depend on their count") {
  const wn::context ctx = described(GENERATE("t4", "h100"));
  const std::string line = GENERATE("field type=f32 grid=128x32 samples=", "field type=f64 grid=4x4 samples=");
  const auto task = wn::ops::parse_problem(line + "20000"), more = wn::ops::parse_problem(line + "20001");
  const wn::core::device_info& device = ctx.state().runtime->device;
  const wn::core::solution best = wn::core::ranked_solutions(*task, device).front();
  const wn::core::solution same = wn::core::pinned_solution(*more, device, best.name());
  CHECK(best.solver->name == "fused");
  REQUIRE(best.steps.launches.size() == 3);
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(best.steps.launches[i].repeats == 1);
    CHECK(std::get<wn::core::specialisation>(best.steps.launches[i].source) ==
          std::get<wn::core::specialisation>(same.steps.launches[i].source));
  }
  check_launch(ctx, line + "20000", true);
}

}  // namespace
}  // namespace test
