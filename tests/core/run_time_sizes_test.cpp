/// One-calls whose batch count or length changes from call to call.
#include <algorithm>
#include <map>

#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace core = wn::core;

/// A problem line with `{}` for the size that changes.
std::string at_size(const std::string& pattern, index_t size) {
  return core::vformatted(pattern, fmt::make_format_args(size));
}

/// The plan that a one-call with a line's layouts and aligned pointers gets.
core::shared_plan one_call_plan(const wn::context& ctx, const std::string& line, core::one_call_terms terms = {}) {
  const auto task = wn::ops::parse_problem(line);
  const core::specification& given = task->given();
  const std::size_t spec = line.find("spec=");
  const std::string subscripts =
      spec == std::string::npos ? "" : line.substr(spec + 5, line.find(' ', spec) - spec - 5);
  wn::detail::request call{task->op(), {}, given.options, {}, subscripts};
  call.operands.counts = given.counts;
  call.operands.declared = task->op().operands.size();
  for (const core::operand& each : given.operands)
    call.operands.views[call.operands.size++] = {nullptr, each.type, each.shape, each.by_pointers};
  return ctx.state().kept_plan(
      call, [](const wn::detail::request& sized) { return sized.op.from_call(core::specify(sized), sized); }, terms);
}

std::size_t kernels_for(const wn::context& ctx, const std::string& pattern, index_t first, index_t step) {
  std::vector<core::specialisation> seen;
  for (index_t i = 0; i < 200; ++i) {
    const core::shared_plan plan = one_call_plan(ctx, at_size(pattern, first + i * step));
    for (const core::launch_spec& spec : plan->program_for({}).steps.launches) {
      const auto* source = std::get_if<core::specialisation>(&spec.source);
      if (source != nullptr && std::ranges::count(seen, *source) == 0) seen.push_back(*source);
    }
  }
  return seen.size();
}

const std::vector<std::string> batches{"gemm type=f64 m=5 n=5 k=5 batch={}",
                                       "gemm type=f32 m=13 n=7 k=9 trans=tn batch={}",
                                       "contract type=f64 spec=eij,ej->ei i=6 j=6 e={}",
                                       "contract type=f64 spec=eqa,eq,eqb->eab q=8 a=4 b=4 e={}",
                                       "contract type=f32 spec=ai,bj,eij->eab a=5 b=5 i=4 j=4 e={}",
                                       "spectral op=sum type=f64 n=4 elements={}",
                                       "reduce op=sum type=f64 n={}",
                                       "reduce op=argmax type=f32 n={} rows=3",
                                       "axpby type=f64 n={}"};
const std::vector<std::string> permutations{
    "contract type=f64 spec=ij->ji i={} j=48", "contract type=f32 spec=ij->ji i=100 j={}",
    "contract type=f32 spec=ijk->kji i=7 j={} k=30", "contract type=f64 spec=ijk->jki i={} j=5 k=12"};

TEST_CASE("a new count needs no new kernel") {
  const std::string pattern = GENERATE(from_range(batches));
  INFO(pattern);
  const wn::context ctx = described("h100", {.use_tables = false});
  const auto kernel_at = [&](index_t size) { return one_call_plan(ctx, at_size(pattern, size))->report().kernel.name; };
  CHECK(kernel_at(70001) == kernel_at(130999));
  CHECK(kernels_for(ctx, pattern, 70000, 37) <= 1);
}

TEST_CASE("a permutation whose long axis takes 200 values needs at most three kernels") {
  const std::string pattern = GENERATE(from_range(permutations));
  const auto [first, step] = GENERATE(std::pair{1000, 1}, std::pair{4000, 1}, std::pair{20000, 301});
  INFO(pattern << " from " << first);
  CHECK(kernels_for(described("h100"), pattern, first, step) <= 3);
}

TEST_CASE("a one-call's launches do not depend on the calls before it") {
  const std::string pattern = GENERATE(from_range(batches), from_range(permutations));
  const auto explanations = [&](const std::vector<index_t>& sizes) {
    const wn::context ctx = described("h100");
    std::map<index_t, std::string> all;
    for (const index_t size : sizes) all[size] = core::explain(one_call_plan(ctx, at_size(pattern, size))->report());
    return all;
  };
  std::vector<index_t> sizes{17, 31, 1024, 1500, 2047, 90000, 100000, 131071};
  const auto rising = explanations(sizes);
  std::ranges::reverse(sizes);
  CHECK(explanations(sizes) == rising);
}

TEST_CASE("new counts push out no other plan") {
  const wn::context ctx = described("a100");
  const std::string other = "gemm type=f64 m=9 n=9 k=9 batch=1000";
  const core::shared_plan before = one_call_plan(ctx, other);
  for (index_t n = 5000; n < 5000 + 2 * index_t{core::most_kept_plans}; ++n)
    one_call_plan(ctx, at_size("axpby type=f64 n={}", n));
  CHECK(one_call_plan(ctx, other) == before);
  CHECK(ctx.state().resized.size() == core::most_resized_plans);
}

TEST_CASE("a one-call with a workspace of its own needs just what a plan of its sizes asks for") {
  const wn::context ctx = described("h100");
  for (const index_t n : {70001, 100000, 131000, 5000000}) {
    const std::string line = at_size("reduce op=sum type=f64 n={}", n);
    one_call_plan(ctx, line);
    CHECK(one_call_plan(ctx, line, {.has_own_workspace = true})->report().workspace_bytes ==
          wn::plan(ctx, line).workspace_bytes());
  }
}

TEST_CASE("a table's entry for a one-call's own sizes comes before the shared kernel") {
  const wn::context ctx = described("h100");
  const std::string line = "gemm type=f64 m=8 n=8 k=8 batch=349525 trans=tn";
  REQUIRE(wn::plan(ctx, line).report().chosen_by == wn::chooser::table);
  CHECK(one_call_plan(ctx, line)->report().chosen_by == wn::chooser::table);
}

TEST_CASE("a shared kernel is right at every size that it serves", "[gpu][kernels]") {
  const std::string pattern =
      GENERATE(from_range(batches), from_range(permutations), "contract type=f64 spec=ije,jke->ike i=3 j=4 k=5 e={}",
               "contract type=f64 spec=ie,e->i i=9 e={}", "contract type=f64 spec=aeb->b a=3 b=10 e={}");
  const wn::context ctx = gpu();
  for (const index_t size : {16, 19, 31, 64, 66, 127, 512, 515, 770, 1023}) {
    const std::string line = at_size(pattern, size);
    INFO(line);
    check_plans(ctx, {one_call_plan(ctx, line)}, 64);
  }
}

}  // namespace
}  // namespace test
