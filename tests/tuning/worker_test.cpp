#include "tuning/worker.hpp"

#include <unistd.h>

#include <csignal>

#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::core::json;
using wn::tuning::run_in_worker;
using wn::tuning::worker_link;

void ignore(const json& /*report*/) {}

TEST_CASE("a worker's reports arrive whole and in order") {
  const std::vector<json> sent{1, std::string(200000, 'x'), "two\nlines"};
  std::vector<json> received;
  const auto end = run_in_worker(
      [&](const worker_link& link) {
        for (const json& report : sent) link.report(report);
      },
      [&](const json& report) { received.push_back(report); });
  CHECK(end.cause.empty());
  CHECK(received == sent);
}

TEST_CASE("a worker that crashes, throws or hangs is blamed on what it was trying") {
  const auto [mishap, cause] = GENERATE(table<void (*)(), std::string>({
      {[] { std::raise(SIGKILL); }, "crashed"},
      {[] { throw std::runtime_error("an illegal address"); }, "an illegal address"},
      {[] { sleep(30); }, "hung"},
  }));
  const auto end = run_in_worker(
      [mishap = mishap](const worker_link& link) {
        link.watch("innocent", 60);
        link.watch("guilty", 1);
        mishap();
      },
      ignore);
  CHECK(end.suspect == "guilty");
  CHECK_THAT(end.cause, ContainsSubstring(cause));
}

TEST_CASE("a failure between candidates is blamed on none") {
  const auto end = run_in_worker(
      [](const worker_link& link) {
        link.watch("innocent", 60);
        link.watch("", 0);
        throw std::runtime_error("out of memory");
      },
      ignore);
  CHECK(end.suspect.empty());
  CHECK(end.cause == "out of memory");
}

}  // namespace
}  // namespace test
