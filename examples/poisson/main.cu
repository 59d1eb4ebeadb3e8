/// Solves -Δu = f on a deformed box of spectral elements, by conjugate gradients. Under MPI each rank takes some
/// layers.
#include <cstdio>
#include <functional>
#include <limits>
#include <string>
#include <warpnest/nest.cuh>
#include <warpnest/tuning.hpp>

#include "mesh.hpp"
#include "ranks.hpp"

namespace poisson {

constexpr const char* usage =
    "Usage: poisson [--reference] [--tune] [ELEMENTS POINTS]\n"
    "Solves on ELEMENTS^3 elements of POINTS^3 points, or else shows the error falling as the points grow.\n"
    "--reference runs on the host. --tune first tunes this program's own kernel.\n";
constexpr int most_iterations = 10000;

/// Gives each point the sum over its copies on this rank.
void assemble(const wn::context& ctx, const wn::buffer<int>& table, const double* from, double* to,
              cudaStream_t stream) {
  const int* const copies = table.data();
  wn::nest<double>(
      ctx, wn::extents{table.size() / most_copies}, wn::extents{most_copies},
      [=] __host__ __device__(int point, int copy) {
        const int other = copies[most_copies * point + copy];
        return other < 0 ? 0.0 : from[other];
      },
      [=] __host__ __device__(int point, double sum) { to[point] = sum; }, {.name = "assemble", .stream = stream});
}

/// Adds the neighbours' sums to the lowest and the highest face. They pass through the host, so any MPI will do.
void exchange_faces(const wn::context& ctx, const ranks& team, const mesh& box, const wn::view<double>& field,
                    wn::buffer<double>& staging) {
  const wn::index_t elements = box.shape.extent(0);
  const auto bottom = field.sliced(0, 0, box.layer).sliced(1, 0, 1);
  const auto top = field.sliced(0, elements - box.layer, elements).sliced(1, box.n - 1, box.n);
  const auto packed = staging.view(box.layer, 1, box.n, box.n);
  const auto passed_on = [&](const wn::view<double>& face, int step) {
    wn::axpby(ctx, face, packed, {1, 0});
    return team.shift(staging.download(), step);
  };
  const std::vector<double> from_above = passed_on(bottom, -1), from_below = passed_on(top, 1);
  staging.upload(from_above);
  wn::axpby(ctx, packed, top);
  staging.upload(from_below);
  wn::axpby(ctx, packed, bottom);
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

struct outcome {
  int iterations = 0;
  double error = 0;   ///< The largest.
  double moment = 0;  ///< A weighted sum of the solution, by which two runs can be compared.
};

outcome judge(const ranks& team, const mesh& box, const std::vector<double>& u, int iterations) {
  double error = 0, moment = 0;
  for (std::size_t p = 0; p < u.size(); ++p) {
    const vector3 x = box.position(p);
    error = std::isnan(u[p]) ? std::numeric_limits<double>::infinity() : std::max(error, std::abs(u[p] - solution(x)));
    moment += box.share[p] * u[p] * (1 + x[0] + 2 * x[1] + 4 * x[2]);
  }
  return {iterations, team.max(error), team.sum(moment)};
}

outcome solve(const wn::context& ctx, const ranks& team, const mesh& box, bool tune) {
  const wn::buffer<double> d(ctx, wn::spectral::derivative_matrix(wn::spectral::gll_nodes(box.n))),
      share(ctx, box.share);
  const discretisation made = discretise(ctx, box, d.view(box.n, box.n));
  const wn::buffer<double> factors(ctx, made.factors);
  const wn::buffer<int> copies(ctx, box.copies);
  const std::vector<double> zeros(made.load.size());
  wn::buffer<double> u(ctx, zeros), residual(ctx, zeros), direction(ctx, zeros), local(ctx, made.load),
      product(ctx, zeros);
  wn::buffer<double> squared(ctx, 1), before(ctx, 1), curvature(ctx, 1);
  const auto field = [&](auto& values) { return values.view(box.shape); };
  const auto factor = [&](int number) { return wn::view{factors.data() + number * zeros.size(), box.shape}; };

  wn::buffer<double> staging(ctx, box.layer * box.n * box.n);
  const auto sum_copies = [&](wn::buffer<double>& to, cudaStream_t stream) {
    assemble(ctx, copies, local.data(), to.data(), stream);
    if (team.count > 1) exchange_faces(ctx, team, box, field(to), staging);
  };
  const auto dot = [&](wn::buffer<double>& x, wn::buffer<double>& y, wn::buffer<double>& result, cudaStream_t stream) {
    wn::weighted_dot(ctx, field(x), field(y), field(share), result.view(), {.stream = stream});
    if (team.count > 1) result.upload({team.sum(result.download().front())});
  };

  if (tune && team.number == 0)
    wn::tuning::tune(ctx, [&] { assemble(ctx, copies, local.data(), residual.data(), nullptr); },
                     {.writes = {residual}});
  sum_copies(residual, nullptr);
  wn::axpby(ctx, field(residual), field(direction));
  dot(residual, residual, squared, nullptr);
  const double goal = 1e-26 * squared.download().front();

  const auto iterate = [&](cudaStream_t stream) {
    using scalar = wn::scalar<double>;
    wn::spectral::laplacian(ctx, d.view(box.n, box.n), field(direction),
                            {factor(0), factor(1), factor(2), factor(3), factor(4), factor(5)}, field(local),
                            {.stream = stream});
    sum_copies(product, stream);
    dot(direction, product, curvature, stream);
    wn::axpby(ctx, field(direction), field(u), {scalar::ratio(squared.data(), curvature.data()), 1, stream});
    wn::axpby(ctx, field(product), field(residual), {scalar::ratio(squared.data(), curvature.data(), -1), 1, stream});
    wn::axpby(ctx, squared.view(), before.view(), {1, 0, stream});
    dot(residual, residual, squared, stream);
    wn::axpby(ctx, field(residual), field(direction), {1, scalar::ratio(squared.data(), before.data()), stream});
  };
  // A graph cannot hold the calls of MPI.
  const bool as_graph = ctx.kind() == wn::context_kind::gpu && team.count == 1;
  const std::function<void()> iteration = as_graph ? captured(iterate) : [&] { iterate(nullptr); };
  int iterations = 0;
  for (; iterations < most_iterations && squared.download().front() > goal; iterations += 5) {
    for (int step = 0; step < 5; ++step) iteration();
  }

  return judge(team, box, u.download(), iterations);
}

/// The ranks of a node take its GPUs in turn. They all share the table and the kernel cache, as any processes do.
wn::context gpu_of(const ranks& team) {
  int devices = 1;
  if (wn::context::gpu_available()) check(cudaGetDeviceCount(&devices));
  const wn::context gpu(team.local_number % devices);
  check(cudaSetDevice(team.local_number % devices));
  return gpu;
}

int run(const ranks& team, std::vector<std::string> words) {
  const bool on_gpu = std::erase(words, "--reference") == 0, tune = std::erase(words, "--tune") > 0;
  const auto number = [&](std::size_t i) {
    const bool is_short_number = words.size() == 2 && !words[i].empty() && words[i].size() < 4 &&
                                 words[i].find_first_not_of("0123456789") == std::string::npos;
    return is_short_number ? std::stoi(words[i]) : 0;
  };
  const int elements = words.empty() ? std::max(on_gpu ? 3 : 2, team.count) : number(0);
  const std::vector points = !words.empty() ? std::vector{number(1)}
                             : on_gpu       ? std::vector{4, 6, 8, 10, 12}
                                            : std::vector{4, 6, 8};
  if (elements < team.count || points.back() < 3 || elements * points.back() > 640) {
    if (team.number == 0)
      std::fprintf(stderr, "%sIt takes an element for each rank, 3 points, and at most 640 points along a side.\n",
                   usage);
    return 2;
  }
  const wn::context ctx = on_gpu ? gpu_of(team) : wn::context::reference();
  if (team.number == 0) {
    std::printf("Poisson's equation on %d deformed elements, over %d %s\n  n  iterations      error  moment\n",
                elements * elements * elements, team.count, team.count == 1 ? "rank" : "ranks");
  }
  bool converges = true;
  double before = 1;
  for (const int n : points) {
    const mesh box(elements, n, elements * team.number / team.count, elements * (team.number + 1) / team.count);
    const outcome result = solve(ctx, team, box, tune);
    if (team.number == 0) std::printf("%3d %11d %10.1e  %.14e\n", n, result.iterations, result.error, result.moment);
    converges = converges && result.iterations < most_iterations && result.error < before / 10;
    before = result.error;
  }
  if (team.number == 0 && !converges) std::puts("WRONG: the error does not fall as it should.");
  if (team.number == 0 && converges && points.size() > 1) std::puts("Each two more points gain a digit or more.");
  return converges ? 0 : 1;
}

}  // namespace poisson

int main(int argc, char** argv) {
  const poisson::ranks team(argc, argv);
  try {
    return poisson::run(team, {argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    team.abort(1);
  }
}
