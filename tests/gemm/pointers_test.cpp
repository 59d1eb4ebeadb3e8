#include <bit>

#include "host/ops/operations.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::row_major;
using values = std::vector<double>;

TEST_CASE("a batch by pointers takes each matrix from where its pointer leads") {
  const auto ctx = GENERATE(runnable_contexts());
  const auto in = upload(ctx, {1, 2, 3, 4, 5});
  auto out = upload(ctx, {nan, 7, 10});
  const wn::buffer<const double*> a(ctx, {in.data() + 3, in.data()}), b(ctx, {in.data() + 1, in.data() + 1});
  const wn::buffer<double*> c(ctx, {out.data() + 2, out.data()});

  wn::gemm(ctx, {a.data(), 2, row_major(1, 2)}, {b.data(), 2, row_major(2, 1)},
           wn::pointer_batch{c.data(), 2, row_major(1, 1)});
  CHECK(out.download() == values{8, 7, 23});

  const double alpha = 2, beta = -1, zero = 0;
  wn::gemm_batched(ctx, 'T', 'N', 1, 1, 2, &alpha, b.data(), 2, b.data(), 2, &beta, c.data(), 1, 2);
  CHECK(out.download() == values{18, 7, 3});
  wn::gemm_batched(ctx, 'N', 'N', 1, 1, 2, &zero, nullptr, 1, nullptr, 2, &alpha, c.data(), 1, 2);
  CHECK(out.download() == values{36, 7, 6});
}

TEST_CASE("pointer batches that do not fit each other or the plan are refused") {
  const auto ctx = GENERATE(runnable_contexts());
  auto data = upload(ctx, {1, 2, 3});
  const wn::buffer<double*> pointers(ctx, {data.data(), data.data() + 1, data.data() + 2});
  const auto batch = [&](int first, index_t count) {
    return wn::pointer_batch{pointers.data() + first, count, row_major(1, 1)};
  };
  CHECK_THAT(message_of([&] { wn::gemm(ctx, batch(0, 1), batch(0, 1), batch(1, 2)); }),
             ContainsSubstring("needs as many for a and for b"));
  CHECK_THAT(message_of([&] { wn::gemm(ctx, batch(0, 2), batch(0, 2), batch(1, 2)); }),
             ContainsSubstring("c shares memory with a"));
  CHECK_THAT(message_of([&] { wn::pointer_batch{pointers.data(), 1, row_major(1, 1, 1)}; }),
             ContainsSubstring("must be (row, column)"));
  const wn::layout one = batch(0, 1).layout();
  const wn::gemm_plan<double> for_views(ctx, {one, one, one}),
      for_pointers(ctx, {.a = one, .b = one, .c = one, .by_pointers = true});
  CHECK_THAT(message_of([&] { for_views(batch(0, 1), batch(1, 1), batch(2, 1)); }),
             ContainsSubstring("the plan is for views"));
  CHECK_THAT(message_of([&] { for_pointers(data.view(one), data.view(one), data.view(one)); }),
             ContainsSubstring("the plan is for pointer batches"));
  CHECK(data.download() == values{1, 2, 3});
  const wn::layout any_stride{{2, 1, 1}, {0, 1, 1}};
  CHECK_NOTHROW(wn::gemm_plan<double>(ctx, {.a = any_stride, .b = any_stride, .c = any_stride, .by_pointers = true}));
  CHECK_THAT(message_of([&] {
               wn::gemm_plan<float>(ctx,
                                    {.a = one, .b = one, .c = one, .precision = std::bit_cast<wn::gemm_precision>(3)});
             }),
             ContainsSubstring("the precision is 3"));
}

TEST_CASE("only a product that asks for TF32 is rounded to it, and the split keeps what TF32 drops", "[gpu]") {
  const wn::context ctx = gpu({.allow_vendor = false});
  constexpr index_t size = 1024;
  const wn::buffer<float> a(ctx, std::vector(size * size, 1 + 0x1p-12F)), b(ctx, std::vector(size * size, 1.0F));
  wn::buffer<float> c(ctx, size * size);
  const auto product = [&](wn::gemm_precision precision) {
    wn::gemm(ctx, a.view(size, size), b.view(size, size), c.view(size, size), {.precision = precision});
    return c.download().back() / size;
  };
  const std::string kernel = wn::plan(ctx, "gemm type=f32 m=1024 n=1024 k=1024 precision=tf32").report().kernel.name;
  const bool has_tf32 = kernel.starts_with("large_mma") || kernel.starts_with("warpgroup");
  CHECK(product(wn::gemm_precision::tf32) == (has_tf32 ? 1 : 1 + 0x1p-12F));
  CHECK(product(wn::gemm_precision::strict) == 1 + 0x1p-12F);
  CHECK(product(wn::gemm_precision::tf32x3) == 1 + 0x1p-12F);
}

TEST_CASE("a strict product of floats has no candidate in TF32, and doubles have no lower precision") {
  for (const wn::candidate& each : wn::candidates(described("h100"), "gemm type=f32 m=999 n=999 k=999"))
    CHECK_THAT(each.name, !ContainsSubstring("large_mma") && !ContainsSubstring("warpgroup"));
  CHECK_THAT(message_of([] { wn::ops::parse_problem("gemm type=f64 m=9 n=9 k=9 precision=tf32"); }),
             ContainsSubstring("but the matrices are f64"));
  const std::string line = "gemm type=f32 m=9 n=8 k=7 batch=6 trans=nt pointers=yes precision=tf32x3";
  CHECK(wn::ops::parse_problem(line)->key().line == line);
}

}  // namespace
}  // namespace test
