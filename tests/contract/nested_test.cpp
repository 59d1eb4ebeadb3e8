/// Contractions that run as one matrix product whose axes are several loops.
#include "cuda/gemm/index_map.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

TEST_CASE("an index map counts in mixed radix") {
  constexpr wn::kernels::index_map map{3, {2, 6, 5}, {1, 100, -7}};
  CHECK(map.offset(1 + 2 * (4 + 6 * 3)) == 1 + 400 - 21);
  CHECK(map.is_additive_over(4));
  CHECK_FALSE(map.is_additive_over(8));
  CHECK(map.is_additive_over(24));
  CHECK(map.additive_span(96) == 4);
}

TEST_CASE("a large contraction with interleaved indices needs no workspace but that of split-K") {
  const auto task = wn::ops::parse_problem("contract type=f64 spec=lki,kjl->ji i=312 j=296 k=296 l=312");
  const wn::core::device_info device = described("h100").state().runtime->device;
  const wn::core::solution whole = wn::core::pinned_solution(*task, device, "nested_large_mma:splits=1");
  CHECK(whole.steps.launches.size() == 1);
  CHECK(whole.steps.workspace_bytes == 0);
  CHECK(wn::core::ranked_solutions(*task, device).front().name().starts_with("nested_"));
}

TEST_CASE("every nested product is right in every order of its loops", "[gpu][kernels][nested]") {
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(
      GENERATE("contract type=f64 spec=lki,kjl->ji i=70 j=37 k=23 l=18",
               "contract type=f32 spec=jnim,kmln->lkji i=12 j=9 k=5 l=7 m=16 n=12",
               "contract type=f64 spec=akbc,jk->cjba a=12 b=3 c=10 j=24 k=21",
               "contract type=f32 spec=akbc,jk->cjba a=16 b=3 c=12 j=20 k=24",
               "contract type=f64 spec=bmki,cajm->kjicba a=6 b=4 c=3 i=6 j=5 k=3 m=24",
               "contract type=f32 spec=eabk,ekcd->edbca e=3 a=7 b=9 c=5 d=11 k=19 strides0=1300,-180,20,1 align=4"));
  const wn::core::device_info& device = ctx.state().runtime->device;
  std::vector<std::string> pins;
  for (const wn::core::solver& method : task->op().solvers) {
    if (!method.name.starts_with("nested_")) continue;
    const std::vector<wn::core::parameters> proposals = method.propose(*task, device);
    // Evenly spaced proposals cover the orders, and also the tiles that the launch model would not list.
    for (std::size_t i = 0; i < proposals.size(); i += 1 + proposals.size() / 16) {
      if (const auto legal = wn::core::assess(*task, device, method, proposals[i])) pins.push_back(legal->name());
    }
  }
  REQUIRE(pins.size() >= 8);
  check_candidates(ctx, task, pins, error_factor(dynamic_cast<const wn::ops::contract::problem&>(*task).canonical()));
}

TEST_CASE("a nested product is right when each block goes through many tiles", "[gpu][nested]") {
  check_precompiled_and_favourites(
      GENERATE("contract type=f64 spec=kmli,ljm->kji i=50 j=72 k=46 l=31 m=30",
               "contract type=f32 spec=cmji,bakm->kjicba a=24 b=10 c=9 i=12 j=11 k=20 m=24"),
      3);
}

}  // namespace
}  // namespace test
