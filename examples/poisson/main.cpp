/// Solves -∇·(κ ∇u) = f on a deformed box of spectral elements, by conjugate gradients with Jacobi's preconditioner.
/// Under MPI each rank takes some layers. The iteration has no kernel of its own.
#include <chrono>
#include <cstdio>
#include <limits>
#include <string>

#include "equation.hpp"

namespace poisson {
namespace {

constexpr const char* usage =
    "Usage: poisson [--reference] [--trilinear] [ELEMENTS POINTS]\n"
    "Solves on ELEMENTS^3 elements of POINTS^3 points, or else shows the error falling as the points grow.\n"
    "--reference runs on the host. --trilinear has straight edges, and recomputes the geometric factors.\n";
/// The residual is looked at after each round, which has an even number of iterations.
constexpr int most_iterations = 10000, iterations_in_round = 12;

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
  double seconds = 0;  ///< Of one iteration.
  double error = 0;    ///< The largest.
  double moment = 0;   ///< A weighted sum of the solution, by which two runs can be compared.
};

outcome judge(const ranks& team, const mesh& box, const std::vector<double>& u, int iterations, double seconds) {
  const std::vector<double> exact = box.sampled(solution);
  const std::vector<double> lever = box.sampled([](const vector3& x) { return 1 + x[0] + 2 * x[1] + 4 * x[2]; });
  double error = 0, moment = 0;
  for (std::size_t p = 0; p < u.size(); ++p) {
    error = std::isnan(u[p]) ? std::numeric_limits<double>::infinity() : std::max(error, std::abs(u[p] - exact[p]));
    moment += box.share[p] * u[p] * lever[p];
  }
  return {iterations, seconds, team.max(error), team.sum(moment)};
}

outcome solve(const wn::context& ctx, const ranks& team, const mesh& box, bool is_trilinear) {
  using scalar = wn::scalar<double>;
  equation system(ctx, team, box, is_trilinear);
  // The preconditioned residual z is never stored, so the dot r·z is weighted by the inverse diagonal.
  std::vector<double> inverse = system.assembled_diagonal(), weights = box.share;
  for (std::size_t p = 0; p < inverse.size(); ++p) weights[p] *= inverse[p] = weights[p] > 0 ? 1 / inverse[p] : 0;
  const wn::buffer<double> jacobi(ctx, inverse), weight(ctx, weights);
  const std::vector<double> zeros(inverse.size());
  wn::buffer<double> u(ctx, zeros), r = system.assembled_load(), p(ctx, zeros), w(ctx, zeros);
  wn::buffer<double> r_z(ctx, 1), next_r_z(ctx, 1), p_w(ctx, 1);
  const auto field = [&](auto& values) { return values.view(box.shape); };
  const auto over_ranks = [&](wn::buffer<double>& dot) {
    if (team.count > 1) dot.upload({team.sum(dot.download().front())});
  };

  wn::update(ctx, {{.x = field(r), .y = field(p), .beta = 0, .factor = field(jacobi)}});
  wn::weighted_dot(ctx, field(r), field(r), field(weight), r_z.view());
  over_ranks(r_z);
  const double goal = 1e-26 * r_z.download().front();

  const auto iterate = [&](cudaStream_t stream) {
    for (int iteration = 0; iteration < iterations_in_round; ++iteration) {
      system.apply(field(p), field(w), p_w, stream);
      wn::update(ctx, {{.x = field(w), .y = field(r), .alpha = scalar::ratio(r_z.data(), p_w.data(), -1)}},
                 {.dot = next_r_z.data(), .weight = field(weight), .stream = stream});
      over_ranks(next_r_z);
      wn::update(
          ctx,
          {{.x = field(p), .y = field(u), .alpha = scalar::ratio(r_z.data(), p_w.data())},
           {.x = field(r), .y = field(p), .beta = scalar::ratio(next_r_z.data(), r_z.data()), .factor = field(jacobi)}},
          {.stream = stream});
      std::swap(r_z, next_r_z);
    }
  };
  // A graph cannot hold the calls of MPI.
  const bool as_graph = ctx.kind() == wn::context_kind::gpu && team.count == 1;
  const std::function<void()> round = as_graph ? captured(iterate) : [&] { iterate(nullptr); };
  // The first round also plans and compiles, so the fastest one is timed.
  int iterations = 0;
  double seconds = std::numeric_limits<double>::infinity();
  for (double left = 2 * goal; iterations < most_iterations && left > goal; iterations += iterations_in_round) {
    const auto start = std::chrono::steady_clock::now();
    round();
    left = r_z.download().front();
    seconds = std::min(seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return judge(team, box, u.download(), iterations, seconds / iterations_in_round);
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
  const bool on_gpu = std::erase(words, "--reference") == 0, is_trilinear = std::erase(words, "--trilinear") > 0;
  const auto number = [&](std::size_t i) {
    const bool is_short_number = words.size() == 2 && !words[i].empty() && words[i].size() < 4 &&
                                 words[i].find_first_not_of("0123456789") == std::string::npos;
    return is_short_number ? std::stoi(words[i]) : 0;
  };
  const int elements = words.empty() ? std::max(on_gpu ? 3 : 2, team.count) : number(0);
  const std::vector points = !words.empty() ? std::vector{number(1)}
                             : on_gpu       ? std::vector{4, 6, 8, 10, 12}
                                            : std::vector{4, 6, 8};
  if (elements < std::max(2, team.count) || points.back() < 3 || elements * points.back() > 640) {
    if (team.number == 0)
      std::fprintf(stderr,
                   "%sIt takes 2 elements and one for each rank, 3 points, and at most 640 points along a side.\n",
                   usage);
    return 2;
  }
  const wn::context ctx = on_gpu ? gpu_of(team) : wn::context::reference();
  if (team.number == 0) {
    std::printf(
        "Poisson's equation on %d deformed elements, over %d %s\n"
        "  n  iterations      error  moment                us each  million DOF/s\n",
        elements * elements * elements, team.count, team.count == 1 ? "rank" : "ranks");
  }
  bool converges = true;
  double before = 1;
  for (const int n : points) {
    const mesh box(team, elements, n, is_trilinear);
    const outcome result = solve(ctx, team, box, is_trilinear);
    if (team.number == 0) {
      std::printf("%3d %11d %10.1e  %.14e %8.1f %14.1f\n", n, result.iterations, result.error, result.moment,
                  1e6 * result.seconds, 1e-6 * std::pow(box.points_along() - 2, 3) / result.seconds);
    }
    converges = converges && result.iterations < most_iterations && result.error < before / 10;
    before = result.error;
  }
  if (team.number == 0 && !converges) std::puts("WRONG: the error does not fall as it should.");
  if (team.number == 0 && converges && points.size() > 1) std::puts("Each two more points gain a digit or more.");
  return converges ? 0 : 1;
}

}  // namespace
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
