/// The demagnetising field of a uniform prism against Aharoni's factors, and a small film timed against the same loop
/// on one CPU core. With --reference it runs small grids on the host.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <string_view>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;
using values = std::vector<double>;

namespace {

/// The equal parts of an array, each in one layout.
template <class T>
std::vector<wn::view<T>> parts(T* data, const wn::layout& shape, int count) {
  std::vector<wn::view<T>> all;
  for (int i = 0; i < count; ++i) all.emplace_back(data + i * shape.size(), shape);
  return all;
}

/// The mean field of a 500 x 125 x 3 prism does not depend on the cells that it is cut into.
bool prism_is_right(const wn::context& ctx, const std::array<wn::index_t, 3>& cells) {
  const std::array aharoni{0.009179670364539, 0.038176123052828, 0.95264420658263};
  std::array cell{500.0, 125.0, 3.0};
  for (int axis = 0; axis < 3; ++axis) cell[axis] /= static_cast<double>(cells[axis]);
  const wn::layout grid = wn::row_major(cells[2], cells[1], cells[0]);
  const wn::buffer<double> m(ctx, values(3 * grid.size(), 1));
  wn::buffer<double> h(ctx, m.size());

  const wn::field_plan<double> demag(ctx, wn::demag_tables<double>(ctx, cells, cell), {{3, grid}, {3, grid}});
  demag(parts(m.data(), grid, 3), parts(h.data(), grid, 3), {.alpha = -1});

  std::fputs(demag.explain().c_str(), stdout);
  const values field = h.download();
  bool right = true;
  for (int axis = 0; axis < 3; ++axis) {
    const auto first = field.begin() + axis * grid.size();
    const double factor = -std::accumulate(first, first + grid.size(), 0.0) / static_cast<double>(grid.size());
    std::printf("N%c%c is %.12f, and Aharoni's factor %.12f.\n", "xyz"[axis], "xyz"[axis], factor, aharoni[axis]);
    right = right && std::abs(factor - aharoni[axis]) < 1e-10;
  }
  return right;
}

values loop_on_one_core(int side, const values& tables, const values& scale, const values& m) {
  const int cells = side * side;
  values h(m.size());
  for (int target = 0; target < cells; ++target) {
    std::array<double, 3> sum{};
    for (int j = 0; j < side; ++j) {
      for (int i = 0; i < side; ++i) {
        const int source = j * side + i, offset = std::abs(target / side - j) * side + std::abs(target % side - i);
        for (int q = 0; q < 3; ++q) {
          for (int p = 0; p < 3; ++p)
            sum[p] += tables[(3 * p + q) * cells + offset] * (scale[source] * m[q * cells + source]);
        }
      }
    }
    for (int p = 0; p < 3; ++p) h[p * cells + target] = sum[p];
  }
  return h;
}

/// The best of three.
template <class Action>
double microseconds_of(const Action& action) {
  double best = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    action();
    best = std::min(best, std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

bool film_is_right(const wn::context& ctx, int side, int runs) {
  const wn::layout grid = wn::row_major(side, side);
  std::mt19937 generator(side);
  const auto random = [&](int arrays) {
    values all(arrays * grid.size());
    std::ranges::generate(all, [&] { return std::uniform_real_distribution(-1.0, 1.0)(generator); });
    return all;
  };
  const values tables = random(9), host_scale = random(1), host_m = random(3);
  values expected;
  const double on_core = microseconds_of([&] { expected = loop_on_one_core(side, tables, host_scale, host_m); });

  const wn::buffer<double> scale(ctx, host_scale), m(ctx, host_m);
  wn::buffer<double> h(ctx, m.size());
  const wn::field_plan<double> plan(ctx, {ctx, parts(tables.data(), grid, 9)}, {{3, grid}, {3, grid}, grid});
  const auto sources = parts(m.data(), grid, 3);
  const auto fields = parts(h.data(), grid, 3);
  const double ours = microseconds_of([&] {
                        for (int run = 0; run < runs; ++run) plan(sources, fields, {.scale = scale.view(grid)});
                        ctx.wait();
                      }) /
                      runs;

  const values field = h.download();
  double worst = 0;
  for (std::size_t i = 0; i < field.size(); ++i) worst = std::max(std::abs(field[i] - expected[i]), worst);
  std::printf("%sOne CPU core takes %.0f us and the plan %.1f us, which is %.1f times as fast. They differ by %.1e.\n",
              plan.explain().c_str(), on_core, ours, on_core / ours, worst);
  return worst < 1e-11;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: demag [--reference]\n", stderr);
    return 2;
  }
  const wn::context ctx = on_gpu ? wn::context() : wn::context::reference();
  const bool prism = on_gpu ? prism_is_right(ctx, {500, 125, 3}) : prism_is_right(ctx, {20, 5, 3});
  const bool film = on_gpu ? film_is_right(ctx, 40, 1000) : film_is_right(ctx, 12, 1);
  return prism && film ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
