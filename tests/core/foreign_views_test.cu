#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>

#include <cuda/std/mdspan>

#include "tests/support/support.hpp"

namespace test {
namespace {

TEST_CASE("any strided mdspan converts to a view") {
  using extents = cuda::std::dextents<int, 2>;
  const std::vector<double> a{1, 2, 3, 4, 5, 6};
  const std::vector<double> b{7, 9, 11, 8, 10, 12};
  std::vector<double> c(8);
  const cuda::std::mdspan<const double, extents> rows(a.data(), 2, 3);
  const cuda::std::mdspan<const double, extents, cuda::std::layout_left> columns(b.data(), 3, 2);
  const cuda::std::mdspan spread(c.data(), cuda::std::layout_stride::mapping(extents(2, 2), cuda::std::array{4, 2}));

  CHECK(wn::view(columns).layout() == wn::column_major(3, 2));
  wn::gemm(wn::context::reference(), rows, columns, spread);
  CHECK(c == std::vector<double>{58, 0, 64, 0, 139, 0, 154, 0});
}

TEST_CASE("an mdspan serves as the output of the spectral operators and of a line solve") {
  const wn::context host = wn::context::reference();
  const std::vector<double> twice{2}, band{0.5};
  std::vector<double> in{3, 5}, out(2), us(2), ut(2);
  const auto field = [](std::vector<double>& values) { return cuda::std::mdspan(values.data(), 2, 1, 1, 1); };
  const cuda::std::mdspan d(twice.data(), 1, 1);
  const auto u = field(in);

  wn::spectral::sum(host, d, u, u, u, field(out));
  CHECK(out == std::vector<double>{18, 30});
  wn::spectral::gradient(host, d, u, field(out), field(us), field(ut));
  CHECK(ut == std::vector<double>{6, 10});
  wn::spectral::interpolate(host, d, u, field(out));
  CHECK(out == std::vector<double>{24, 40});
  wn::spectral::laplacian(host, d, u, {u, u, u, u, u, u}, field(out));
  CHECK(out == std::vector<double>{324, 900});
  const wn::line_operator<double> quarter(host, {{cuda::std::mdspan(band.data(), 1, 1)}});
  wn::solve_lines(host, {{quarter, 1}}, u, field(out));
  CHECK(out == std::vector<double>{12, 20});
}

TEST_CASE("Thrust's pointers make a ratio") {
  std::vector<double> x{6, 3}, y{1, 1};
  const thrust::device_ptr<double> first(x.data());
  wn::axpby(wn::context::reference(), wn::view{x.data(), wn::row_major(2)}, wn::view{y.data(), wn::row_major(2)},
            {.alpha = wn::scalar<double>::ratio(first, first + 1, -1)});
  CHECK(y == std::vector<double>{-11, -5});
}

TEST_CASE("Thrust's vectors and pointers serve as operands and scalars", "[gpu]") {
  const wn::context ctx = gpu();
  const thrust::device_vector<float> a(6, 2.0F);
  thrust::device_vector<float> b(3, 5.0F), c(2);
  const wn::view A{a.data(), wn::row_major(1, 2, 3)};
  const wn::view B{b.data(), wn::row_major(1, 3, 1)};
  const wn::view C{c.data(), wn::row_major(1, 2, 1)};

  wn::gemm(ctx, A, B, C, {.alpha = a.data()});

  CHECK(static_cast<float>(c[0]) == 60);
  CHECK(static_cast<float>(c[1]) == 60);
}

}  // namespace
}  // namespace test
