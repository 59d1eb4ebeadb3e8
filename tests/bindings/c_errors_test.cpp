#include <array>
#include <future>

#include "tests/bindings/twins.hpp"

namespace test {
namespace {

using wn::row_major;
using values = std::vector<double>;

std::string failure(wn_status status, wn_status expected = WN_INVALID_ARGUMENT) {
  return status == expected ? wn_last_error() : "another status";
}

TEST_CASE("a wrong shape from C gets the message of C++") {
  twins<double> both(GENERATE(runnable_contexts()));
  const auto a = both.input(0, row_major(2, 8, 13)), b = both.input(1, row_major(2, 12, 8)),
             d = both.input(2, row_major(3, 3));
  const auto c = both.output(0, row_major(2, 8, 8));
  const std::array inputs{c_view(a), c_view(b)};
  wn_plan* plan = nullptr;
  const std::string of_gemm = message_of([&] { wn::gemm(both.ctx, a, b, c); });
  CHECK_THAT(of_gemm, ContainsSubstring("b has 12 rows, but a has 13 columns"));
  CHECK(failure(wn_gemm(both.c, inputs[0], inputs[1], c_view(c), nullptr)) == of_gemm);
  CHECK(failure(wn_plan_gemm(both.c, inputs[0], inputs[1], c_view(c), nullptr, &plan)) == of_gemm);
  CHECK(failure(wn_contract(both.c, "eik,ekj->eij", inputs.data(), 2, c_view(c), nullptr)) ==
        message_of([&] { wn::contract(both.ctx, "eik,ekj->eij", {a, b}, c); }));
  CHECK(failure(wn_reduce(both.c, WN_DOT, inputs.data(), 2, c_view(c), nullptr)) ==
        message_of([&] { wn::dot(both.ctx, a, b, c); }));
  CHECK(failure(wn_axpby(both.c, inputs[0], c_view(c), nullptr)) == message_of([&] { wn::axpby(both.ctx, a, c); }));
  CHECK(failure(wn_spectral_interpolate(both.c, c_view(d), inputs[0], c_view(c), nullptr)) ==
        message_of([&] { wn::spectral::interpolate(both.ctx, d, a, c); }));
}

TEST_CASE("what C cannot check when it compiles is a status and a message", "[threads]") {
  twins<double> both(wn::context::reference());
  const wn_view x = c_view(both.input(0, row_major(2, 2))), y = c_view(both.output(0, row_major(2, 2)));
  const auto with = [](wn_view view, int wn_view::* member, int value) {
    view.*member = value;
    return view;
  };
  const auto refused = [](wn_status status, const char* cause) {
    CHECK_THAT(failure(status), ContainsSubstring(cause));
  };
  const wn_options tf64{.precision = 7}, pinned{.pin = "plain"}, weighted{.scale = x}, scaled{.alpha = wn_real(2)};
  const std::vector<index_t> ones(33, 1);
  const std::array huge{index_t{1} << 40, index_t{1} << 40, index_t{1} << 40};
  CHECK(both.after([&] {
    refused(wn_axpby(nullptr, x, y, nullptr), "the context is a null pointer");
    refused(wn_axpby(both.c, with(x, &wn_view::type, WN_C64), y, nullptr), "y is f64, but must be c64 or c128");
    refused(wn_axpby(both.c, x, with(y, &wn_view::type, 9), nullptr), "an element type is 9");
    refused(wn_gemm(both.c, x, x, with(y, &wn_view::type, WN_I32), nullptr), "c is i32, but must be f64");
    refused(wn_axpby(both.c, with(x, &wn_view::rank, -1), y, nullptr), "the rank is -1");
    refused(wn_gemm(both.c, x, x, y, &tf64), "the precision is 7");
    refused(wn_axpby(both.c, x, y, &tf64), "axpby takes no precision");
    refused(wn_reduce(both.c, WN_SUM, &x, 1, y, &weighted), "reduce takes no scale");
    refused(wn_gemm(both.c, x, x, y, &pinned), "for making a plan");
    refused(wn_plan_gemm(both.c, x, x, y, nullptr, nullptr), "made is a null pointer");
    refused(wn_contract(both.c, nullptr, &x, 1, y, nullptr), "subscripts is a null pointer");
    refused(wn_contract(both.c, "ij", nullptr, 1, y, nullptr), "inputs is a null pointer");
    refused(wn_reduce(both.c, 9, &x, 1, y, nullptr), "there is no reduction 9");
    refused(wn_reduce(both.c, WN_SUM, &x, 0, y, nullptr), "0 inputs came");
    refused(wn_reduce(both.c, WN_SUM, &x, 1, y, &scaled), "reduce takes no alpha");
    refused(wn_fill(both.c, wn_real(0.5), with(y, &wn_view::type, WN_I32), nullptr), "not a whole number");
    refused(wn_fill(both.c, wn_scalar_at(nullptr), y, nullptr), "is null");
    refused(wn_field_sum(both.c, nullptr, &x, &y, 1, nullptr), "tables is a null pointer");
    refused(wn_run(nullptr, &x, 1, nullptr), "the plan is a null pointer");
    CHECK(wn_fill(both.c, wn_real(1), wn_row_major(y.data, WN_F64, 33, ones.data()), nullptr) == WN_LIMIT_EXCEEDED);
    CHECK(wn_fill(both.c, wn_real(1), wn_column_major(y.data, WN_F64, 3, huge.data()), nullptr) == WN_LIMIT_EXCEEDED);
  }) == values(2000, 3));

  wn_context* made = both.c;
  CHECK(wn_create_context(99, nullptr, &made) == WN_NO_DEVICE);
  CHECK(made == nullptr);
  CHECK_THAT(failure(wn_create_described_context("/nowhere", nullptr, &made), WN_BAD_FILE),
             ContainsSubstring("/nowhere"));
  CHECK(std::async(std::launch::async, [] { return std::string(wn_last_error()); }).get().empty());
}

TEST_CASE("a slip in C's options or views is refused, and never taken for a default") {
  twins<double> both(wn::context::reference());
  const wn_view d = c_view(both.input(0, row_major(2, 2))), u = c_view(both.input(1, row_major(1, 2, 2, 2))),
                out = c_view(both.output(0, row_major(1, 2, 2, 2)));
  const std::array factors{u, u, u, u, u, u};
  const auto axpby = [&](const wn_options& options) { return failure(wn_axpby(both.c, u, out, &options)); };
  const auto planning = [&](const wn_options& options) {
    wn_plan* plan = nullptr;
    return failure(wn_plan_axpby(both.c, u, out, &options, &plan));
  };
  const wn_options scaled{.alpha = wn_real(2)};
  wn_view untyped = u;
  untyped.type = 0;
  CHECK(both.after([&] {
    CHECK_THAT(axpby({.alpha = {.opaque = {0, 2}}}), ContainsSubstring("must come from wn_real"));
    CHECK_THAT(axpby({2}), ContainsSubstring("must be given by name"));
    CHECK_THAT(axpby({.mass_factor = wn_real(2)}), ContainsSubstring("axpby takes no mass_factor"));
    CHECK_THAT(failure(wn_spectral_laplacian(both.c, d, u, factors.data(), out, &scaled)),
               ContainsSubstring("takes no alpha"));
    CHECK_THAT(failure(wn_fill(both.c, wn_real(1), out, &scaled)), ContainsSubstring("fill takes no alpha"));
    CHECK_THAT(failure(wn_axpby(both.c, untyped, out, nullptr)), ContainsSubstring("an element type is 0"));
    CHECK_THAT(planning({.stream = cudaStreamPerThread}), ContainsSubstring("give them to each wn_run"));
    CHECK_THAT(planning({.workspace = both.out.data()}), ContainsSubstring("give them to each wn_run"));
  }) == values(2000, 3));
}

extern "C" wn_status wn_detail_locate(const wn_context*, int op, wn_view x, wn_view out, const wn_options*);

TEST_CASE("the entry behind Fortran's maxloc counts from 1, and leaves the gaps of its output alone") {
  twins<double> both(GENERATE(runnable_contexts()));
  const auto x = upload(both.ctx, {1, 2, 3, 4, 9, 6});
  const auto located = [&](const wn::layout& shape, const wn_options& options) {
    wn::buffer<index_t> out(both.ctx, std::vector<index_t>(5, -7));
    CHECK(wn_detail_locate(both.c, WN_ARGMAX, c_view(x.view(3, 2)), c_view(out.view(shape)), &options) == WN_SUCCESS);
    return out.download();
  };
  CHECK(located({{2}, {3}}, {}) == std::vector<index_t>{1, -7, -7, 3, -7});
  CHECK(located({{3}, {2}}, {.axis_mask = 2}) == std::vector<index_t>{2, -7, 2, -7, 1});
}

TEST_CASE("the error for a host pointer names the clauses of OpenACC and OpenMP", "[gpu]") {
  const wn::context ctx = gpu();
  values host(4);
  CHECK_THAT(message_of([&] { wn::fill(ctx, 1.0, wn::view{host.data(), row_major(4)}); }),
             ContainsSubstring("host_data use_device") && ContainsSubstring("use_device_ptr"));
}

}  // namespace
}  // namespace test
