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

TEST_CASE("Thrust's vectors and pointers serve as operands and scalars", "[gpu]") {
  const wn::context where = gpu();
  const thrust::device_vector<float> a(6, 2.0F);
  thrust::device_vector<float> b(3, 5.0F), c(2);
  const wn::view A{a.data(), wn::row_major(1, 2, 3)};
  const wn::view B{b.data(), wn::row_major(1, 3, 1)};
  const wn::view C{c.data(), wn::row_major(1, 2, 1)};

  wn::gemm(where, A, B, C, {.alpha = a.data()});

  CHECK(static_cast<float>(c[0]) == 60);
  CHECK(static_cast<float>(c[1]) == 60);
}

}  // namespace
}  // namespace test
