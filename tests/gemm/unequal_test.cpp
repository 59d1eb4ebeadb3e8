/// Batches of unequal sizes.
#include <map>
#include <random>

#include "host/ops/gemm/unequal/problem.hpp"
#include "host/ops/operations.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/oracle.hpp"

namespace test {
namespace {

using products = std::vector<wn::gemm_product>;
using wn::core::formatted;

wn::gemm_product into(index_t c_offset, index_t m, index_t n, index_t ldc) {
  return {m, n, 1, 0, m, 0, 1, c_offset, ldc};
}

std::string refusal_of(const products& list, wn::errc code = wn::errc::invalid_argument) {
  return message_of([&] { wn::unequal_batch(wn::context::reference(), list); }, code);
}

TEST_CASE("products of unequal sizes give known answers, and those that name one C are summed") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::unequal_batch batch(ctx,
                                products{{2, 1, 2, 0, 2, 0, 2, 4, 2},  // A 2x2 matrix times a vector.
                                         {1, 2, 1, 4, 1, 1, 2, 0, 2},  // A number times a row, into every other place.
                                         {0, 9, 9, 99, 0, 99, 9, 99, 0},  // Nothing.
                                         {1, 1, 0, 0, 1, 0, 0, 6, 1},     // No terms, so only beta applies.
                                         {2, 1, 1, 3, 2, 3, 1, 4, 7}});   // The C of the first.
  const auto a = upload(ctx, {1, 2, 3, 4, 5}), b = upload(ctx, {10, 20, 30, 40});
  auto c = upload(ctx, {1, 2, 3, 4, 5, 6, 7, 8});
  wn::gemm(ctx, batch, a.view(5), b.view(4), c.view(8), {.alpha = 2, .beta = -1});
  CHECK(c.download() == std::vector<double>{199, 2, 397, 4, 455, 594, -7, 8});

  c.upload(std::vector(8, nan));
  const wn::unequal_gemm_plan<double> plan(ctx, batch, {wn::row_major(5), wn::row_major(2, 2), wn::row_major(7)});
  plan(a.view(5), b.view(2, 2), c.view(7));
  const std::vector<double> found = c.download();
  CHECK(std::vector{found[0], found[2], found[4], found[5], found[6]} == std::vector<double>{100, 200, 230, 300, 0});
  CHECK((std::isnan(found[1]) && std::isnan(found[3]) && std::isnan(found[7])));
}

TEST_CASE("an unequal batch transposes and conjugates, and serves any element type") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::unequal_batch batch(ctx, products{{1, 1, 2, 0, 2, 0, 2, 0, 1}}, 'C', 'N');
  const wn::buffer<complex> x(ctx, complexes{{1, 2}, {3, 4}}), y(ctx, complexes{{5, 6}, {7, 8}});
  wn::buffer<complex> z(ctx, 1);
  wn::gemm(ctx, batch, x.view(2), y.view(2), z.view(1));
  CHECK(z.download() == complexes{{70, -8}});
  wn::gemm(ctx, batch, x.view(2).conjugated(), y.view(2), z.view(1));
  CHECK(z.download() == complexes{{-18, 68}});
  const auto halves = upload_as<float16>(ctx, {3, 4});
  auto square = upload_as<float16>(ctx, {nan});
  wn::gemm(ctx, batch, halves.view(2), halves.view(2), square.view(1));
  CHECK(doubles_of(square) == std::vector{25.0});
}

TEST_CASE("batches that share a plan each keep their own places") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto a = upload(ctx, {2, 3, 5});
  auto c = upload(ctx, {nan, nan});
  for (const index_t place : {0, 1}) {
    const wn::unequal_batch batch(ctx, products{{1, 1, 1, place, 1, 0, 1, 0, 1}, {1, 1, 1, 2, 1, 2, 1, 1, 1}});
    wn::gemm(ctx, batch, a.view(3), a.view(3), c.view(2));
    CHECK(c.download() == std::vector<double>{place == 0 ? 4.0 : 6.0, 25});
  }
}

TEST_CASE("an empty batch does nothing") {
  const auto ctx = GENERATE(runnable_contexts());
  auto c = upload(ctx, {7});
  const wn::view<const double> nothing(nullptr, wn::row_major(0));
  wn::gemm(ctx, wn::unequal_batch(ctx, products{}), nothing, nothing, c.view(1));
  CHECK(c.download() == std::vector{7.0});
}

TEST_CASE("a bad product is refused with its index") {
  const wn::gemm_product good = into(0, 2, 2, 2);
  CHECK(refusal_of({good, {2, -1, 2, 0, 2, 0, 2, 9, 2}}) ==
        "gemm: product 1 has m = 2, n = -1 and k = 2, but no size may be negative");
  CHECK(refusal_of({good, good, {2, 2, 3, 0, 2, 0, 2, 9, 2}}) ==
        "gemm: product 2 has ldb = 2, but that matrix is stored with 3 rows");
  CHECK(refusal_of({into(-1, 2, 2, 2)}) == "gemm: product 0 has c_offset = -1, which is outside c");
  CHECK_THAT(refusal_of({into(std::numeric_limits<index_t>::max(), 2, 2, 2)}), ContainsSubstring("outside c"));
  CHECK_THAT(refusal_of({into(9, 1, 1, 1), good, into(3, 2, 1, 2)}), ContainsSubstring("products 1 and 2 overlap"));
  CHECK_THAT(refusal_of({good, into(0, 4, 1, 4)}), ContainsSubstring("products 0 and 1 overlap"));
  CHECK_THAT(refusal_of({good, into(9, 1, 1, index_t{1} << 31)}, wn::errc::limit_exceeded),
             ContainsSubstring("product 1 "));
  CHECK_THAT(refusal_of({into(0, 1 << 30, 1 << 30, 1 << 30)}, wn::errc::limit_exceeded),
             ContainsSubstring("the limit"));

  const auto ctx = GENERATE(runnable_contexts());
  const wn::unequal_batch batch(ctx, products{good, into(4, 2, 2, 3)});
  const auto a = upload(ctx, {1, 2, 3, 4});
  auto c = upload(ctx, std::vector(9, 7.0));
  CHECK(message_of([&] { wn::gemm(ctx, batch, a.view(2), a.view(2), c.view(8)); }) ==
        "gemm: product 1 reaches element 8 of c, which has 8");
  CHECK_THAT(message_of([&] { wn::gemm(ctx, batch, a.view(4).sliced(0, 0, 4, 2), a.view(2), c.view(9)); }),
             ContainsSubstring("needs packed arrays"));
  CHECK_THAT(message_of([&] { wn::gemm(ctx, batch, c.view(2), a.view(2), c.view(9)); }),
             ContainsSubstring("shares memory with a"));
  CHECK(c.download() == std::vector(9, 7.0));
}

TEST_CASE("outputs are refused just if they share an element without being the same") {
  std::mt19937 generator(5);
  const auto below = [&](index_t count) { return static_cast<index_t>(generator() % count); };
  int accepted = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const index_t common_ld = 3 + below(trial % 3 == 0 ? 200 : 12);
    products list;
    std::map<index_t, std::array<index_t, 4>> owners;
    bool overlaps = false;
    for (index_t count = 2 + below(4); count > 0; --count) {
      const index_t m = 1 + below(3), n = 1 + below(3), ld = trial % 2 == 0 ? common_ld : m + below(9);
      list.push_back(!list.empty() && below(6) == 0 ? list.front() : into(below(4 * common_ld), m, n, ld));
      const wn::gemm_product& p = list.back();
      const std::array place{p.c_offset, p.m, p.n, p.n > 1 ? p.ldc : 0};
      for (index_t i = 0; i < p.m * p.n; ++i)
        overlaps = owners.try_emplace(p.c_offset + i % p.m + i / p.m * p.ldc, place).first->second != place || overlaps;
    }
    INFO(trial);
    REQUIRE((refusal_of(list) != "no error") == overlaps);
    accepted += overlaps ? 0 : 1;
  }
  CHECK((accepted > 1000 && accepted < 3500));
}

/// Blocks of one matrix, in a random order, with sizes on both sides of a piece's.
TEST_CASE("a block-sparse product in any order agrees with the dense one") {
  const auto ctx = GENERATE(runnable_contexts());
  const std::vector<index_t> starts{0, 5, 18, 19, 59, 82};
  const index_t side = starts.back();
  std::mt19937 generator(3);
  std::vector<double> values(side * side);
  for (double& value : values) value = static_cast<double>(generator() % 9) - 4;
  products list;
  for (std::size_t block = 0; block < 125; ++block) {
    const auto [i, j, l] = std::array{block % 5, block / 5 % 5, block / 25};
    list.push_back({starts[i + 1] - starts[i], starts[j + 1] - starts[j], starts[l + 1] - starts[l],
                    starts[i] + side * starts[l], side, starts[j] + side * starts[l], side,
                    starts[i] + side * starts[j], side});
  }
  std::ranges::shuffle(list, generator);
  std::vector<double> expected(side * side);
  for (index_t at = 0; at < side * side * side; ++at)
    expected[at % (side * side)] += values[at % side + at / (side * side) * side] * values[at / side];

  const auto a = upload(ctx, values);
  const wn::unequal_batch batch(ctx, list, 'N', 'T');
  const wn::layout matrix = wn::column_major(side, side);
  for (const char* pin : {"plain", "warp", "warp:rows=16,columns=8,chunk=5,warps=3,run=2"}) {
    auto c = upload(ctx, std::vector(side * side, nan));
    wn::unequal_gemm_plan<double>(ctx, batch, {matrix, matrix, matrix}, {pin})(a.view(matrix), a.view(matrix),
                                                                               c.view(matrix));
    CHECK(c.download() == expected);
  }
}

TEST_CASE("a line's batch is the same for planning and for running, and survives the trip") {
  for (const std::string line :
       {"gemm type=f64 sizes=5,13,23 batch=12001 trans=nn", "gemm type=f32 sizes=0..70 batch=90 trans=tn",
        "gemm type=c64 sizes=4..32 batch=1000 terms=37 trans=cr"}) {
    const auto task = wn::ops::parse_problem(line);
    CHECK(task->key().line == line);
    const auto& planned = dynamic_cast<const wn::ops::gemm::unequal_problem&>(*task).canonical().summary;
    const auto sample = task->sample_constants(wn::context::reference()).front().data;
    const auto& data = dynamic_cast<const wn::ops::gemm::batch_data&>(*sample);
    CHECK(data.summary.pieces == planned.pieces);
    CHECK(data.summary.multiply_adds == planned.multiply_adds);
    for (std::size_t i = 0; i < 3; ++i) CHECK(data.reaches[i].end == task->operands()[i].shape.size());
  }
  CHECK(wn::ops::parse_problem("GEMM Type=F64 Sizes=23, 5, 13 batch=1e3")->key().line ==
        "gemm type=f64 sizes=5,13,23 batch=1000 trans=nn");
  for (const char* sizes : {"32..4", "4..", "-1,5", "4x5", "1e9"})
    CHECK_THAT(message_of([&] { wn::ops::parse_problem(formatted("gemm type=f64 sizes={}", sizes)); }),
               ContainsSubstring("such as 4..32"));
}

TEST_CASE("a batch of many sizes is one launch that fills each described GPU") {
  const wn::context ctx = described(GENERATE("t4", "h100"), {.use_tables = false});
  const std::string line = "gemm type=f64 sizes=4..32 batch=69000";
  check_launch(ctx, line, true);
  CHECK(wn::plan(ctx, line).report().launches.size() == 1);
  CHECK(wn::plan(ctx, line).workspace_bytes() == 0);
}

TEST_CASE("every candidate is right on batches of unequal sizes", "[gpu][kernels][types]") {
  const wn::context ctx = gpu();
  const std::string line =
      GENERATE("gemm type=f64 sizes=5,13,23 batch=41", "gemm type=f32 sizes=0..70 batch=19 terms=3 trans=tt",
               "gemm type=f32 sizes=1,2 batch=301 trans=tn", "gemm type=c64 sizes=4..32 batch=17 terms=8 trans=cn",
               "gemm type=c128 sizes=3,33 batch=9 trans=rc", "gemm type=f16 sizes=1..40 batch=15 terms=2",
               "gemm type=bf16 sizes=7,24 batch=15 trans=nt");
  const auto task = wn::ops::parse_problem(line);
  std::set<std::string> names = listed(ctx, line);
  names.insert({"warp:rows=8,columns=16,chunk=64,warps=3,run=5", "warp:rows=24,columns=8,chunk=3,warps=1,run=1"});
  check_candidates(ctx, task, {names.begin(), names.end()},
                   dynamic_cast<const wn::ops::gemm::unequal_problem&>(*task).error_factor());
  check_precompiled_and_favourites(line);
}

}  // namespace
}  // namespace test
