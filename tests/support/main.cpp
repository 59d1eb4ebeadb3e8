#include <catch2/catch_session.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>

#include "tests/support/process.hpp"

namespace {

/// Catch2's status is the count of failed assertions, or 4 if every test was skipped. CTest would take four for a skip.
struct failure_listener : Catch::EventListenerBase {
  static inline bool has_failed = false;

  using EventListenerBase::EventListenerBase;
  void testRunEnded(const Catch::TestRunStats& run) override { has_failed = run.totals.assertions.failed > 0; }
};

}  // namespace

CATCH_REGISTER_LISTENER(failure_listener)

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): it then fails every test, as it should.
  // The tests must neither depend on the user's tables and settings nor fill the user's cache.
  const test::temporary_folder no_tables;
  const test::scoped_variable config("WARPNEST_CONFIG_DIR", no_tables.path().string());
  const char* shared = std::getenv("WARPNEST_TEST_CACHE");
  const test::scoped_variable cache(
      "WARPNEST_CACHE_DIR", shared != nullptr ? shared : (test::program_folder() / ".." / "test-cache").string());
  const test::scoped_variable jit("WARPNEST_JIT", std::nullopt);
  const test::scoped_variable log("WARPNEST_LOG", std::nullopt);
  const test::scoped_variable record("WARPNEST_RECORD", std::nullopt);
  const int status = Catch::Session().run(argc, argv);
  return failure_listener::has_failed ? 1 : status;
}
