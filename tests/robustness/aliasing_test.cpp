/// Outputs that share memory with something else in the call.
#include <numeric>

#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::layout;
using wn::row_major;
using values = std::vector<double>;

values counting(std::size_t count) {
  values all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::set<std::string> pins_for(const wn::plan& plan) {
  std::set<std::string> names;
  for (const wn::candidate& each : plan.candidates()) names.insert(each.name);
  return names;
}

TEST_CASE("views with gaps are refused if they share an element, and accepted if they only interleave") {
  const auto ctx = GENERATE(runnable_contexts());
  auto memory = upload(ctx, counting(1040));
  const auto all = memory.view(layout{{10, 100}, {104, 1}});
  const auto refusal = [&](const auto& x, const auto& y) { return message_of([&] { wn::axpby(ctx, x, y); }); };
  CHECK_THAT(refusal(all.sliced(0, 0, 9), all.sliced(0, 1, 10)), ContainsSubstring("y shares memory with x"));
  CHECK_THAT(refusal(all.sliced(1, 0, 5, 2), all.sliced(1, 2, 7, 2)), ContainsSubstring("y shares memory with x"));
  CHECK_THAT(refusal(all.sliced(1, 0, 10), all.sliced(1, 0, 10).transposed()), ContainsSubstring("shares memory"));
  CHECK_THAT(refusal(all.sliced(1, 9, -1, -1), all.sliced(1, 0, 10)), ContainsSubstring("shares memory"));
  CHECK_THAT(message_of([&] { wn::fill(ctx, 0.0, memory.view(layout{{2, 2, 2}, {5, 3, 2}})); }),
             ContainsSubstring("has axes that overlap"));
  CHECK(memory.download() == counting(1040));

  wn::axpby(ctx, all.sliced(1, 0, 50), all.sliced(1, 50, 100));
  wn::axpby(ctx, all.sliced(1, 0, 100, 2), all.sliced(1, 1, 100, 2));
  CHECK(memory.download()[104 + 51] == (104 + 1) + (104 + 51) + (104 + 0) + (104 + 50));
}

TEST_CASE("a plan checks the overlap of each run anew") {
  const auto ctx = GENERATE(runnable_contexts());
  auto memory = upload(ctx, counting(40));
  const layout odd{{8}, {2}};
  const wn::axpby_plan<double> plan(ctx, {odd, odd});
  const auto run = [&](int shift) { plan({memory.data(), odd}, {memory.data() + shift, odd}); };
  for (const int shift : {1, 2, 1, 14, 16, 3, 4})
    CHECK((message_of([&] { run(shift); }) == "no error") == (shift % 2 == 1 || shift == 16));
}

TEST_CASE("two outputs of one call cannot share an element, and a scalar may lie in a gap") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto d = upload(ctx, counting(4)), u = upload(ctx, counting(8));
  auto out = upload(ctx, counting(64));
  const auto field = [&](int first) { return wn::view{out.data() + first, layout{{1, 2, 2, 2}, {0, 16, 8, 4}}}; };
  CHECK_THAT(
      message_of([&] { wn::spectral::gradient(ctx, d.view(2, 2), u.view(1, 2, 2, 2), field(0), field(1), field(5)); }),
      ContainsSubstring("shares memory with"));
  wn::fill(ctx, out.data() + 3, field(0));
  CHECK(out.download()[28] == 3);
}

TEST_CASE("a workspace cannot lie in an operand", "[gpu]") {
  const wn::context ctx = gpu();
  auto x = upload(ctx, values(1 << 22, 1)), out = upload(ctx, {0});
  const wn::reduce_plan<double> plan(ctx, {.op = wn::reduce_op::sum, .inputs = {row_major(1 << 22)}});
  REQUIRE(plan.workspace_bytes() > 0);
  CHECK_THAT(message_of([&] { plan({x.view(1 << 22)}, out.view(layout()), {.workspace = x.data() + 1024}); }),
             ContainsSubstring("the workspace shares memory with x"));
}

TEST_CASE("every candidate of axpby works in place on an equal view") {
  const auto ctx = GENERATE(runnable_contexts());
  const layout shape = row_major(100003);
  values expected = counting(shape.size());
  for (double& each : expected) each *= 5;
  for (const std::string& pin : pins_for(wn::axpby_plan<double>(ctx, {shape, shape}))) {
    auto y = upload(ctx, counting(shape.size()));
    wn::axpby_plan<double>(ctx, {shape, shape}, {.pin = pin})(y.view(shape), y.view(shape), {.alpha = 2, .beta = 3});
    CHECK(y.download() == expected);
  }
}

TEST_CASE("every candidate of an element-wise contraction works in place, and a sum or a permutation is refused") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto [subscripts, mask_shape] = GENERATE(table<std::string, layout>(
      {{"ij,ij->ij", row_major(301, 301)}, {"j,ij->ij", row_major(301)}, {",ij->ij", layout()}}));
  const layout shape = row_major(301, 301);
  const auto mask = upload(ctx, values(shape.size(), 2));
  values expected = counting(shape.size());
  for (double& each : expected) each *= 3;
  const wn::contract_problem problem{subscripts, {mask_shape, shape}, shape};
  for (const std::string& pin : pins_for(wn::contract_plan<double>(ctx, problem))) {
    INFO(subscripts << " by " << pin);
    auto u = upload(ctx, counting(shape.size()));
    wn::contract_plan<double>(ctx, problem, {.pin = pin})({mask.view(mask_shape), u.view(shape)}, u.view(shape),
                                                          {.beta = 1});
    CHECK(u.download() == expected);
  }
  auto u = upload(ctx, counting(shape.size()));
  for (const char* unsafe : {"ij,ji->ij", "ik,kj->ij", "ik,ik->ki"}) {
    CHECK_THAT(message_of([&] { wn::contract(ctx, unsafe, {mask.view(shape), u.view(shape)}, u.view(shape)); }),
               ContainsSubstring("shares memory"));
  }
}

TEST_CASE("the reference refuses a batch by pointers whose outputs repeat or lie in an input") {
  const wn::context host = wn::context::reference();
  values memory = counting(32);
  double* const first = memory.data();
  const std::vector<const double*> inputs{first, first + 4};
  const auto refusal = [&](const std::vector<double*>& outputs) {
    const wn::pointer_batch<const double> a(inputs.data(), 2, row_major(2, 2));
    return message_of([&] { wn::gemm(host, a, a, wn::pointer_batch<double>(outputs.data(), 2, row_major(2, 2))); });
  };
  CHECK_THAT(refusal({first + 8, first + 8}), ContainsSubstring("c[1] shares memory with c[0]"));
  CHECK_THAT(refusal({first + 8, first + 11}), ContainsSubstring("c[1] shares memory with c[0]"));
  CHECK_THAT(refusal({first + 12, first + 7}), ContainsSubstring("c[1] shares memory with a[1]"));
  CHECK_THAT(refusal({first + 8, nullptr}), ContainsSubstring("c[1] is a null pointer"));
  CHECK(memory == counting(32));
  CHECK(refusal({first + 12, first + 8}) == "no error");
}

TEST_CASE("the reference refuses offsets of segments that decrease") {
  const wn::context host = wn::context::reference();
  const wn::buffer<int> offsets(host, {0, 3, 2});
  auto x = upload(host, counting(4)), out = upload(host, {7, 7});
  CHECK_THAT(message_of([&] { wn::sum(host, x.view(4), out.view(2), {.segments = offsets.view(3)}); }),
             ContainsSubstring("decrease"));
  CHECK(out.download() == values{7, 7});
}

}  // namespace
}  // namespace test
