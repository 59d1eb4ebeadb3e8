#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"
#include "warpnest/for_each.cuh"

namespace test {
namespace {

/// The counts are atomic on the GPU, so that two visits at once cannot pass for one.
struct count_visit {
  int* visits;

  __host__ __device__ std::int64_t operator()(index_t i) const {
#ifdef __CUDA_ARCH__
    atomicAdd(visits + i, 1);
#else
    ++visits[i];
#endif
    return i;
  }
};

/// Every number of lanes, with and without a second pass.
std::vector<std::string> schedules(index_t count) {
  std::vector<std::string> pins{"", "plain"};
  for (const int lanes : {1, 2, 4, 8, 16, 32, 64, 128, 256}) {
    for (const int blocks : {0, 1, 4}) {
      if (count > 0)
        pins.push_back("strided:lanes=" + std::to_string(lanes) + ",blocks_per_sm=" + std::to_string(blocks));
    }
  }
  return pins;
}

TEST_CASE("for_each runs its body exactly once for each index, on every schedule", "[kernels]") {
  const auto ctx = GENERATE(runnable_contexts());
  const index_t count = GENERATE(0, 1, 255, 2049, 5000);
  const bool reduces = GENERATE(false, true);
  std::vector expected(count + 8, 0);
  std::fill_n(expected.begin(), count, 1);
  int legal = 0;
  for (const std::string& pin : schedules(count)) {
    INFO(count << " indices with " << pin);
    wn::buffer<int> visits(ctx, std::vector(count + 8, 0));
    wn::buffer<std::int64_t> sum(ctx, std::vector<std::int64_t>{-1});
    const std::string refusal = message_of([&] {
      if (reduces) {
        wn::for_each(ctx, count, count_visit{visits.data()}, cuda::std::plus<>{}, 0, sum.data(), {.pin = pin});
      } else {
        wn::for_each(ctx, count, count_visit{visits.data()}, {.pin = pin});
      }
    });
    if (refusal != "no error") {
      CHECK_THAT(refusal, ContainsSubstring("the pin"));
      continue;
    }
    ++legal;
    CHECK(visits.download() == expected);
    CHECK(sum.download().front() == (reduces ? count * (count - 1) / 2 : -1));
  }
  CHECK(legal >= (count > 1 ? 5 : 2));
}

void double_each(const wn::context& gpu, double* x, index_t count) {
  wn::for_each(gpu, count, [x] __device__(index_t i) { x[i] *= 2; });
}

TEST_CASE("for_each takes a device lambda, and refuses a negative count", "[gpu]") {
  const wn::context ctx = gpu();
  auto x = upload(ctx, {1, 2, 3});
  double_each(ctx, x.data(), 2);
  CHECK_THAT(message_of([&] { double_each(ctx, x.data(), -1); }), ContainsSubstring("for_each: the count is -1"));
  CHECK(x.download() == std::vector<double>{2, 4, 3});
}

}  // namespace
}  // namespace test
