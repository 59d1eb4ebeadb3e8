#include <algorithm>

#include "host/ops/operations.hpp"
#include "host/support/text.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace spectral = wn::spectral;
using wn::row_major;
using wn::core::formatted;

TEST_CASE("a matrix or a field of the wrong extents gets an error that names it") {
  const wn::context host = wn::context::reference();
  const wn::layout d = row_major(4, 4), field = row_major(9, 4, 4, 4);
  CHECK(message_of([&] { spectral::sum_plan<double>(host, {row_major(4, 5), field, field, field, field}); }) ==
        "spectral sum: d is 4x5, but must be 4x4, since u is 9x4x4x4");
  CHECK(message_of([&] { spectral::gradient_plan<float>(host, {d, field, field, row_major(8, 4, 4, 4), field}); }) ==
        "spectral gradient: us is 8x4x4x4, but must be 9x4x4x4, since u is 9x4x4x4");
  CHECK_THAT(message_of([&] {
               spectral::laplacian_plan<double>(
                   host, {d, field, {field, field, field, field, row_major(9, 64), field}, field});
             }),
             ContainsSubstring("st is 9x64"));
  CHECK_THAT(message_of([&] { spectral::interpolate_plan<double>(host, {row_major(6, 4), field, field}); }),
             ContainsSubstring("out is 9x4x4x4, but must be 9x6x6x6"));
  CHECK_THAT(message_of([&] { spectral::interpolate_plan<double>(host, {d, row_major(9, 4, 3, 4), field}); }),
             ContainsSubstring("as many points along k and j as along i"));
  const auto too_fine = [&] {
    return spectral::interpolate_plan<double>(host, {wn::row_major((1 << 20) + 1, 1), wn::row_major(0, 1, 1, 1), {}});
  };
  CHECK_THAT(message_of(too_fine, wn::errc::limit_exceeded), ContainsSubstring("at most 1048576 points"));
}

TEST_CASE("a spectral output may interleave with another, but not overwrite an input") {
  const auto ctx = GENERATE(runnable_contexts());
  auto d = upload(ctx, {-1, 1, -1, 1}), u = upload(ctx, {0, 1, 2, 3, 4, 5, 6, 7}),
       out = upload(ctx, std::vector(24, nan));
  const auto part = [&](int c) { return wn::view{out.data() + c, wn::layout{{1, 2, 2, 2}, {24, 12, 6, 3}}}; };
  spectral::gradient(ctx, d.view(2, 2), u.view(1, 2, 2, 2), part(0), part(1), part(2));
  CHECK(out.download() == std::vector<double>{1, 2, 4, 1, 2, 4, 1, 2, 4, 1, 2, 4, 1, 2, 4, 1, 2, 4, 1, 2, 4, 1, 2, 4});
  CHECK_THAT(message_of([&] { spectral::interpolate(ctx, d.view(2, 2), u.view(1, 2, 2, 2), u.view(1, 2, 2, 2)); }),
             ContainsSubstring("out shares memory with u"));
}

TEST_CASE("no elements is no work and no error") {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::view<double> none{static_cast<double*>(nullptr), row_major(0, 3, 3, 3)},
      d{static_cast<double*>(nullptr), row_major(3, 3)};
  CHECK_NOTHROW(spectral::sum(ctx, d, none, none, none, none));
  CHECK_NOTHROW(spectral::interpolate(ctx, d, none, none));
}

TEST_CASE("a spectral plan that prefers alignment is right on fields that lack it", "[gpu]") {
  const wn::context ctx = gpu();
  const wn::layout field = row_major(3, 16, 16, 16);
  const auto ones = upload(ctx, std::vector(field.size() + 1, 1.0));
  auto out = upload(ctx, std::vector(field.size() + 1, 48.0));
  const auto d = upload(ctx, std::vector(256, 1.0));
  const wn::view in{ones.data() + 1, field};
  spectral::sum_plan<double>(ctx, {row_major(16, 16), field, field, field, field})(d.view(16, 16), in, in, in,
                                                                                   {out.data() + 1, field});
  spectral::interpolate_plan<double>(ctx, {row_major(16, 16), field, field})(d.view(16, 16), {out.data() + 1, field},
                                                                             {const_cast<double*>(in.data()), field});
  CHECK(std::ranges::count(ones.download(), 48.0 * 4096) == field.size());
}

TEST_CASE("a spectral problem survives the trip through its line") {
  for (const char* words :
       {"op=sum type=f32 n=4 elements=10",
        "op=gradient type=f64 n=2 elements=3 d_strides=1,2 us_strides=24,12,6,3 align=8",
        "op=laplacian type=f64 n=8 elements=9 mass=1 factors=interleaved",
        "op=laplacian type=f64 n=2 elements=9 g_strides=56,4,2,1",
        "op=laplacian type=f64 n=2 elements=9 st_strides=1,0,0,0", "op=interpolate type=f64 n=4 q=6 elements=0"}) {
    CHECK(wn::ops::parse_problem(formatted("spectral {}", words))->key().line == formatted("spectral {}", words));
  }
  CHECK_THAT(message_of([] { wn::ops::parse_problem("spectral op=sum type=f64 n=4 q=5 elements=1"); }),
             ContainsSubstring("has no key \"q\""));
  CHECK_THAT(message_of([] { wn::ops::parse_problem("spectral op=sum type=f64 n=0 elements=1"); }),
             ContainsSubstring("at least 1 point"));
}

TEST_CASE("each described GPU gets one legal spectral launch with no workspace") {
  const wn::context ctx = described(GENERATE("t4", "a100", "l40", "h100"));
  for (const char* words : {"op=sum type=f64 n=16", "op=laplacian type=f64 n=16", "op=gradient type=f32 n=3",
                            "op=interpolate type=f64 n=8 q=9"}) {
    check_launch(ctx, formatted("spectral {} elements=1e5", words), true);
    const wn::plan made(ctx, formatted("spectral {} elements=1e5", words));
    CHECK(made.report().launches.size() == 1);
    CHECK(made.workspace_bytes() == 0);
  }
}

TEST_CASE("a GPU with little shared memory still has a fast Laplacian up to n = 16") {
  const std::string line = formatted("spectral op=laplacian type=f64 elements=1e5 n={}", GENERATE(14, 15, 16));
  CHECK(wn::candidates(described("t4"), line).front().name.starts_with("pencils"));
}

TEST_CASE("elements that no block can hold are done in sweeps, and not point by point") {
  const wn::context ctx = described(GENERATE("a100", "h100"));
  const char* const words = GENERATE("op=sum", "op=gradient", "op=laplacian", "op=interpolate q=33");
  CHECK(wn::plan(ctx, formatted("spectral {} type=f64 n=32 elements=1000", words)).report().kernel.name == "sweeps");
}

TEST_CASE("an element is split over blocks when there are fewer than SMs") {
  CHECK(wn::plan(described("h100"), "spectral op=sum type=f64 n=16 elements=10").report().launches.at(0).grid >= 40);
}

}  // namespace
}  // namespace test
