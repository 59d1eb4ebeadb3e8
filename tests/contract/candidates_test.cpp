#include "host/ops/contract/solvers/staged/recipe.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/context_state.hpp"
#include "tests/contract/random_problems.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tuning/trial.hpp"

namespace test {
namespace {

using wn::core::formatted;
using wn::ops::contract::error_factor;
using wn::ops::contract::problem;

void check_listed(const wn::context& ctx, const std::shared_ptr<const wn::core::problem>& task) {
  const std::set<std::string> names = listed(ctx, task->key().line);
  check_candidates(ctx, task, {names.begin(), names.end()},
                   error_factor(dynamic_cast<const problem&>(*task).canonical()));
}

const edge_cases_for this_operation({"contract type=f64 spec=eij,ej->ei i=4 j=4 e=", "", "strides0=0,4,1",
                                     "out_strides=0,1"});

TEST_CASE("every contract candidate is right on the usual nests", "[gpu][kernels]") {
  const std::string sizes =
      GENERATE("type=f64 spec=eij,ej->ei e=1001 i=3 j=3", "type=f64 spec=eqa,eq,eqb->eab e=19 q=27 a=20 b=20",
               "type=f64 spec=ai,bj,ck,eijk->eabc e=5 a=10 b=10 c=10 i=8 j=8 k=8",
               "type=f32 spec=abcd->dbca a=37 b=3 c=5 d=66", "type=f64 spec=abcd->ac a=5 b=33 c=7 d=70",
               "type=f32 spec=ij,j->i i=5 j=20001", "type=f32 spec=acbd,cedf->abef a=5 b=6 c=7 d=8 e=9 f=10",
               "type=f64 spec=ia,jb,kc,eabc,al,bm,cn,elmn->eijk e=3 i=2 j=2 k=2 a=3 b=3 c=3 l=2 m=2 n=2",
               "type=f32 spec=akdbc,jk->cjbda a=45 b=2 c=41 d=3 j=24 k=48", "type=f32 spec=eii->e e=300 i=4 align=4",
               "type=f64 spec=,->", "type=f64 spec=ij,jk->ik i=3 j=0 k=4");
  check_listed(gpu(), wn::ops::parse_problem("contract " + sizes));
}

TEST_CASE("blocks that write parts of one 64-byte unit run close together") {
  const auto task = wn::ops::parse_problem("contract type=f32 spec=akdbc,jk->cjbda a=48 b=36 c=48 d=36 j=24 k=48");
  const auto& f = dynamic_cast<const problem&>(*task).canonical();
  const auto grid = grid_of(f, fused_order(f), wn::core::read_device_file(device_file("h100")),
                            {.kib = 32, .threads = 128, .tile = 32});
  REQUIRE(grid);
  const auto& laid = grid->laid;  // NOLINT(bugprone-unchecked-optional-access)
  const auto& first = f.loops[laid.cut_loops.at(0)];
  const auto& second = f.loops[laid.cut_loops.at(1)];
  CHECK(first.stride[1] == 1);
  CHECK(second.stride[0] == 1);
  CHECK(laid.shape.piece[1] * sizeof(float) < 64);
}

TEST_CASE("every candidate of modes is right on chains of mode products", "[gpu][kernels]") {
  const std::string line = GENERATE(
      "contract type=f64 spec=eia,ejb,ekc,ekji,ecba,exa,eyb,ezc->ezyx e=7 a=3 b=3 c=3 i=3 j=3 k=3 x=3 y=3 z=3",
      "contract type=f64 spec=ia,jb,eji,eba,xa,yb->eyx e=13 a=7 b=5 i=9 j=8 x=11 y=10 out_strides=-120,1,10",
      "contract type=f32 spec=eai,ebj,eck,ekji,cba->ecba e=11 a=9 b=6 c=8 i=7 j=7 k=5 strides3=300,-1,7,49 align=4");
  const wn::context ctx = gpu();
  std::vector<std::string> pins;
  std::ranges::copy_if(listed(ctx, line), std::back_inserter(pins),
                       [](const auto& pin) { return pin.starts_with("modes"); });
  const auto task = wn::ops::parse_problem(line);
  check_candidates(ctx, task, pins, error_factor(dynamic_cast<const problem&>(*task).canonical()));
}

TEST_CASE("a chain whose one loop is too long has an expected result, which is not that of other data",
          "[gpu][kernels]") {
  const std::string line = formatted(
      "contract type={} spec=eia,ejb,ekc,ekji,ecba,exa,eyb,ezc->ezyx e=300 a=10 b=10 c=10 i=10 j=10 k=10 x=10 y=10 "
      "z=10",
      GENERATE("f32", "f64 out_strides=-1100,100,10,1"));
  check_precompiled_and_favourites(line);
  const wn::context ctx = gpu();
  const auto task = wn::ops::parse_problem(line);
  wn::tuning::trial data(ctx, *task);
  wn::core::call halved = data.args();
  halved.alpha = wn::core::real_types::dispatch(task->type(), []<class T>(T) { return wn::scalar<T>(0.5).erased(); });
  CHECK_FALSE(data.check([&] { ctx.state().plan(task, {.pin = "modes:warps=2"})->run(halved); }).empty());
}

TEST_CASE("every contract candidate is right on complex and 16-bit nests", "[gpu][kernels][types]") {
  const std::string sizes = GENERATE(
      "type=c128 spec=eij,ej->ei e=301 i=3 j=3 conjugate=0", "type=c64 spec=abcd->dbca a=17 b=3 c=5 d=34 conjugate=0",
      "type=c64 spec=ab,xby->xay a=4 b=4 x=9 y=64 conjugate=1", "type=c64 spec=ij,j->i i=3 j=9001 conjugate=1",
      "type=c128 spec=ai,bj,eij->eab e=5 a=6 b=7 i=8 j=9 conjugate=1,2",
      "type=c64 spec=acbd,cedf->abef a=5 b=6 c=7 d=8 e=9 f=10 conjugate=0", "type=bf16 spec=nc,nc->n n=301 c=32",
      "type=f16 spec=bij,bpj->bpi b=5 i=3 j=3 p=101 align=2", "type=f16 spec=abcd->dbca a=37 b=3 c=5 d=66",
      "type=bf16 spec=ai,bj,eij->eab e=5 a=6 b=7 i=8 j=9", "type=bf16 spec=ij,j,k->i i=3 j=3001 k=2",
      "type=f16 spec=acbd,cedf->aebf a=5 b=6 c=7 d=8 e=9 f=10");
  check_listed(gpu(), wn::ops::parse_problem("contract " + sizes));
  check_precompiled_and_favourites("contract " + sizes);
}

TEST_CASE("contract is right in every type, on random layouts with any legal parameters", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  const unsigned seed = GENERATE(range(200U, 248U));
  random_contraction random(seed);
  const auto task =
      random.problem(std::array{wn::dtype::c64, wn::dtype::c128, wn::dtype::f16, wn::dtype::bf16}[seed % 4]);
  check_candidates(ctx, task, random.pins(*task, ctx.state().runtime->device, 3), error_factor(task->canonical()));
}

TEST_CASE("every contract candidate is right at high ranks", "[gpu][kernels][types]") {
  const std::string pairs = " a=2 b=2 c=2 d=2 e=2 f=2 g=2 h=2 i=2 j=2 k=2 l=2 m=2";
  const std::string spec = GENERATE("abcdefghijklm->mkigecalbjdhf", "abcdefghijk,lmch->abldefgmijk");
  check_listed(gpu(), wn::ops::parse_problem(formatted("contract type=c64 spec={}{}", spec, pairs)));
}

TEST_CASE("every contract candidate is right on random subscripts and layouts", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  check_listed(ctx, random_contraction(GENERATE(range(0U, 16U))).problem());
}

TEST_CASE("contract is right with any legal parameters, not just the listed ones", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  random_contraction random(GENERATE(range(100U, 160U)));
  const auto task = random.problem();
  check_candidates(ctx, task, random.pins(*task, ctx.state().runtime->device, 4), error_factor(task->canonical()));
}

TEST_CASE("an infinite factor stays infinite when a chunk of the sum overhangs", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const auto ones = upload(ctx, std::vector(1237, 1.0)), infinite = upload(ctx, {INFINITY});
  auto out = upload(ctx, {0.0});
  const wn::contract_problem given{"i,->", {wn::row_major(1237), {}}, {}};
  for (const std::string& pin : listed(ctx, "contract type=f64 spec=i,-> i=1237")) {
    INFO(pin);
    wn::contract_plan<double>(ctx, given, {.pin = pin})({ones.view(1237), infinite.view()}, out.view());
    CHECK(out.download().front() == INFINITY);
  }
}

TEST_CASE("contract computes every place of a loop longer than a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(
      formatted("contract type=f32 spec=aeb,e,bc->cea a=3 b=2 c=5 e={}", GENERATE(65535, 65537, 4200000)));
}

TEST_CASE("contract reaches elements past 2^31", "[gpu][large]") {
  require_gpu_memory(48);
  check_precompiled_and_favourites(GENERATE("contract type=f32 spec=ab->ba a=46400 b=46400",
                                            "contract type=f32 spec=ab,b,bc->ac a=3 b=500 c=7 strides0=1100000000,1"));
}

}  // namespace
}  // namespace test
