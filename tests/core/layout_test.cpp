#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::layout;

TEST_CASE("packed layouts have the strides of their convention") {
  CHECK(wn::row_major(2, 3, 4) == layout{{2, 3, 4}, {12, 4, 1}});
  CHECK(wn::column_major(2, 3, 4) == layout{{2, 3, 4}, {1, 2, 6}});
  CHECK(wn::row_major(std::vector<index_t>{2, 3}) == layout{{2, 3}, {3, 1}});
  CHECK(wn::row_major(2, 3) != wn::column_major(2, 3));
  CHECK(wn::row_major(2, 3, 4).size() == 24);
  CHECK(layout().size() == 1);
  CHECK(layout{{1, 3}, {99, 1}} == wn::row_major(1, 3));
}

TEST_CASE("views are transposed, permuted and sliced without moving data") {
  std::vector<float> memory(24);
  const wn::view all{memory.data(), wn::row_major(2, 3, 4)};
  CHECK(all.transposed().layout() == layout{{2, 4, 3}, {12, 1, 4}});
  CHECK(all.permuted({2, 0, 1}).layout() == layout{{4, 2, 3}, {1, 12, 4}});
  CHECK(all.sliced(2, 1, 4, 2).layout() == layout{{2, 3, 2}, {12, 4, 2}});
  CHECK(all.sliced(2, 1, 4, 2).data() == &memory[1]);
  CHECK(all.sliced(1, 2, -1, -1).layout() == layout{{2, 3, 4}, {12, -4, 1}});
  CHECK(all.sliced(1, 2, -1, -1).data() == &memory[8]);
  CHECK(all.sliced(0, 2, 2).layout().size() == 0);
}

TEST_CASE("a bad layout is refused with its cause") {
  const layout shape = wn::row_major(2, 3);
  CHECK_THAT(message_of([] { return layout{{2, 3}, {1}}; }), ContainsSubstring("2 extents came with 1 strides"));
  CHECK_THAT(message_of([] { return wn::row_major(2, -3); }), ContainsSubstring("axis 1 has extent -3"));
  CHECK_THAT(message_of([&] { return shape.extent(2); }), ContainsSubstring("no axis 2"));
  CHECK_THAT(message_of([&] { return shape.permuted({0, 0}); }), ContainsSubstring("each of 2 axes once"));
  CHECK_THAT(message_of([&] { return shape.sliced(1, 1, 4); }), ContainsSubstring("does not lie in axis 1"));
  CHECK_THAT(message_of([&] { return shape.sliced(1, 0, 2, 0); }), ContainsSubstring("steps of 0"));
  CHECK_THAT(message_of([] { return wn::row_major(3).transposed(); }), ContainsSubstring("needs two axes"));
}

TEST_CASE("a layout past the limits is refused") {
  constexpr auto limit = wn::errc::limit_exceeded;
  constexpr index_t large = index_t{1} << 40;
  CHECK_THAT(message_of([] { return wn::row_major(std::vector<index_t>(33, 1)); }, limit),
             ContainsSubstring("limit is 32"));
  CHECK_THAT(message_of([] { return wn::row_major(large, large); }, limit), ContainsSubstring("63 bits"));
  CHECK_THAT(message_of([] { return layout({large}, {-large}); }, limit), ContainsSubstring("63 bits"));
}

TEST_CASE("a buffer keeps values, and refuses what does not fit") {
  const auto ctx = GENERATE(runnable_contexts());
  auto memory = upload(ctx, {1, 2, 3});
  CHECK(memory.download() == std::vector<double>{1, 2, 3});
  CHECK(upload(ctx, {}).download().empty());
  CHECK_THAT(message_of([&] { return memory.view(2, 2); }), ContainsSubstring("the buffer has 3"));
  CHECK_THAT(message_of([&] { memory.upload({1}); }), ContainsSubstring("1 values came for 3 elements"));
  CHECK_THAT(message_of([&] { return wn::buffer<double>(ctx, std::size_t{1} << 55U); }, wn::errc::out_of_memory),
             ContainsSubstring("bytes"));
}

}  // namespace
}  // namespace test
