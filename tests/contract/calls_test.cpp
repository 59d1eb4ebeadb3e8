#include <numeric>
#include <thread>

#include "host/ops/operations.hpp"
#include "tests/contract/random_problems.hpp"
#include "tests/support/oracle.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using Catch::Matchers::StartsWith;
using wn::row_major;

std::string complaint(const std::string& subscripts, std::vector<wn::layout> inputs, wn::layout out,
                      wn::errc code = wn::errc::invalid_argument) {
  return message_of([&] { wn::contract_plan<double>(wn::context::reference(), {subscripts, inputs, out}); }, code);
}

std::string key_of(const std::string& line) { return wn::ops::parse_problem(line)->key().line; }

TEST_CASE("contract gives the known trace, diagonal, transpose, product and outer product") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {1, 2, 3, 4}), x = upload(ctx, {5, 6});
  const auto result = [&](const char* subscripts, const std::vector<wn::view<const double>>& inputs,
                          const wn::layout& shape) {
    auto out = upload(ctx, std::vector(shape.size(), nan));
    wn::contract(ctx, subscripts, inputs, out.view(shape));
    return out.download();
  };
  CHECK(result("ii", {a.view(2, 2)}, {}) == std::vector{5.0});
  CHECK(result("ii->i", {a.view(2, 2)}, row_major(2)) == std::vector{1.0, 4.0});
  CHECK(result("ji", {a.view(2, 2)}, row_major(2, 2)) == std::vector{1.0, 3.0, 2.0, 4.0});
  CHECK(result("...j, j", {a.view(2, 2), x.view(2)}, row_major(2)) == std::vector{17.0, 39.0});
  CHECK(result("i,j", {x.view(2), x.view(2)}, row_major(2, 2)) == std::vector{25.0, 30.0, 30.0, 36.0});
  CHECK(result("i,ij,j->", {x.view(2), a.view(2, 2), x.view(2)}, {}) == std::vector{319.0});
}

TEST_CASE("contract multiplies floats in full precision") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<float> a(ctx, std::vector{1 + 0x1p-12F}), one(ctx, std::vector{1.0F});
  wn::buffer<float> out(ctx, 1);
  wn::contract(ctx, "i,i", {a.view(1), one.view(1)}, out.view());
  CHECK(out.download().front() == 1 + 0x1p-12F);
}

TEST_CASE("a zero alpha, an empty sum and an empty output need no inputs", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const double* const null = nullptr;
  const wn::contract_problem given{"ij,j,j->i", {row_major(2, 900), row_major(900), row_major(900)}, row_major(2)};
  const std::vector<wn::view<const double>> inputs{
      {null, given.inputs[0]}, {null, given.inputs[1]}, {null, given.inputs[2]}};
  std::set<std::string> kernels;
  for (const wn::candidate& each : wn::contract_plan<double>(ctx, given).candidates()) {
    if (!kernels.insert(each.name.substr(0, each.name.find(':'))).second) continue;
    auto out = upload(ctx, {1, 2});
    wn::contract_plan<double>(ctx, given, {.pin = each.name})(inputs, out.view(2), {.alpha = 0, .beta = 3});
    wn::contract(ctx, "ij->i", {{null, row_major(2, 0)}}, out.view(2), {.alpha = nan, .beta = 2});
    CHECK(out.download() == std::vector{6.0, 12.0});
  }
  wn::contract(ctx, "ij->i", {{null, row_major(0, 5)}}, wn::view<double>{static_cast<double*>(nullptr), row_major(0)});
}

TEST_CASE("a bad subscript gets an error that points at it") {
  const wn::layout m = row_major(3, 3);
  CHECK_THAT(complaint("ij,j1->i", {m, m}, {}),
             ContainsSubstring("\"1\"") && ContainsSubstring("character 5") && ContainsSubstring("inputs[1]"));
  CHECK_THAT(complaint("ij->ii", {m}, m),
             ContainsSubstring("the index i a second time") && ContainsSubstring("of out"));
  CHECK_THAT(complaint("ij->k", {m}, m), ContainsSubstring("the index k in out, but in no input"));
  CHECK_THAT(complaint("...i...", {m}, m), ContainsSubstring("a second ellipsis"));
  CHECK_THAT(complaint("...i->i", {m}, row_major(3)), ContainsSubstring("the output needs an ellipsis"));
  CHECK_THAT(complaint("ij,jk", {m}, m), ContainsSubstring("has 2 inputs, but 1 came"));
  CHECK(complaint("ij,ijk->", {m, m}, {}) ==
        "contract: inputs[1] has the subscripts \"ijk\", which name 3 axes, but it has 2 (it is 3x3)");
}

TEST_CASE("an extent that disagrees gets an error that names the index and both operands") {
  CHECK(complaint("eij,ej->ei", {row_major(9, 3, 3), row_major(9, 4)}, row_major(9, 3)) ==
        "contract: the index j has extent 4 in inputs[1] (axis 1), but 3 in inputs[0] (axis 2)");
  CHECK_THAT(complaint("ij->j", {row_major(2, 3)}, row_major(1)),
             StartsWith("contract: the index j has extent 1 in out"));
  CHECK_THAT(complaint("ii", {row_major(1, 3)}, {}), ContainsSubstring("extent 3 in inputs[0] (axis 1), but 1"));
  CHECK_THAT(complaint("...,...", {row_major(2, 3), row_major(2)}, row_major(2, 3)),
             ContainsSubstring("axis -1 of the ellipsis"));
}

TEST_CASE("contract refuses an output that overlaps, and leaves it as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  auto a = upload(ctx, {1, 2, 3, 4});
  CHECK_THAT(message_of([&] { wn::contract(ctx, "ij->ji", {a.view(2, 2)}, a.view(2, 2)); }),
             ContainsSubstring("shares memory with inputs[0]"));
  CHECK_THAT(complaint("i->i", {row_major(2)}, {{2}, {0}}), ContainsSubstring("stride of 0"));
  CHECK(a.download() == std::vector{1.0, 2.0, 3.0, 4.0});
}

TEST_CASE("contract refuses more inputs or indices than its limits") {
  constexpr auto limit = wn::errc::limit_exceeded;
  CHECK_THAT(complaint("a,a,a,a,a,a,a,a,a", std::vector(9, row_major(2)), {}, limit),
             ContainsSubstring("the limit is 8"));
  const wn::layout unmergeable{std::vector<index_t>(8, 2), {1, 3, 9, 27, 81, 243, 729, 2187}};
  CHECK_THAT(complaint("abcdefgh,ijklmnop,qrstuvwx,ABCDEFGH,IJKLMNOP->", std::vector(5, unmergeable), {}, limit),
             ContainsSubstring("40 indices"));
}

TEST_CASE("the key of a contraction drops, merges and renames its loops") {
  const std::string key = "contract type=f64 spec=abc,ac->ab a=270 b=3 c=4";
  CHECK(key_of("contract type=f64 spec=equij,eqj->eqiu e=10 q=27 i=3 j=4 u=1") == key);
  CHECK(key_of("Contract TYPE=F64, Spec = eiI, eI -> ei; e=270, i = 3, I=4") == key);
  CHECK(key_of("contract type=f64 spec=...ij,...j ...=10x27 i=3 j=4") == key);
  CHECK(key_of("contract type=f64 spec=jie,je->ie e=270 i=3 j=4 strides0=1,4,12 strides1=1,4 out_strides=1,3") == key);
  CHECK_THAT(message_of([] { key_of("contract type=f64 spec=ij->i i=3 J=4"); }), ContainsSubstring("has no key \"J\""));
}

TEST_CASE("explain shows the cheapest order, and its flops make the floor") {
  const wn::context h100 = described("h100", {.allow_jit = false});
  const std::string chain = "contract type=f64 spec=ij,jk,kl->il i=2000 j=2000 k=2000 l=8";
  CHECK_THAT(wn::plan(h100, chain).explain(), ContainsSubstring("order      jk,kl->jl, then ij,jl->il\n"));
  CHECK(wn::ops::parse_problem(chain)->work().flops == 2 * 2.0 * 2000 * 2000 * 8);
  CHECK(wn::plan(h100, "contract type=f32 spec=ij,jk->i i=5000 j=5000 k=5000").report().order == "jk->j, then ij,j->i");
}

TEST_CASE("a chain of eight large matrices is planned, though its terms cannot be counted") {
  const wn::plan chain(
      described("h100", {.allow_jit = false}),
      "contract type=f32 spec=ab,bc,cd,de,ef,fg,gh,hi->ai a=999 b=999 c=999 d=999 e=999 f=999 g=999 h=999 i=999");
  CHECK(chain.report().launches.size() == 7);
  CHECK(chain.workspace_bytes() < 4 * 1000 * 1000 * sizeof(float));
}

TEST_CASE("a long chain of small matrices never runs as one loop, nor falls back on one") {
  const wn::context h100 = described("h100");
  for (const int n : {16, 32, 35, 40}) {
    std::string line = "contract type=f32 spec=ab,bc,cd,de,ef,fg,gh,hi->ai";
    for (const char index : std::string("abcdefghi")) line += wn::core::formatted(" {}={}", index, n);
    CHECK_THAT(wn::candidates(h100, line).front().name, StartsWith("chained") || StartsWith("pairwise"));
    if (n == 16) CHECK(wn::plan(h100, line, {.pin = "chained"}).report().fallback == "pairwise_general");
  }
}

TEST_CASE("no order is taken whose workspace dwarfs the operands, while a fused loop will do") {
  const wn::plan made(described("h100", {.allow_jit = false}),
                      "contract type=f64 spec=b...,bj,bk->...jk b=1e7 ...=32 j=32 k=32");
  CHECK(made.workspace_bytes() < 1 << 30);
  CHECK(made.report().order == "b...,bj,bk->...jk as one fused loop");
}

TEST_CASE("each described GPU gets a legal launch of contract that fills it") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100-16sm", "h100"));
  check_launch(ctx, "contract type=f64 spec=ai,bj,ck,eijk->eabc e=2e4 a=10 b=10 c=10 i=8 j=8 k=8", true);
  check_launch(ctx, "contract type=f32 spec=abcd->dbca a=64 b=128 c=64 d=64", true);
}

TEST_CASE("the batch count is no part of a specialised contraction") {
  const temporary_folder cache;
  const wn::context h100 = described("h100", {.cache_dir = cache.path().string()});
  for (const char* count : {"50000", "65536", "1000003"}) {
    const wn::plan made(h100, wn::core::formatted("contract type=f64 spec=eqa,eq,eqb->eab q=27 a=20 b=20 e={}", count),
                        {.pin = "staged:kib=32,threads=128,tile=16"});
  }
  CHECK(cache.files().size() == 1);
}

TEST_CASE("a contraction's plan takes unaligned pointers, on many streams at once, with the same bits", "[gpu]") {
  const wn::context ctx = gpu();
  constexpr index_t n = 64;
  std::vector<double> values(n * n + 1);
  std::iota(values.begin(), values.end(), 0.1);
  const auto a = upload(ctx, values);
  const wn::layout square = row_major(n, n);
  const wn::contract_plan<double> cube(ctx, {"ij,jk,kl->il", {square, square, square}, square},
                                       {.pin = GENERATE("pairwise", "staged")});
  const index_t shift = GENERATE(0, 1);
  std::vector<double> expected(n * n);
  const wn::view<const double> on_host{values.data() + shift, square}, on_gpu{a.data() + shift, square};
  wn::contract(wn::context::reference(), "ij,jk,kl->il", {on_host, on_host, on_host}, {expected.data(), square});

  std::vector<std::vector<double>> results(8);
  std::vector<std::jthread> threads;
  for (std::vector<double>& result : results) {
    threads.emplace_back([&] {
      const auto stream = wn::tuning::make_stream();
      wn::buffer<double> out(ctx, n * n);
      for (int run = 0; run < 12; ++run) cube({on_gpu, on_gpu, on_gpu}, out.view(n, n), {.stream = stream.get()});
      result = out.download();
    });
  }
  threads.clear();
  CHECK(std::ranges::count(results, results.front()) == 8);
  CHECK(std::ranges::equal(results.front(), expected, [](double x, double y) { return std::abs(x - y) < 1e-13 * y; }));
}

}  // namespace
}  // namespace test
