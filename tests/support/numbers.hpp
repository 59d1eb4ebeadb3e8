/// Arrays of complex and 16-bit numbers for tests.
#pragma once

#include <complex>
#include <vector>

#include "host/arrays/element_types.hpp"
#include "tests/support/support.hpp"

namespace test {

using wn::core::bfloat16, wn::core::float16;
using complex = std::complex<double>;
using complexes = std::vector<complex>;

template <class T>
wn::buffer<T> upload_as(const wn::context& ctx, const std::vector<double>& values) {
  std::vector<T> rounded;
  for (const double value : values) rounded.push_back(wn::kernels::converted<T>(value));
  return {ctx, rounded};
}

template <class T>
std::vector<double> doubles_of(const wn::buffer<T>& array) {
  std::vector<double> values;
  for (const T value : array.download()) values.push_back(wn::kernels::converted<double>(value));
  return values;
}

}  // namespace test
