/// The C API, held to the C++ one.
#include <array>
#include <complex>
#include <memory>

#include "tests/bindings/twins.hpp"

namespace test {
namespace {

using wn::row_major;
using values = std::vector<double>;

const wn_options scaled{.alpha = wn_real(2), .beta = wn_integer(-1)};

TEST_CASE("products and contractions from C give the results of C++") {
  twins<double> both(GENERATE(runnable_contexts()));
  const auto a = both.input(0, row_major(5, 3, 4)), b = both.input(1, row_major(5, 2, 4)).transposed();
  const auto c = both.output(0, row_major(5, 3, 2));
  const std::vector views{c_view(a), c_view(b), c_view(c)};
  const auto in_cpp = [&] { wn::gemm(both.ctx, a, b, c, {.alpha = 2, .beta = -1}); };
  both.check(in_cpp, wn_gemm, wn_plan_gemm, views, scaled, views[0], views[1], views[2]);
  both.check(in_cpp, wn_contract, wn_plan_contract, views, scaled, "eik,ekj->eij", views.data(), 2, views[2]);
  const double alpha = 2, beta = -1;
  CHECK(both.after(in_cpp) == both.after([&] {
    wn_gemm_strided_batched(both.c, WN_F64, 'T', 'N', 2, 3, 4, &alpha, b.data(), 4, 8, a.data(), 4, 12, &beta, c.data(),
                            2, 6, 5, nullptr);
  }));

  std::vector<const double*> addresses;
  for (const wn_view& each : views) {
    for (int matrix = 4; matrix >= 0; --matrix)
      addresses.push_back(static_cast<const double*>(each.data) + matrix * each.strides[0]);
  }
  const wn::buffer<const double*> pointers(both.ctx, addresses);
  std::vector batches = views;
  for (std::size_t i = 0; i < 3; ++i) {
    batches[i].data = static_cast<const void*>(pointers.data() + 5 * i);
    batches[i].strides[0] = 0;
  }
  wn_options by_pointers = scaled;
  by_pointers.by_pointers = 1;
  both.check(in_cpp, wn_gemm, wn_plan_gemm, batches, by_pointers, batches[0], batches[1], batches[2]);
}

TEST_CASE("C has complex and 16-bit elements, conjugates, high ranks and batches of unequal sizes") {
  wn_context* host = nullptr;
  REQUIRE(wn_create_reference_context(&host) == WN_SUCCESS);
  const std::unique_ptr<wn_context, decltype(&wn_destroy_context)> owner(host, wn_destroy_context);
  const std::array<std::complex<float>, 2> x{{{1, 2}, {3, 4}}};
  std::complex<float> z{1, 1};
  std::vector<std::int64_t> extents(WN_MAX_RANK, 1);
  extents.back() = 2;
  const wn_view pair = wn_row_major(x.data(), WN_C64, WN_MAX_RANK, extents.data());
  const wn_view one = wn_row_major(&z, WN_C64, 0, nullptr);

  const std::array inputs{pair, wn_conjugated(pair)};
  const wn_options last_axis{.axis_mask = std::numeric_limits<int>::min()};
  REQUIRE(wn_reduce(host, WN_DOT, inputs.data(), 2, one, &last_axis) == WN_SUCCESS);
  CHECK(z == std::complex<float>{-10, -28});
  std::array<float, 2> largest{0, 7};
  REQUIRE(wn_reduce_and_wait(host, WN_MAX_ABS, &pair, 1, largest.data(), nullptr) == WN_SUCCESS);
  CHECK(largest == std::array<float, 2>{5, 7});

  const wn_gemm_product product{1, 1, 2, 0, 2, 0, 2, 0, 1};
  wn_unequal_batch* batch = nullptr;
  REQUIRE(wn_create_unequal_batch(host, &product, 1, 'C', 'N', &batch) == WN_SUCCESS);
  const wn_options turning{.alpha = wn_complex(0, 1), .beta = wn_real(1)};
  CHECK(wn_gemm_unequal(host, batch, pair, pair, one, &turning) == WN_SUCCESS);
  CHECK(z == std::complex<float>{-10, 2});
  CHECK(wn_gemm_unequal(host, batch, pair, pair, wn_conjugated(one), nullptr) == WN_INVALID_ARGUMENT);
  CHECK(std::string(wn_last_error()) == "gemm: the output c is conjugated, but only an input can be");
  wn_destroy_unequal_batch(batch);

  const double third = 1.0 / 3;
  std::uint16_t bits = 0;
  const wn_view exact = wn_row_major(&third, WN_F64, 0, nullptr);
  CHECK((wn_axpby(host, exact, wn_row_major(&bits, WN_F16, 0, nullptr), nullptr) == WN_SUCCESS && bits == 0x3555));
  CHECK((wn_fill(host, wn_real(third), wn_row_major(&bits, WN_BF16, 0, nullptr), nullptr) == WN_SUCCESS &&
         bits == 0x3eab));
  CHECK(wn_fill(host, wn_complex(1, 1), wn_row_major(&bits, WN_F16, 0, nullptr), nullptr) == WN_INVALID_ARGUMENT);
}

TEST_CASE("reductions and updates from C give the results of C++") {
  twins<double> both(GENERATE(runnable_contexts()));
  const auto x = both.input(0, row_major(4, 5, 6)), y = both.input(1, row_major(4, 5, 6)),
             line = both.input(2, row_major(9));
  const auto kept = both.output(0, row_major(5)), whole = both.output(0, x.layout()),
             two = both.output(0, row_major(2));
  const std::vector views{c_view(x), c_view(y), c_view(kept)};
  both.check([&] { wn::dot(both.ctx, x, y, kept, {.axes = {0, 2}}); }, wn_reduce, wn_plan_reduce, views,
             {.axis_mask = 5}, +WN_DOT, views.data(), 2, views[2]);
  const wn::buffer<int> offsets(both.ctx, {0, 2, 9});
  const std::vector cut{c_view(line), c_view(two)};
  both.check([&] { wn::max(both.ctx, line, two, {.segments = offsets.view(3)}); }, wn_reduce, wn_plan_reduce, cut,
             {.segments = c_view(offsets.view(3))}, +WN_MAX, cut.data(), 1, cut[1]);
  index_t place = -1;
  CHECK(wn_reduce_and_wait(both.c, WN_ARGMAX, views.data(), 1, &place, nullptr) == WN_SUCCESS);
  CHECK(place == wn::argmax_and_wait(both.ctx, x));

  const double* const factors = both.in.data();
  both.check([&] { wn::axpby(both.ctx, x, whole, {wn::scalar<double>::ratio(factors + 1, factors, 8)}); }, wn_axpby,
             wn_plan_axpby, {views[0], c_view(whole)}, {.alpha = wn_ratio(factors + 1, factors, 8)}, views[0],
             c_view(whole));
  const wn_view target = c_view(whole);
  both.check([&] { wn::fill(both.ctx, factors, whole); }, wn_fill, wn_plan_fill, {target}, {}, wn_scalar_at(factors),
             target);
  both.check([&] { wn::fill(both.ctx, 0, whole); }, wn_fill, wn_plan_fill, {target}, {}, wn_scalar{}, target);
  const wn_options seven{.alpha = wn_real(7)};
  wn_plan* plan = nullptr;
  REQUIRE(wn_plan_fill(both.c, wn_real(1), target, nullptr, &plan) == WN_SUCCESS);
  CHECK(both.after([&] { wn_run(plan, &target, 1, &seven); }) == both.after([&] { wn::fill(both.ctx, 7, whole); }));
  wn_destroy_plan(plan);
}

TEST_CASE("the spectral operators from C give the results of C++") {
  namespace spectral = wn::spectral;
  twins<double> both(GENERATE(runnable_contexts()));
  const auto d = both.input(0, row_major(3, 3)), wide = both.input(0, row_major(4, 3));
  const auto u = [&](int number) { return both.input(number, row_major(2, 3, 3, 3)); };
  const auto out = [&](int number) { return both.output(number, row_major(2, 3, 3, 3)); };
  std::vector all{c_view(d), c_view(u(1)), c_view(u(2)), c_view(u(3)), c_view(out(0))};
  both.check([&] { spectral::sum(both.ctx, d, u(1), u(2), u(3), out(0)); }, wn_spectral_sum, wn_plan_spectral_sum, all,
             {}, all[0], all[1], all[2], all[3], all[4]);
  all = {c_view(d), c_view(u(1)), c_view(out(0)), c_view(out(1)), c_view(out(2))};
  both.check([&] { spectral::gradient(both.ctx, d, u(1), out(0), out(1), out(2)); }, wn_spectral_gradient,
             wn_plan_spectral_gradient, all, {}, all[0], all[1], all[2], all[3], all[4]);
  all = {c_view(d)};
  for (int number = 1; number <= 7; ++number) all.push_back(c_view(u(number)));
  all.push_back(c_view(out(0)));
  both.check([&] { spectral::laplacian(both.ctx, d, u(1), {u(2), u(3), u(4), u(5), u(6), u(7)}, out(0), {u(8), 2}); },
             wn_spectral_laplacian, wn_plan_spectral_laplacian, all, {.mass = c_view(u(8)), .mass_factor = wn_real(2)},
             all[0], all[1], &all[2], all[8]);
  const auto fine = both.output(0, row_major(2, 4, 4, 4));
  all = {c_view(wide), c_view(u(1)), c_view(fine)};
  both.check([&] { spectral::interpolate(both.ctx, wide, u(1), fine); }, wn_spectral_interpolate,
             wn_plan_spectral_interpolate, all, {}, all[0], all[1], all[2]);
}

TEST_CASE("the Helmholtz operator from C gives the results of C++") {
  twins<double> both(GENERATE(runnable_contexts()));
  const wn::layout field = row_major(2, 3, 3, 3);
  const auto d = both.input(0, row_major(3, 3)), u = both.input(1, field), g = both.input(2, field);
  const auto out = both.output(0, field);
  const std::vector factors(6, c_view(g));
  const wn_view in = c_view(u), result = c_view(out);
  std::vector views{c_view(d), in};
  views.insert(views.end(), factors.begin(), factors.end());
  views.push_back(result);
  const auto in_cpp = [&] {
    wn::spectral::helmholtz(both.ctx, d, {u}, wn::spectral::factors<double>{g, g, g, g, g, g}, {out},
                            {.h1 = 3, .mass = u, .h2 = 0.5, .beta = 2});
  };
  both.check(in_cpp, wn_spectral_helmholtz, wn_plan_spectral_helmholtz, views,
             {.beta = wn_real(2), .mass = in, .h1 = wn_real(3), .h2 = wn_real(0.5)}, c_view(d), &in, factors.data(),
             &result, 1);
}

TEST_CASE("a plan from C that has no mass term refuses an h2 of 1") {
  twins<double> both(wn::context::reference());
  const wn_view d = c_view(both.input(0, row_major(2, 2))), line = c_view(both.input(0, row_major(2)));
  const wn_view corner = c_view(both.input(1, row_major(1, 2, 2, 2))),
                out = c_view(both.output(0, row_major(1, 2, 2, 2)));
  const std::array views{d, line, line, corner, corner, corner, out};
  wn_plan* plan = nullptr;
  REQUIRE(wn_plan_spectral_diagonal_trilinear(both.c, d, line, line, &views[3], out, nullptr, &plan) == WN_SUCCESS);
  const wn_options with_h2{.h2 = wn_real(1)};
  CHECK(wn_run(plan, views.data(), 7, nullptr) == WN_SUCCESS);
  CHECK(wn_run(plan, views.data(), 7, &with_h2) == WN_INVALID_ARGUMENT);
  wn_destroy_plan(plan);
}

TEST_CASE("a banded solve from C gives the results of C++, and takes a lower of 0 as written") {
  twins<double> both(GENERATE(runnable_contexts()));
  const int lower = GENERATE(0, 1), periodic = GENERATE(0, 1);
  const auto first = both.input(0, row_major(7, 3)), second = both.input(1, row_major(7, 1));
  const auto b = both.input(2, first.layout());
  const auto x = both.output(0, b.layout());
  const std::array diagonals{c_view(first), c_view(second)};
  both.check([&] { wn::solve_banded(both.ctx, {first, second}, b, x, 0, {lower, periodic != 0}); }, wn_solve_banded,
             wn_plan_solve_banded, {diagonals[0], diagonals[1], c_view(b), c_view(x)}, {.periodic = periodic},
             diagonals.data(), 2, lower, c_view(b), c_view(x), 0);
}

TEST_CASE("line solves and field sums from C give the results of C++, and outlive their handles") {
  twins<double> both(GENERATE(runnable_contexts()));
  const values band{4, 0, 4, 1, 4, 1, 4, 1};
  const wn::view matrix{band.data(), row_major(4, 2)};
  const auto gamma = both.input(1, row_major(4, 5)), in = both.input(0, row_major(5, 3));
  const auto out = both.output(0, in.layout());
  const wn_line_system system{c_view(matrix), c_view(gamma), 1};
  wn_line_operator* handle = nullptr;
  REQUIRE(wn_create_line_operator(both.c, &system, 1, &handle) == WN_SUCCESS);
  const wn_line_sweep sweep{handle, 0};
  const wn::line_operator<double> solver(both.ctx, {{matrix, gamma, wn::band_kind::positive_definite}});
  both.check([&] { wn::solve_lines(both.ctx, {{solver, 0}}, in, out); }, wn_solve_lines, wn_plan_solve_lines,
             {c_view(in), c_view(out)}, {}, &sweep, 1, +WN_NO_AXIS, c_view(in), c_view(out));
  wn_destroy_line_operator(handle);

  const auto w = both.input(2, in.layout()), scale = both.input(3, in.layout());
  const wn::field_tables<double> tables(
      both.ctx, {w}, {{{wn::parity::even, wn::parity::even, wn::parity::odd}}, {false, true, false}});
  const std::array odd{0, 0, 1}, periodic{0, 1, 0};
  const std::vector views{c_view(in), c_view(out)};
  const wn_view table = c_view(w);
  wn_field_tables* set = nullptr;
  REQUIRE(wn_create_field_tables(both.c, &table, 1, odd.data(), periodic.data(), &set) == WN_SUCCESS);
  wn_options options = scaled;
  options.scale = c_view(scale);
  const auto batch_in = both.input(0, row_major(2, 1, 5, 3));
  const auto batch_out = both.output(0, batch_in.layout());
  const std::vector batch{c_view(batch_in), c_view(batch_out)};
  both.check([&] { wn::field_sum(both.ctx, tables, {batch_in}, {batch_out}, {scale, 2, -1}); }, wn_field_sum,
             wn_plan_field_sum, batch, options, set, batch.data(), &batch[1], 1);
  both.compare([&] { wn::field_sum(both.ctx, tables, {in}, {out}, {scale, 2, -1}); },
               [&] { return wn_field_sum(both.c, set, views.data(), &views[1], 1, &options); },
               [&](wn_plan** made) {
                 const wn_status status = wn_plan_field_sum(both.c, set, views.data(), &views[1], 1, &options, made);
                 wn_destroy_field_tables(set);
                 wn_destroy_context(std::exchange(both.c, nullptr));
                 return status;
               },
               views, options);
}

TEST_CASE("convolutions from C give the results of C++") {
  twins<float> both(GENERATE(runnable_contexts()));
  const auto x = both.input(0, row_major(2, 3, 5, 6)), w = both.input(1, row_major(4, 3, 3, 3));
  const auto y = both.output(0, row_major(2, 4, 5, 6));
  const auto in_cpp = [&] {
    wn::conv(both.ctx, x, w, y, {.padding = 1, .method = wn::conv_method::direct, .alpha = 2, .beta = -1});
  };
  wn_options options = scaled;
  options.padding = 1;
  options.method = WN_DIRECT;
  both.check(in_cpp, wn_conv, wn_plan_conv, {c_view(x), c_view(w), c_view(y)}, options, c_view(x), c_view(w),
             c_view(y));
  wn_conv_filter* filter = nullptr;
  REQUIRE(wn_create_conv_filter(both.c, c_view(w), &filter) == WN_SUCCESS);
  both.check(in_cpp, wn_conv_with_filter, wn_plan_conv_with_filter, {c_view(x), c_view(y)}, options, c_view(x), filter,
             c_view(y));
  wn_destroy_conv_filter(filter);
}

TEST_CASE("a plan from C explains itself, lists its candidates and takes a pin") {
  wn_context* a100 = nullptr;
  REQUIRE(wn_create_described_context(device_file("a100").c_str(), nullptr, &a100) == WN_SUCCESS);
  const std::array<index_t, 1> count{100000000};
  const wn_view x = wn_row_major(nullptr, WN_F32, 1, count.data()), total = wn_row_major(nullptr, WN_F32, 0, nullptr);
  const wn_options options{.pin = "strided"};
  wn_plan* plan = nullptr;
  REQUIRE(wn_plan_reduce(a100, WN_SUM, &x, 1, total, &options, &plan) == WN_SUCCESS);
  const wn::plan same(described("a100"), "reduce op=sum type=f32 n=1e8", {"strided"});
  CHECK(wn_explain(plan) == same.explain());
  CHECK(wn_workspace_bytes(plan) == same.workspace_bytes());
  const char* name = nullptr;
  CHECK(wn_candidate(plan, 1, &name) == WN_SUCCESS);
  CHECK(name == same.candidates().at(1).name);
  CHECK((wn_candidate(plan, 9999, &name) == WN_SUCCESS && name == nullptr));
  wn_destroy_plan(plan);
  wn_destroy_context(a100);
}

}  // namespace
}  // namespace test
