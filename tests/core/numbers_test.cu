/// The element types: what stands for each, and how the 16-bit ones round. CUDA's own conversions are the oracle.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/complex.h>

#include <bit>
#include <catch2/catch_template_test_macros.hpp>
#include <cmath>
#include <complex>
#include <cuda/std/complex>

#include "cuda/common/numbers.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

namespace kernels = wn::kernels;

template <class Ours, class Theirs>
void check_conversions(unsigned short infinity) {
  index_t wrong = 0;
  const auto value_of = [](int bits) {
    return static_cast<float>(std::bit_cast<Theirs>(static_cast<unsigned short>(bits)));
  };
  const auto compare = [&](auto value) {
    for (const auto each : {value, -value})
      wrong += kernels::converted<Ours>(each).bits != std::bit_cast<unsigned short>(Theirs(each)) ? 1 : 0;
  };
  for (int bits = 0; bits < infinity; ++bits) {
    const float value = value_of(bits);
    wrong += static_cast<float>(std::bit_cast<Ours>(static_cast<unsigned short>(bits))) != value ? 1 : 0;
    wrong += static_cast<float>(std::bit_cast<Ours>(static_cast<unsigned short>(bits | 0x8000))) != -value ? 1 : 0;
    // Every tie, and its neighbours in both precisions.
    const double step = bits + 1 < infinity ? value_of(bits + 1) - value : value - value_of(bits - 1);
    const double tie = value + step / 2;
    for (const double each : {double{value}, tie, std::nextafter(tie, 0.0), std::nextafter(tie, 1e300)}) compare(each);
    for (const float towards : {0.0F, INFINITY}) compare(std::nextafter(static_cast<float>(tie), towards));
  }
  for (const double extreme : {1e300, 1e-300, double{INFINITY}}) compare(extreme);
  CHECK(wrong == 0);
  CHECK(static_cast<float>(Ours(INFINITY)) == INFINITY);
  CHECK(std::isnan(static_cast<float>(Ours(std::bit_cast<float>(0x7f800001)))));
  CHECK(std::isnan(static_cast<float>(kernels::converted<Ours>(nan))));
}

TEST_CASE("16-bit numbers convert as CUDA's own do, at every value and every tie") {
  check_conversions<kernels::float16, __half>(0x7c00);
  check_conversions<kernels::bfloat16, __nv_bfloat16>(0x7f80);
}

TEST_CASE("a complex quotient is right where the square of its divisor is out of range") {
  using complex = kernels::complex<double>;
  for (const double size : {1.0, 0x1p600, 0x1p-600}) {
    CHECK(complex{-2 * size, 14 * size} / complex{2 * size, 4 * size} == complex{2.6, 1.8});
    CHECK(complex{0, 20 * size} / complex{4 * size, 2 * size} == complex{2, 4});
    CHECK(complex{3 * size, 6 * size} / complex{0, 3 * size} == complex{2, -1});
  }
}

TEMPLATE_TEST_CASE("views take every kind of complex number", "", std::complex<float>, std::complex<double>,
                   cuda::std::complex<float>, cuda::std::complex<double>, thrust::complex<float>,
                   thrust::complex<double>, cuComplex, cuDoubleComplex) {
  using part = std::conditional_t<sizeof(TestType) == 8, float, double>;
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<TestType> a(ctx, std::vector{TestType{1, 2}}), factor(ctx, std::vector{TestType{0, 1}});
  wn::buffer<TestType> c(ctx, 1);
  wn::fill(ctx, TestType{5, 7}, c.view(1));
  wn::gemm(ctx, a.view(1, 1), a.view(1, 1), c.view(1, 1), {.alpha = factor.data(), .beta = {2, 0}});
  CHECK(std::bit_cast<std::array<part, 2>>(wn::sum_and_wait(ctx, c.view(1))) == std::array<part, 2>{6, 11});
}

TEMPLATE_TEST_CASE("views take both 16-bit types, with FP32 factors", "", __half, __nv_bfloat16) {
  const auto ctx = GENERATE(runnable_contexts());
  const wn::buffer<float> factor(ctx, std::vector{0x1p-30F});  // That is 0 as a __half.
  wn::buffer<TestType> a(ctx, 1), c(ctx, 1);
  wn::fill(ctx, TestType(32768.0F), a.view(1));
  wn::gemm(ctx, a.view(1, 1), a.view(1, 1), c.view(1, 1), {.alpha = factor.data()});
  CHECK(static_cast<float>(c.download().front()) == 1);
}

}  // namespace
}  // namespace test
