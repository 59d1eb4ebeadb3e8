/// Smooths a noisy state of 7 variables with a cubic-spline filter along all three axes. Along i each variable has
/// another end condition, and j is periodic. With --reference it runs a small grid on the host.
#include <chrono>
#include <cstdio>
#include <random>
#include <string_view>

#include "examples/splines.hpp"

namespace wn = warpnest;
using splines::end;

namespace {

constexpr int variables = 7, variable_axis = 3;
constexpr double cutoff = 5;  // The wavelength, in nodes, that the filter halves.

end condition(int axis, int variable) {
  if (axis == 1) return end::periodic;
  return axis == 2 ? static_cast<end>(variable) : variable == 2 ? end::r1t0 : end::r0;
}

/// A bump in the middle of the grid, which meets every end condition.
std::vector<double> signal(const wn::layout& state) {
  std::vector<double> values(state.size(), 1);
  for (wn::index_t at = 0; at < state.size(); ++at) {
    for (int axis = 0; axis < 3; ++axis) {
      const double x = static_cast<double>(at / state.stride(axis) % state.extent(axis)) /
                       static_cast<double>(state.extent(axis) - 1);
      values[at] *= std::exp(-30 * (x - 0.5) * (x - 0.5));
    }
  }
  return values;
}

/// The integral of the data against each B-spline of one axis, which is that axis's right-hand side.
std::vector<double> moments(const std::vector<double>& data, const wn::layout& state, int axis) {
  const auto length = static_cast<int>(state.extent(axis));
  std::vector<splines::matrix> mass;
  for (int v = 0; v < variables; ++v)
    mass.push_back(splines::energy_of(length, condition(axis, v), condition(axis, v), 0));
  std::vector<double> result(data.size());
  for (wn::index_t at = 0; at < state.size(); ++at) {
    const auto row = static_cast<int>(at / state.stride(axis) % length);
    for (int column = std::max(0, row - 3); column < std::min(length, row + 4); ++column)
      result[at] += mass[at % variables](row, column) * data[at + (column - row) * state.stride(axis)];
  }
  return result;
}

wn::line_sweep sweep_along(const wn::context& ctx, const wn::layout& state, int axis) {
  std::vector<splines::filter> filters;
  for (int v = 0; v < variables; ++v)
    filters.emplace_back(state.extent(axis), condition(axis, v), condition(axis, v), cutoff);
  std::vector<wn::line_system<double>> systems;
  for (const splines::filter& each : filters) systems.push_back(each.system());
  return {wn::line_operator<double>(ctx, systems), axis};
}

double distance(const std::vector<double>& x, const std::vector<double>& y) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += (x[i] - y[i]) * (x[i] - y[i]);
  return std::sqrt(sum / static_cast<double>(x.size()));
}

bool smooth(const wn::context& ctx, const wn::layout& state) {
  const std::vector<double> clean = signal(state);
  std::vector<double> noisy = clean;
  std::mt19937 generator(state.size());
  for (double& value : noisy) value += std::uniform_real_distribution(-0.2, 0.2)(generator);
  const wn::buffer<double> in(ctx, moments(moments(moments(noisy, state, 0), state, 1), state, 2));
  wn::buffer<double> out(ctx, in.size());

  const wn::lines_plan<double> filter(
      ctx, {sweep_along(ctx, state, 0), sweep_along(ctx, state, 1), sweep_along(ctx, state, 2)},
      {state, state, variable_axis});
  const auto run = [&] {
    const auto start = std::chrono::steady_clock::now();
    filter(in.view(state), out.view(state));
    ctx.wait();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  const double milliseconds = std::min(run(), run());
  const double before = distance(noisy, clean), after = distance(out.download(), clean);
  std::printf("%sThree sweeps take %.2f ms, and the noise falls from %.3f to %.3f.\n", filter.explain().c_str(),
              milliseconds, before, after);
  return after < before / 2;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: spline_smoother [--reference]\n", stderr);
    return 2;
  }
  const int side = on_gpu ? 243 : 35;
  return smooth(on_gpu ? wn::context() : wn::context::reference(), wn::row_major(35, side, side, variables)) ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
