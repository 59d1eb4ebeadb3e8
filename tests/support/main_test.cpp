#include "tests/support/process.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

TEST_CASE("four failures", "[.]") {
  for (int i = 0; i < 4; ++i) FAIL_CHECK("on purpose");
}

TEST_CASE("nothing but a skip", "[.]") { SKIP("on purpose"); }

TEST_CASE("a test that fails never has the status of one that is skipped") {
  CHECK(run_program("warpnest-tests", {"four failures"}).status == 1);
  CHECK(run_program("warpnest-tests", {"nothing but a skip"}).status == 4);
}

}  // namespace
}  // namespace test
