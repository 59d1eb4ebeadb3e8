#include "tests/support/support.hpp"

namespace test {
namespace {

TEST_CASE("constant data that the host cannot hold is an error of the library's") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP("a sanitizer ends the program where operator new would throw");
#endif
  const wn::context host = wn::context::reference();
  const float one = 1;
  constexpr index_t side = index_t{1} << 27;
  const wn::view square{&one, wn::layout{{side, side}, {0, 0}}},
      filters{&one, wn::layout{{side, side, 3, 3}, {0, 0, 0, 0}}};
  const auto lacks_memory = [](const auto& make) {
    CHECK_THAT(message_of(make, wn::errc::out_of_memory), ContainsSubstring("host"));
  };
  lacks_memory([&] { return wn::field_tables<float>(host, {square}); });
  lacks_memory([&] { return wn::demag_tables<float>(host, {side, side, 1}); });
  lacks_memory([&] { return wn::conv_filter<float>(host, filters); });
  lacks_memory([&] { return wn::line_operator<float>(host, {{square}}); });
}

}  // namespace
}  // namespace test
