#include <cstdio>
#include <warpnest/tuning.hpp>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

int main() try {
  const wn::context where = wn::context::gpu_available() ? wn::context() : wn::context::reference();
  const wn::buffer<double> a(where, {1.0, 2.0}), b(where, {3.0, 4.0});
  wn::buffer<double> c(where, 1);
  wn::gemm(where, a.view(1, 2), b.view(2, 1), c.view(1, 1));
  std::printf("%g\n", c.download().front());
  try {
    wn::tuning::tune(where, {});
  } catch (const wn::error& refusal) {
    return refusal.code() == wn::errc::invalid_argument ? 0 : 1;
  }
  return 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
