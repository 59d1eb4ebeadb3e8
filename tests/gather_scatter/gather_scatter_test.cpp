#include <map>
#include <random>

#include "host/ops/gather_scatter/box.hpp"
#include "host/ops/operations.hpp"
#include "tests/support/family.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "warpnest/warpnest.h"

namespace test {
namespace {

using values = std::vector<double>;
using integers = std::vector<std::int64_t>;
using wn::gather_op;

const edge_cases_for this_operation({"gather_scatter type=f64 n=3 box=2x2x2 pack=", " ", "u_strides=0",
                                     "message_strides=0"});

TEST_CASE("gather-scatter of ones gives the multiplicities of a box") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::ops::gather_scatter::box_mesh box{3, {2, 2, 2}};
  auto u = upload(ctx, values(216, 1));
  wn::gather_scatter(ctx, box.numbering(ctx), u.view(8, 3, 3, 3));
  const values result = u.download();
  for (int point = 0; point < 216; ++point) {
    int expected = 1;
    for (int element = point / 27, within = point % 27, axis = 0; axis < 3; ++axis, element /= 2, within /= 3)
      expected *= within % 3 == (element % 2 == 0 ? 2 : 0) ? 2 : 1;
    CHECK(result[point] == expected);
  }
}

TEST_CASE("gather-scatter skips the number 0, masks every copy of a point, and passes a NaN on") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
  const wn::global_numbering mesh(ctx, {huge, 0, 7, huge, 0, 7, 3, 0}, {.masked = {5, 7}});
  const auto after = [&](gather_op combine, const values& before) {
    auto u = upload(ctx, before);
    wn::gather_scatter(ctx, mesh, u.view(8), {.combine = combine});
    return u.download();
  };
  const values before{1, 2, nan, 4, 5, 6, 7, 8};
  CHECK(after(gather_op::sum, before) == values{5, 2, 0, 5, 5, 0, 7, 0});
  CHECK(after(gather_op::min, before) == values{1, 2, 0, 1, 5, 0, 7, 0});
  CHECK(after(gather_op::max, before) == values{4, 2, 0, 4, 5, 0, 7, 0});
  for (const gather_op combine : {gather_op::min, gather_op::max}) {
    CHECK(std::isnan(after(combine, {nan, 0, 0, 1, 0, 0, 0, 0})[3]));
    CHECK(std::isnan(after(combine, {1, 0, 0, nan, 0, 0, 0, 0})[0]));
  }
}

TEST_CASE("every kernel of gather-scatter adds the copies of an irregular mesh in their order", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const std::string pin = GENERATE("slices", "plain");
  constexpr index_t points = 12000;
  std::mt19937 random(1);
  integers numbers(points);
  values before(2 * points), expected(2 * points);
  // The groups have from 1 to over 100 copies, and their numbers differ only in high bits.
  for (std::int64_t& number : numbers)
    number = static_cast<std::int64_t>(random() % (random() % 8 > 0 ? 3500 : 12)) << 40;
  for (double& value : before) value = std::uniform_real_distribution<double>(-1, 1)(random);
  std::map<std::pair<index_t, std::int64_t>, double> sums;
  for (index_t i = 0; i < 2 * points; ++i) sums[{i / points, numbers[i % points]}] += before[i];
  for (index_t i = 0; i < 2 * points; ++i)
    expected[i] = numbers[i % points] == 0 ? before[i] : sums[{i / points, numbers[i % points]}];

  auto u = upload(ctx, before);
  const wn::layout field = wn::row_major(points);
  const wn::gather_scatter_plan<double> plan(ctx, {ctx, numbers}, {.u = field, .fields = 2}, {.pin = pin});
  plan({{u.data(), field}, {u.data() + points, field}});
  CHECK(u.download() == expected);
}

TEST_CASE("gather-scatter counts the points of any view in row-major order") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::global_numbering mesh(ctx, {1, 1, 2, 3, 2, 4});
  auto u = upload(ctx, {1, 2, 4, 8, 16, 32});
  wn::gather_scatter(ctx, mesh, u.view(2, 3).transposed());
  CHECK(u.download() == values{9, 6, 6, 9, 16, 32});
  wn::buffer<int> pairs(ctx, std::vector{1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60});
  wn::gather_scatter(ctx, mesh, {pairs.view(6, 2).sliced(1, 0, 1), pairs.view(6, 2).sliced(1, 1, 2)});
  CHECK(pairs.download() == std::vector{3, 30, 3, 30, 8, 80, 4, 40, 8, 80, 6, 60});
}

TEST_CASE("a point that three ranks share gets the same bits on each") {
  const auto ctx = GENERATE(runnable_contexts());
  // All ranks have 9, whose sum depends on its order. Ranks 0 and 2 have 5, and ranks 0 and 1 mask 6.
  const std::vector<wn::global_numbering> meshes{{ctx, {9, 5, 9, 6}, {{3}, {9, 6, 5, 9}, {1, 1, 2, 2}, 0}},
                                                 {ctx, {6, 9, 1, 1}, {{0}, {9, 9, 6}, {2, 0, 0}, 1}},
                                                 {ctx, {5, 9, 5, 2}, {{}, {5, 9, 9}, {0, 0, 1}, 2}}};
  std::vector<wn::buffer<double>> u;
  std::vector<values> sent;
  for (const values& mine : {values{0.5, 10, 0.5, 7}, values{7, 0x1p60, 1, 2}, values{20, -0x1p60, 30, 4}}) {
    const wn::global_numbering& mesh = meshes[u.size()];
    wn::buffer<double> message(ctx, u.empty() ? 4 : 3);
    wn::pack_shared(ctx, mesh, u.emplace_back(ctx, mine).view(4), message.view(message.size()));
    wn::gather_scatter(ctx, mesh, u.back().view(4));
    sent.push_back(message.download());
  }
  CHECK(sent == std::vector<values>{{1, 0, 10, 1}, {0x1p60, 0x1p60, 0}, {50, -0x1p60, -0x1p60}});
  const std::vector<values> received{{sent[1][1], sent[1][2], sent[2][0], sent[2][1]},
                                     {sent[2][2], sent[0][0], sent[0][1]},
                                     {sent[0][2], sent[0][3], sent[1][0]}};
  for (std::size_t rank = 0; rank < 3; ++rank) {
    const auto message = upload(ctx, received[rank]);
    wn::unpack_shared(ctx, meshes[rank], message.view(message.size()), u[rank].view(4));
  }
  CHECK(u[0].download() == values{0, 60, 0, 0});
  CHECK(u[1].download() == values{0, 0, 3, 3});
  CHECK(u[2].download() == values{60, 0, 60, 4});
}

TEST_CASE("a message holds the fields of a slot side by side") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::global_numbering mesh(ctx, {4, 8, 4}, {.shared_numbers = {8, 4}, .shared_ranks = {3, 3}});
  auto u = upload(ctx, {1, 2, 3}), v = upload(ctx, {6, 5, 4}), message = upload(ctx, values(4));
  const wn::gather_scatter_problem problem{wn::row_major(3), 2, gather_op::max, wn::row_major(2, 2)};
  wn::pack_shared_plan<double>(ctx, mesh, problem)({u.view(3), v.view(3)}, message.view(2, 2));
  CHECK(message.download() == values{2, 5, 3, 6});
  message.upload(values{9, 0, 0, 7});
  wn::gather_scatter(ctx, mesh, {u.view(3), v.view(3)}, {.combine = gather_op::max});
  wn::unpack_shared_plan<double>(ctx, mesh, problem)(message.view(2, 2), {u.view(3), v.view(3)});
  CHECK(u.download() == values{3, 9, 3});
  CHECK(v.download() == values{7, 5, 7});
}

TEST_CASE("two numberings of the same sizes each keep their own groups") {
  const auto ctx = GENERATE(runnable_contexts());
  auto u = upload(ctx, {1, 2, 4});
  wn::gather_scatter(ctx, {ctx, {1, 1, 2}}, u.view(3));
  wn::gather_scatter(ctx, {ctx, {1, 2, 2}}, u.view(3));
  CHECK(u.download() == values{3, 7, 7});
}

TEST_CASE("a bad numbering is refused") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto fault = [&](const integers& numbers, const wn::numbering_options& options) {
    return message_of([&] { const wn::global_numbering mesh(ctx, numbers, options); });
  };
  CHECK_THAT(fault({1, -2}, {}), ContainsSubstring("numbers[1] is -2"));
  CHECK_THAT(fault({1, 2}, {{0, 2}}), ContainsSubstring("masked[1] is 2"));
  CHECK_THAT(fault({1, 2}, {{-1}}), ContainsSubstring("masked[0] is -1"));
  CHECK_THAT(fault({1, 0}, {{}, {0}, {1}}), ContainsSubstring("shared_numbers[0] is 0, which is not"));
  CHECK_THAT(fault({1, 2}, {{}, {1, 3}, {1, 1}}), ContainsSubstring("shared_numbers[1] is 3, which is not"));
  CHECK_THAT(fault({1, 2}, {{}, {2, 2}, {1, 1}}), ContainsSubstring("has 2 twice for the rank 1"));
  CHECK_THAT(fault({1, 2}, {{}, {2}, {0}}), ContainsSubstring("shared_ranks[0] is 0"));
  CHECK_THAT(fault({1, 2}, {{}, {2}, {}}), ContainsSubstring("shared_ranks has length 0"));
  CHECK_THAT(message_of([&] { const wn::global_numbering mesh(ctx, nullptr, 3); }), ContainsSubstring("null pointer"));
  CHECK_THAT(message_of([&] { const wn::global_numbering mesh(ctx, nullptr, 1LL << 31); }, wn::errc::limit_exceeded),
             ContainsSubstring("the limit is"));
}

TEST_CASE("a bad gather-scatter gets a clear error, and changes nothing") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::global_numbering mesh(ctx, {1, 1}, {.shared_numbers = {1}, .shared_ranks = {1}});
  auto u = upload(ctx, {1, 2, 3}), v = upload(ctx, {4, 5});
  CHECK(message_of([&] { wn::gather_scatter(ctx, mesh, u.view(3)); }) ==
        "gather_scatter: u[0] has 3 elements, but the numbering has 2 points");
  CHECK_THAT(message_of([&] { wn::gather_scatter(ctx, mesh, {v.view(2), v.view(2)}); }),
             ContainsSubstring("u[0] shares memory with u[1]"));
  CHECK_THAT(message_of([&] { wn::gather_scatter(ctx, mesh, {v.view(2), u.view(3).sliced(0, 0, 3, 2)}); }),
             ContainsSubstring("must have the layout of u[0]"));
  CHECK_THAT(message_of([&] { wn::pack_shared(ctx, mesh, v.view(2), u.view(3)); }),
             ContainsSubstring("pack_shared: message is 3, but must be 1x1"));
  CHECK(u.download() == values{1, 2, 3});
  CHECK(v.download() == values{4, 5});
  CHECK_NOTHROW(wn::gather_scatter(ctx, {ctx, integers{}}, u.view(0)));
}

TEST_CASE("C packs, gathers and unpacks") {
  wn_context* ctx = nullptr;
  wn_global_numbering* mesh = nullptr;
  const std::int64_t numbers[] = {1, 2, 2, 3}, masked = 3, shared = 2, other = 1, four = 4, one = 1;
  const wn_numbering_options options{&masked, 1, &shared, &other, 1, 0};
  REQUIRE(wn_create_reference_context(&ctx) == WN_SUCCESS);
  REQUIRE(wn_create_global_numbering(ctx, numbers, 4, &options, &mesh) == WN_SUCCESS);
  values u{1, 2, 3, 4};
  double slot = 0;
  const wn_view field = wn_row_major(u.data(), WN_F64, 1, &four), message = wn_row_major(&slot, WN_F64, 1, &one);
  CHECK(wn_pack_shared(ctx, mesh, WN_MAX, &field, 1, message, nullptr) == WN_SUCCESS);
  CHECK(slot == 3);
  CHECK(wn_gather_scatter(ctx, mesh, WN_SUM, &field, 1, nullptr) == WN_SUCCESS);
  CHECK(wn_unpack_shared(ctx, mesh, WN_SUM, message, &field, 1, nullptr) == WN_SUCCESS);
  CHECK(wn_gather_scatter(ctx, mesh, WN_DOT, &field, 1, nullptr) == WN_INVALID_ARGUMENT);
  CHECK(wn_gather_scatter(ctx, nullptr, WN_SUM, &field, 1, nullptr) == WN_INVALID_ARGUMENT);
  CHECK(u == values{1, 8, 8, 0});
  wn_destroy_global_numbering(mesh);
  wn_destroy_context(ctx);
}

const std::vector<std::string> lines{"type=f64 n=2 box=1x1x1",
                                     "type=f64 n=4 box=5x4x6 mask=1",
                                     "type=f32 n=3 box=3x2x5 components=3",
                                     "type=f32 n=2 box=7x1x9 combine=min u_strides=-2",
                                     "type=i32 n=3 box=2x3x2 components=8 combine=max",
                                     "type=i64 n=5 box=2x2x2",
                                     "type=f64 n=3 box=2x2x2 pack=300 components=2 mask=1",
                                     "type=f32 n=3 box=2x2x2 unpack=300 components=2 mask=1",
                                     "type=i64 n=3 box=2x2x2 unpack=40 combine=min message_strides=3"};

TEST_CASE("every candidate of gather-scatter has the bits of the reference", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const std::string line = "gather_scatter " + GENERATE(from_range(lines));
  const std::set<std::string> names = listed(ctx, line);
  check_candidates(ctx, wn::ops::parse_problem(line), {names.begin(), names.end()}, 0);
  check_precompiled_and_favourites(line);
}

TEST_CASE("a gather-scatter survives the trip through its line, and fills any GPU") {
  for (const std::string& line : lines)
    CHECK(wn::ops::parse_problem("gather_scatter " + line)->key().line == "gather_scatter " + line);
  const wn::context ctx = described(GENERATE("t4", "h100"));
  check_launch(ctx, "gather_scatter type=f64 n=8 box=32x32x32", true);
  for (const char* line : {"type=f64 n=8 box=20x20x20 mask=1", "type=f32 n=8 box=32x32x32 components=3"})
    CHECK(wn::candidates(ctx, std::string("gather_scatter ") + line).front().name == "slices");
}

TEST_CASE("a caller's box has the line of that box, and the entries that the line estimates") {
  namespace gs = wn::ops::gather_scatter;
  const wn::context ctx = wn::context::reference();
  const gs::box_mesh box{GENERATE(4, 8), {10, 10, 10}};
  const wn::global_numbering mesh = box.numbering(ctx);
  const gs::mesh_summary found = static_cast<const gs::numbering_data&>(*mesh.erased().data).summary;
  CHECK(found.groups == box.summary().groups);
  CHECK(found.copies == box.summary().copies);
  CHECK(found.entries <= box.summary().entries);
  CHECK(wn::gather_scatter_plan<float>(ctx, mesh, {wn::row_major(found.points)}).report().problem ==
        "gather_scatter type=f32 n=" + std::to_string(box.n) + " box=10x10x10");
}

}  // namespace
}  // namespace test
