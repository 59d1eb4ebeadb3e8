#include <cstdio>
#include <warpnest/tuning.hpp>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

int main() try {
  const wn::context ctx = wn::context::gpu_available() ? wn::context() : wn::context::reference();
  const wn::buffer<double> a(ctx, {1.0, 2.0}), b(ctx, {3.0, 4.0});
  wn::buffer<double> c(ctx, 1);
  wn::gemm(ctx, a.view(1, 2), b.view(2, 1), c.view(1, 1));
  std::printf("%g\n", c.download().front());
  try {
    wn::tuning::tune(ctx, {}, {});
  } catch (const wn::error& refusal) {
    return refusal.code() == wn::errc::invalid_argument ? 0 : 1;
  }
  return 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
