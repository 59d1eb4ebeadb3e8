#include <catch2/catch_session.hpp>

#include "tests/support/process.hpp"

int main(int argc, char** argv) {
  // The tests must neither depend on the user's tables and settings nor fill the user's cache.
  const test::temporary_folder no_tables;
  const test::scoped_variable config("WARPNEST_CONFIG_DIR", no_tables.path().string());
  const test::scoped_variable cache("WARPNEST_CACHE_DIR", (test::program_folder() / ".." / "test-cache").string());
  const test::scoped_variable jit("WARPNEST_JIT", std::nullopt);
  const test::scoped_variable log("WARPNEST_LOG", std::nullopt);
  const test::scoped_variable record("WARPNEST_RECORD", std::nullopt);
  return Catch::Session().run(argc, argv);
}
