#include <cmath>
#include <numeric>
#include <random>

#include "host/ops/operations.hpp"
#include "host/ops/reduce/problem.hpp"
#include "host/plan/context_state.hpp"
#include "host/support/text.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::formatted;
using wn::ops::parse_problem;

/// Every reduction in every type that it has, and the reproducible sums.
std::vector<std::string> all_reductions() {
  std::vector<std::string> heads;
  for (const std::string_view op : wn::ops::reduce::op_names) {
    for (const std::string_view type : {"f32", "f64", "i32", "i64"}) {
      if (op == "norm2" && type[0] == 'i') continue;
      heads.push_back(formatted("reduce op={} type={} ", op, type));
      if (type[0] == 'f' && (op == "sum" || op == "norm2" || op.ends_with("dot")))
        heads.push_back(heads.back() + "reproducible=1 ");
    }
  }
  return heads;
}

/// The same for the complex and 16-bit types, with conjugated inputs and FP32 outputs among them.
std::vector<std::string> complex_and_16_bit_reductions() {
  std::vector<std::string> heads;
  for (const std::string_view op : wn::ops::reduce::op_names) {
    const bool sums = op == "sum" || op == "norm2" || op.ends_with("dot");
    for (const std::string_view type :
         {"c64", "c128 conjugate=0", "f16", op.starts_with("arg") ? "bf16" : "bf16 out_type=f32"}) {
      if (type[0] == 'c' && !sums && op != "max_abs") continue;
      heads.push_back(formatted("reduce op={} type={} ", op, type));
      if (sums) heads.push_back(heads.back() + "reproducible=1 ");
    }
  }
  heads.insert(heads.end(), {"reduce op=weighted_dot type=c64 conjugate=2 ", "reduce op=sum type=bf16 "});
  return heads;
}

/// The listed candidates, and every kernel with lanes and splits that the model may not list.
/// A reproducible result and an extremum must have the reference's very bits.
void check_every_schedule(const wn::context& ctx, const std::string& line) {
  const auto task = parse_problem(line);
  std::set<std::string> names = listed(ctx, line);
  for (const wn::core::solver& method : task->op().solvers) {
    for (const wn::core::parameters& values : {wn::core::parameters{2, 0}, {32, 1}, {256, 0}, {1, 3}}) {
      if (method.parameter_names.empty()) continue;
      if (const auto legal = wn::core::assess(*task, ctx.state().runtime->device, method, values))
        names.insert(legal->name());
    }
  }
  const wn::ops::reduce::form& f = dynamic_cast<const wn::ops::reduce::problem&>(*task).canonical();
  const bool takes_roots =
      f.op == wn::reduce_op::norm2 || (f.op == wn::reduce_op::max_abs && wn::core::is_complex(f.type));
  const bool rounds = !f.reproducible && (f.op < wn::reduce_op::norm2 || takes_roots);
  const double bound = std::log2(static_cast<double>(f.length()) + 1) / 2 + 4;
  check_candidates(ctx, task, {names.begin(), names.end()}, rounds ? bound : 0, {.on_integers = takes_roots});
}

/// Any order of axes, with padding, reversals and broadcasts, and any set of them reduced.
std::string random_problem(unsigned seed, const std::vector<std::string>& heads = all_reductions()) {
  std::mt19937 generator(seed);
  const auto below = [&](std::size_t count) { return static_cast<int>(generator() % count); };
  const std::string& head = heads[below(heads.size())];
  const int rank = 1 + below(4);
  std::vector<index_t> extents(rank);
  for (index_t& extent : extents) extent = below(2) == 0 ? 1 + below(160 / (rank * rank)) : 4 + 4 * below(3);
  std::vector<int> axes, order(rank);
  std::vector<index_t> kept;
  for (int axis = 0; axis < rank; ++axis) {
    if (below(2) == 0 || (axis == rank - 1 && axes.empty())) {
      axes.push_back(axis);
    } else {
      kept.push_back(extents[axis]);
    }
  }
  std::iota(order.rbegin(), order.rend(), 0);
  if (below(2) == 0) std::ranges::shuffle(order, generator);

  std::string line = formatted("{}shape={} axes={}{}", head, wn::core::join(extents, "x"), wn::core::join(axes, ","),
                               below(5) == 0 ? " align=4" : "");
  const int inputs = head.find("weighted") != std::string::npos ? 3 : head.find("dot") != std::string::npos ? 2 : 1;
  for (int input = 0; input < inputs; ++input) {
    std::vector<index_t> strides(rank);
    index_t stride = below(8) == 0 ? 2 : 1;
    for (const int axis : order) {
      if (below(12) == 0) continue;
      strides[axis] = below(12) == 0 ? -stride : stride;
      stride = stride * extents[axis] + std::array{0, 0, 0, 1, 4}[below(5)];
    }
    line += formatted(" {}_strides={}", "xyw"[input], wn::core::join(strides, ","));
  }
  std::vector<index_t> out_strides;
  for (std::size_t axis = 0; axis < kept.size(); ++axis)
    out_strides.push_back(2 * wn::column_major(kept).stride(static_cast<int>(axis)));
  return line + (!kept.empty() && below(2) == 0 ? " out_strides=" + wn::core::join(out_strides, ",") : "");
}

const edge_cases_for this_operation({"reduce op=dot type=f32 n=40 rows=", "", "x_strides=0,1", "out_strides=0"});

TEST_CASE("every schedule is right for every reduction", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string sizes =
      GENERATE("n=9001", "n=13 rows=300", "n=2 rows=2100", "n=75 rows=20 along=slow", "n=3000 segments=40");
  for (const std::string& head : all_reductions()) check_every_schedule(ctx, head + sizes);
}

TEST_CASE("every schedule is right for every complex and 16-bit reduction", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  const std::string sizes = GENERATE("n=3001", "n=13 rows=70 align=2", "n=75 rows=20 along=slow", "n=3000 segments=40");
  for (const std::string& head : complex_and_16_bit_reductions()) {
    check_every_schedule(ctx, head + sizes);
    check_precompiled_and_favourites(head + sizes);
  }
}

TEST_CASE("every complex and 16-bit reduction is right on random shapes, layouts and axes", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  for (unsigned seed = 0; seed < 120; ++seed)
    check_every_schedule(ctx, random_problem(seed, complex_and_16_bit_reductions()));
}

TEST_CASE("every reduction schedule is right at the edges of its range", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string head = GENERATE("reduce op=sum type=f32 ", "reduce op=dot type=f64 ", "reduce op=argmax type=f32 ");
  for (const char* sizes : {"n=1", "n=3 align=4", "n=70001 align=4", "n=1 rows=600", "n=2 rows=2051", "n=5001 rows=3",
                            "n=5001 rows=3 along=slow", "n=3 rows=1028 along=slow", "n=64 rows=9 x_strides=65,1",
                            "n=50000 segments=3 offsets=i32", "n=700 segments=2000", "n=0 segments=5",
                            "n=90000 segments=1", "n=5000 segments=70 x_strides=-2 out_strides=3 offsets_strides=2"}) {
    check_every_schedule(ctx, head + sizes);
  }
}

TEST_CASE("every reduction schedule is right on random shapes, layouts and axes", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  for (unsigned seed = 0; seed < 120; ++seed) check_every_schedule(ctx, random_problem(seed));
}

TEST_CASE("every reduction of nothing gives its identity", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  for (const std::string& head : all_reductions()) {
    if (head.find("arg") == std::string::npos) check_every_schedule(ctx, head + "n=0 rows=3");
  }
}

TEST_CASE("every row is reduced round the limit of a grid's y axis", "[gpu]") {
  check_precompiled_and_favourites(formatted("reduce op=sum type=f32 n=300 rows={}{}", GENERATE(65535, 65536, 65537),
                                             GENERATE(" along=fast", " along=slow")));
}

TEST_CASE("any reduction survives the trip through its line, and every GPU can launch it") {
  const wn::context ctx = described(GENERATE("t4", "h100"));
  for (unsigned seed = 0; seed < 500; ++seed) {
    const std::string line = random_problem(seed, seed < 400 ? all_reductions() : complex_and_16_bit_reductions());
    INFO(line);
    const auto task = parse_problem(line);
    const auto again = parse_problem(task->key().line);
    REQUIRE(again->key().line == task->key().line);
    REQUIRE(again->work().bytes == task->work().bytes);
    REQUIRE(listed(ctx, task->key().line).contains("plain"));
  }
  for (const std::string line :
       {"reduce op=dot type=f64 n=100000000", "reduce op=sum type=f64 n=40 rows=1677721 along=fast",
        "reduce op=min type=i32 n=4 rows=9 along=slow",
        "reduce op=norm2 type=f32 n=9 segments=2 offsets=i32 reproducible=1"}) {
    CHECK(parse_problem(line)->key().line == line);
  }
}

TEST_CASE("each described GPU gets a reduction that fills it, for rows of any length") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100", "h100-16sm"), {.use_tables = false});
  for (const char* sizes :
       {"n=1e8", "n=1e12", "n=4 rows=1e7", "n=1e7 rows=4", "n=4 rows=1e7 along=slow", "n=1e7 rows=4 along=slow",
        "n=1e8 segments=2", "n=1e8 segments=1e7", "shape=1000x100x1000 axes=0,2"}) {
    check_launch(ctx, formatted("reduce op=sum type=f64 {}", sizes), true);
  }
  check_launch(ctx, "reduce op=sum type=f64 n=3", false);
}

TEST_CASE("a reduction's workspace grows with the grid, never with the length") {
  const wn::context ctx = described("h100");
  const std::string sizes = GENERATE("", " rows=64 along=slow", " segments=1000");
  const auto bytes = [&](const char* n) {
    return wn::plan(ctx, formatted("reduce op=dot type=f64 n={}{}", n, sizes),
                    {.pin = sizes.find("seg") == std::string::npos ? "strided:lanes=8,blocks_per_sm=8"
                                                                   : "segments:blocks_per_sm=8"})
        .workspace_bytes();
  };
  CHECK(bytes("1e13") <= 1.01 * bytes("1e9"));
  CHECK(wn::plan(ctx, formatted("reduce op=dot type=f64 n=1e13{}", sizes)).workspace_bytes() < 8 << 20);
}

}  // namespace
}  // namespace test
