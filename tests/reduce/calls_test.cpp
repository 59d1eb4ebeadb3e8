#include <cmath>
#include <future>

#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using values = std::vector<double>;
using wn::row_major;
using wn::tuning::capture;
using wn::tuning::make_stream;

TEST_CASE("a bad reduction gets a clear error, and leaves its output as it was") {
  const auto ctx = GENERATE(runnable_contexts());
  auto x = upload(ctx, values(6, 1)), out = upload(ctx, {7, 7});
  wn::buffer<int> integers(ctx, {0, 1, 2});
  wn::buffer<index_t> at(ctx, 2);

  CHECK(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view(2), {.axes = {2}}); }) ==
        "sum: there is no axis 2 in x, which is 2x3 and has rank 2");
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view(2), {.axes = {-1}}); }),
             ContainsSubstring("no axis -1"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view(2), {.axes = {1, 1}}); }),
             ContainsSubstring("listed twice"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view(2), {.axes = {0}}); }),
             ContainsSubstring("out is 2, but the result is 3"));
  CHECK_THAT(message_of([&] { wn::dot(ctx, x.view(6), x.view(5), out.view()); }),
             ContainsSubstring("dot: y is 5, but x is 6"));
  CHECK_THAT(message_of([&] { wn::dot(ctx, x.view(3), integers.view(3), out.view()); }),
             ContainsSubstring("y is i32, but must be f64"));
  CHECK_THAT(message_of([&] { wn::argmax(ctx, x.view(6), out.view()); }),
             ContainsSubstring("out is f64, but must be i64"));
  CHECK_THAT(message_of([&] { wn::argmax(ctx, x.view(2, 0), at.view(2), {.axes = {1}}); }),
             ContainsSubstring("no element to give the index of"));
  CHECK_THAT(message_of([&] { return wn::argmin_and_wait(ctx, x.view(0)); }), ContainsSubstring("argmin: x is 0"));
  CHECK_THAT(message_of([&] { return wn::norm2_and_wait(ctx, integers.view(3)); }),
             ContainsSubstring("must be one of f32, f64"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, out.view(2), out.view()); }),
             ContainsSubstring("the output out shares memory with x"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view({{2}, {0}}), {.axes = {1}}); }),
             ContainsSubstring("stride of 0"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(2, 3), out.view(2), {.segments = integers.view(3)}); }),
             ContainsSubstring("segments need an input of one axis"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(6), out.view(2), {.segments = integers.view(2)}); }),
             ContainsSubstring("out is 2, but the result is 1"));
  CHECK_THAT(message_of([&] { wn::sum(ctx, x.view(6), out.view(2), {.segments = integers.view(0)}); }),
             ContainsSubstring("one more than there are segments"));
  const wn::reduce_plan<double> plan(ctx, {.op = wn::reduce_op::dot, .inputs = {row_major(6), row_major(6)}});
  CHECK_THAT(message_of([&] { plan({x.view(6)}, out.view()); }),
             ContainsSubstring("inputs has length 1, but the plan is for 2"));
  CHECK(out.download() == values{7, 7});
}

TEST_CASE("a bad line for a reduction gets a clear error") {
  const auto [words, cause] = GENERATE(table<std::string, std::string>({
      {"op=mean n=5", "must be one of sum, dot"},
      {"op=sum n=5 rows=2 along=down", "must be one of fast, slow"},
      {"op=sum shape=4x5 axes=2", "no axis 2"},
      {"op=sum shape=4x5 n=3", "n does not go with shape"},
      {"op=sum n=5 y_strides=1", "has no key \"y_strides\""},
      {"op=sum n=5 segments=2 rows=2", "rows does not go with segments"},
      {"op=sum shape=4by5", "such as 4x5x6"},
  }));
  const std::string line = "reduce type=f32 " + words;
  CHECK_THAT(message_of([&] { return wn::plan(wn::context::reference(), line); }), ContainsSubstring(cause));
}

TEST_CASE("a reduction's plan is right on less aligned pointers, in a workspace that holds anything") {
  const auto ctx = GENERATE(runnable_contexts());
  constexpr index_t n = 1000000;
  const auto x = upload(ctx, values(n + 1, 2));
  auto out = upload(ctx, {nan, nan});
  const wn::reduce_plan<double> plan(ctx, {.op = wn::reduce_op::dot, .inputs = {row_major(n), row_major(n)}});
  auto workspace = upload(ctx, values(plan.workspace_bytes() / sizeof(double), nan));

  plan({x.view(n), x.view(n)}, out.view(), {.workspace = workspace.data()});
  plan({x.view(n), x.view(n + 1).sliced(0, 1, n + 1)}, wn::view{out.data() + 1, wn::layout()},
       {.workspace = workspace.data()});

  CHECK(out.download() == values{4e6, 4e6});
}

TEST_CASE("one reduction gives the same bits each time, on 8 streams from 8 threads", "[gpu]") {
  const wn::context ctx = gpu();
  values numbers(3000000);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::sin(static_cast<double>(i));
  const auto x = upload(ctx, numbers);
  const auto part = [&](index_t first) { return x.view(x.size()).sliced(0, 2 * first, 2 * first + 2900000); };
  const wn::reduce_plan<double> plan(ctx, {.inputs = {part(0).layout()}});
  std::vector<std::future<bool>> threads(8);
  for (index_t t = 0; t < 8; ++t) {
    threads[t] = std::async(std::launch::async, [&, t] {
      const auto stream = make_stream();
      auto out = upload(ctx, values(100, nan));
      for (index_t run = 0; run < 100; ++run)
        plan({part(t)}, wn::view{out.data() + run, wn::layout()}, {.stream = stream.get()});
      return out.download() == values(100, wn::sum_and_wait(ctx, part(t), {.stream = stream.get()}));
    });
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("an iteration of conjugate gradients is one graph", "[gpu]") {
  const wn::context ctx = gpu();
  const auto owner = make_stream();
  cudaStream_t stream = owner.get();
  constexpr index_t n = 300000;
  values diagonal(n);
  for (index_t i = 0; i < n; ++i) diagonal[i] = 1 << (i % 3);  // Three eigenvalues take three iterations.
  const auto a = upload(ctx, diagonal);
  auto x = upload(ctx, values(n, 0)), r = upload(ctx, values(n, 1)), p = upload(ctx, values(n, 1));
  auto ap = upload(ctx, values(n)), rr = upload(ctx, {n}), next = upload(ctx, {0}), pap = upload(ctx, {0});
  using scalar = wn::scalar<double>;

  const auto graph = capture(stream, [&] {
    wn::dot(ctx, a.view(n, 1), p.view(n, 1), ap.view(n), {.axes = {1}, .stream = stream});
    wn::dot(ctx, p.view(n), ap.view(n), pap.view(), {.stream = stream});
    wn::axpby(ctx, p.view(n), x.view(n), {.alpha = scalar::ratio(rr.data(), pap.data()), .stream = stream});
    wn::axpby(ctx, ap.view(n), r.view(n), {.alpha = scalar::ratio(rr.data(), pap.data(), -1), .stream = stream});
    wn::dot(ctx, r.view(n), r.view(n), next.view(), {.stream = stream});
    wn::axpby(ctx, r.view(n), p.view(n), {.beta = scalar::ratio(next.data(), rr.data()), .stream = stream});
    wn::fill(ctx, next.data(), rr.view(), {.stream = stream});
    CHECK_THAT(message_of([&] { return wn::sum_and_wait(ctx, r.view(n), {.stream = stream}); }),
               ContainsSubstring("cannot be captured"));
  });
  for (int iteration = 0; iteration < 3; ++iteration) cudaGraphLaunch(graph.get(), stream);

  const values solution = x.download();
  double worst = 0;
  for (index_t i = 0; i < n; ++i) worst += std::abs(solution[i] * diagonal[i] - 1);
  CHECK(worst < 1e-13 * n);
}

TEST_CASE("reductions reach past 2^31 values", "[gpu][large]") {
  const wn::context ctx = gpu();
  require_gpu_memory(10);
  constexpr index_t n = (index_t{1} << 31) + 7;
  wn::buffer<float> x(ctx, n);
  wn::fill(ctx, 1, x.view(n));
  wn::fill(ctx, 2, x.view(n).sliced(0, n - 1, n));

  CHECK(wn::argmax_and_wait(ctx, x.view(n)) == n - 1);
  CHECK(wn::argmax_and_wait(ctx, x.view(n).sliced(0, 0, n, 2)) == n / 2);
  CHECK(wn::argmin_and_wait(ctx, x.view(n)) == 0);
  CHECK(wn::sum_and_wait(ctx, x.view(n), {.reproducible = true}) == 0x1p31F);
  const wn::buffer<index_t> offsets(ctx, {0, 3, n});
  wn::buffer<index_t> at(ctx, 2);
  wn::argmax(ctx, x.view(n), at.view(2), {.segments = offsets.view(3)});
  CHECK(at.download() == std::vector<index_t>{0, n - 4});
}

}  // namespace
}  // namespace test
