/// Solves the heat equation c(x, y, z) du/dt = Δu in the unit cube, with u = 0 on its faces, by Douglas's alternating
/// direction implicit method. The heat capacity c varies along all three axes, so every line has a matrix of its own.
/// It shows that the error is of second order. With --reference it runs smaller grids on the host.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <string_view>
#include <warpnest/nest.cuh>
#include <warpnest/warpnest.hpp>

namespace adi {

namespace wn = warpnest;
using std::numbers::pi;

constexpr double duration = 1;

/// The solution is exp(-t) times this function of each coordinate.
double profile(double x) { return std::sin(pi * x) + 0.1 * std::sin(2 * pi * x); }

/// Minus the profile's second derivative over its value. The capacity is its sum over the coordinates.
double curvature(double x) { return pi * pi * (1 + 0.8 * std::cos(pi * x)) / (1 + 0.2 * std::cos(pi * x)); }

/// A function's values at the n^3 inner points.
template <class Function>
std::vector<double> sampled(int n, const Function& function) {
  const auto at = [n](int index) { return (index % n + 1.0) / (n + 1); };
  std::vector<double> values;
  for (int point = 0; point < n * n * n; ++point)
    values.push_back(function(at(point), at(point / n), at(point / n / n)));
  return values;
}

/// The explicit step: change = time step * Δu / c. `side` is minus half the time step over c h^2.
void predict(const wn::context& ctx, int n, const double* side, const double* u, double* change) {
  wn::nest<double>(
      ctx, wn::extents{n, n, n}, wn::extents{3},
      [=] __host__ __device__(int k, int j, int i, int axis) {
        const int point = (k * n + j) * n + i, index = axis == 0 ? i : axis == 1 ? j : k;
        const int stride = axis == 0 ? 1 : axis == 1 ? n : n * n;
        return (index > 0 ? u[point - stride] : 0) - 2 * u[point] + (index < n - 1 ? u[point + stride] : 0);
      },
      [=] __host__ __device__(int k, int j, int i, double differences) {
        const int point = (k * n + j) * n + i;
        change[point] = -2 * side[point] * differences;
      },
      {.name = "predict", .adjacent = wn::nest_loop::last_outer});
}

/// The largest error at the end, with as many time steps as cells along an axis.
double error_with(const wn::context& ctx, int cells) {
  const int n = cells - 1;
  const auto start = [](double x, double y, double z) { return profile(x) * profile(y) * profile(z); };
  const auto coupling = [&](double x, double y, double z) {
    return duration * cells / 2 / (curvature(x) + curvature(y) + curvature(z));
  };
  const wn::buffer<double> side(ctx, sampled(n, [&](auto... at) { return -coupling(at...); }));
  const wn::buffer<double> middle(ctx, sampled(n, [&](auto... at) { return 1 + 2 * coupling(at...); }));
  wn::buffer<double> u(ctx, sampled(n, start)), change(ctx, u.size());

  const wn::layout grid = wn::row_major(n, n, n);
  for (int step = 0; step < cells; ++step) {
    predict(ctx, n, side.data(), u.data(), change.data());
    for (int axis = 0; axis < 3; ++axis) {
      wn::solve_banded(ctx, {side.view(grid), middle.view(grid), side.view(grid)}, change.view(grid), change.view(grid),
                       axis);
    }
    wn::axpby(ctx, change.view(grid), u.view(grid));
  }

  const std::vector<double> found = u.download(), initial = sampled(n, start);
  double error = 0;
  for (std::size_t point = 0; point < found.size(); ++point) {
    const double here = std::abs(found[point] - std::exp(-duration) * initial[point]);
    error = here > error || std::isnan(here) ? here : error;
  }
  return error;
}

bool converges(const wn::context& ctx, int most_cells) {
  std::puts("cells      error  order");
  double before = error_with(ctx, 8);
  std::printf("%5d %10.2e\n", 8, before);
  bool is_second_order = true;
  for (int cells = 16; cells <= most_cells; cells *= 2) {
    const double error = error_with(ctx, cells), order = std::log2(before / error);
    std::printf("%5d %10.2e %6.2f\n", cells, error, order);
    is_second_order = is_second_order && std::abs(order - 2) < 0.1;
    before = error;
  }
  std::puts(is_second_order ? "Halving the cell and the time step quarters the error." : "WRONG: the order is not 2.");
  return is_second_order;
}

}  // namespace adi

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: adi [--reference]\n", stderr);
    return 2;
  }
  return adi::converges(on_gpu ? warpnest::context() : warpnest::context::reference(), on_gpu ? 256 : 32) ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
