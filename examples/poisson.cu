/// Solves -Δu = f on a deformed box of spectral elements, by conjugate gradients, and shows the error falling
/// exponentially with the points of an element. With --reference it runs small cases on the host.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <numbers>
#include <string_view>
#include <warpnest/nest.cuh>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace poisson {

using std::numbers::pi;
using vector3 = std::array<double, 3>;

/// A point on a corner belongs to eight elements.
constexpr int most_copies = 8;

double solution(const vector3& x) { return std::sin(pi * x[0]) * std::sin(pi * x[1]) * std::sin(pi * x[2]); }

/// The unit cube in elements, with each element's own copy of the points that it shares.
struct mesh {
  int n;
  wn::layout shape;
  std::array<std::vector<double>, 3> coordinates;
  std::vector<double> weight;  ///< Of the quadrature on the reference element.
  std::vector<int> copies;     ///< For each point, all those at its place, and then -1. None on the boundary.
  std::vector<double> share;   ///< One over their number.

  mesh(int elements_along, int points)
      : n(points), shape(wn::row_major(elements_along * elements_along * elements_along, n, n, n)) {
    const std::vector<double> nodes = wn::spectral::gll_nodes(n), weights = wn::spectral::gll_weights(n);
    std::map<std::array<int, 3>, std::vector<int>> at_place;
    for (int point = 0; point < shape.size(); ++point) {
      std::array<int, 3> place{};
      vector3 x{};
      double product = 1;
      for (int axis = 0, node = point, element = point / (n * n * n); axis < 3;
           ++axis, node /= n, element /= elements_along) {
        place[axis] = element % elements_along * (n - 1) + node % n;
        x[axis] = (element % elements_along + (1 + nodes[node % n]) / 2) / elements_along;
        product *= weights[node % n];
      }
      const double bulge = 0.04 * solution(x);  // It leaves the boundary in place.
      for (int axis = 0; axis < 3; ++axis) coordinates[axis].push_back(x[axis] + (axis + 1) * bulge);
      weight.push_back(product);
      if (std::ranges::none_of(place, [&](int index) { return index % (elements_along * (n - 1)) == 0; }))
        at_place[place].push_back(point);
    }
    copies.assign(most_copies * weight.size(), -1);
    share.assign(weight.size(), 0);
    for (const auto& [place, together] : at_place) {
      for (const int point : together) {
        std::ranges::copy(together, copies.begin() + most_copies * point);
        share[point] = 1.0 / static_cast<double>(together.size());
      }
    }
  }

  [[nodiscard]] vector3 position(std::size_t point) const {
    return {coordinates[0][point], coordinates[1][point], coordinates[2][point]};
  }
};

/// The factors, as [6][point], and the right-hand side before it is assembled.
struct discretisation {
  std::vector<double> factors, load;
};

discretisation discretise(const wn::context& where, const mesh& box, const wn::view<const double>& d) {
  const std::size_t points = box.weight.size();
  std::array<std::vector<double>, 3> slopes;  // Of each coordinate, as [r, s or t][point].
  for (int axis = 0; axis < 3; ++axis) {
    const wn::buffer<double> x(where, box.coordinates[axis]);
    wn::buffer<double> all(where, 3 * points);
    const auto part = [&](int number) { return wn::view{all.data() + number * points, box.shape}; };
    wn::spectral::gradient(where, d, x.view(box.shape), part(0), part(1), part(2));
    slopes[axis] = all.download();
  }
  discretisation made{std::vector<double>(6 * points), std::vector<double>(points)};
  for (std::size_t p = 0; p < points; ++p) {
    const auto jacobian = [&](int x, int r) { return slopes[x % 3][r % 3 * points + p]; };
    const auto cofactor = [&](int x, int r) {
      return jacobian(x + 1, r + 1) * jacobian(x + 2, r + 2) - jacobian(x + 1, r + 2) * jacobian(x + 2, r + 1);
    };
    const double volume =
        jacobian(0, 0) * cofactor(0, 0) + jacobian(1, 0) * cofactor(1, 0) + jacobian(2, 0) * cofactor(2, 0);
    for (int r = 0, component = 0; r < 3; ++r) {
      for (int s = r; s < 3; ++s, ++component) {
        for (int x = 0; x < 3; ++x)
          made.factors[component * points + p] += box.weight[p] * cofactor(x, r) * cofactor(x, s) / volume;
      }
    }
    made.load[p] = box.weight[p] * volume * 3 * pi * pi * solution(box.position(p));
  }
  return made;
}

/// Gives each point the sum over its copies.
void assemble(const wn::context& where, const wn::buffer<int>& table, const double* from, double* to,
              cudaStream_t stream) {
  const int* const copies = table.data();
  wn::nest<double>(
      where, wn::extents{table.size() / most_copies}, wn::extents{most_copies},
      [=] __host__ __device__(int point, int copy) {
        const int other = copies[most_copies * point + copy];
        return other < 0 ? 0.0 : from[other];
      },
      [=] __host__ __device__(int point, double sum) { to[point] = sum; }, {.stream = stream});
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Captures some work as a graph, and returns a function that replays it.
std::function<void()> captured(const std::function<void(cudaStream_t)>& enqueue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  enqueue(cudaStreamPerThread);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphDestroy(graph));
  return [owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
    check(cudaGraphLaunch(owner.get(), nullptr));
  };
}

/// Prints the iterations and the largest error, and returns that error.
double solve(const wn::context& where, bool on_gpu, const mesh& box) {
  const wn::buffer<double> d(where, wn::spectral::derivative_matrix(wn::spectral::gll_nodes(box.n))),
      share(where, box.share);
  const discretisation made = discretise(where, box, d.view(box.n, box.n));
  const wn::buffer<double> factors(where, made.factors);
  const wn::buffer<int> copies(where, box.copies);
  const std::vector<double> zeros(made.load.size());
  wn::buffer<double> u(where, zeros), residual(where, zeros), direction(where, zeros), local(where, made.load),
      product(where, zeros);
  wn::buffer<double> squared(where, 1), before(where, 1), curvature(where, 1);
  const auto field = [&](auto& values) { return values.view(box.shape); };
  const auto factor = [&](int number) { return wn::view{factors.data() + number * zeros.size(), box.shape}; };

  assemble(where, copies, local.data(), residual.data(), nullptr);
  wn::axpby(where, field(residual), field(direction));
  wn::weighted_dot(where, field(residual), field(residual), field(share), squared.view());
  const double goal = 1e-26 * squared.download().front();

  const auto iterate = [&](cudaStream_t stream) {
    const auto ratio = wn::scalar<double>::ratio;
    wn::spectral::laplacian(where, d.view(box.n, box.n), field(direction),
                            {factor(0), factor(1), factor(2), factor(3), factor(4), factor(5)}, field(local),
                            {.stream = stream});
    assemble(where, copies, local.data(), product.data(), stream);
    wn::weighted_dot(where, field(direction), field(product), field(share), curvature.view(), {.stream = stream});
    wn::axpby(where, field(direction), field(u), {ratio(squared.data(), curvature.data(), 1), 1, stream});
    wn::axpby(where, field(product), field(residual), {ratio(squared.data(), curvature.data(), -1), 1, stream});
    wn::axpby(where, squared.view(), before.view(), {1, 0, stream});
    wn::weighted_dot(where, field(residual), field(residual), field(share), squared.view(), {.stream = stream});
    wn::axpby(where, field(residual), field(direction), {1, ratio(squared.data(), before.data(), 1), stream});
  };
  const std::function<void()> iteration = on_gpu ? captured(iterate) : [&] { iterate(nullptr); };
  int iterations = 0;
  for (; iterations < 10000 && squared.download().front() > goal; iterations += 5) {
    for (int step = 0; step < 5; ++step) iteration();
  }

  double error = 0;
  const std::vector<double> result = u.download();
  for (std::size_t p = 0; p < result.size(); ++p) {
    const double difference = std::abs(result[p] - solution(box.position(p)));
    if (difference > error || std::isnan(difference)) error = difference;
  }
  std::printf("%3d %11d %10.1e\n", box.n, iterations, error);
  return error;
}

}  // namespace poisson

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: poisson [--reference]\n", stderr);
    return 2;
  }
  const wn::context where = on_gpu ? wn::context() : wn::context::reference();
  const int elements_along = on_gpu ? 3 : 2;
  std::printf("Poisson's equation on %d deformed elements\n  n  iterations      error\n",
              elements_along * elements_along * elements_along);
  bool converges = true;
  double before = 1;
  for (int n = 4; n <= (on_gpu ? 12 : 8); n += 2) {
    const double error = poisson::solve(where, on_gpu, poisson::mesh(elements_along, n));
    converges = converges && error < before / 10;
    before = error;
  }
  std::puts(converges ? "Each two more points gain a digit or more." : "WRONG: the error does not fall as it should.");
  return converges ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
