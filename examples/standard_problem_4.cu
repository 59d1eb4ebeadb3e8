/// muMAG's standard problem 4 with its first field: a film of permalloy relaxes to an S state, and a field reverses it.
/// warpnest gives the demagnetising field, and one short kernel does the rest of the Landau-Lifshitz-Gilbert equation.
/// With --reference it runs a coarse grid on the host, and needs no GPU.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace {

// In SI units, with fields in tesla.
constexpr double film_length = 500e-9, film_width = 125e-9, film_thickness = 3e-9;
constexpr double saturation = 8e5, exchange_stiffness = 1.3e-11, gyromagnetic_ratio = 1.7595e11;
constexpr double mu0 = 4e-7 * std::numbers::pi, picosecond = 1e-12;

// The published results for 128 x 32 cells.
constexpr double relaxed_mx = 0.96697, relaxed_my = 0.12527, crossing_picoseconds = 138.6;

/// A grid, a time step at which its shortest spin waves are stable, and how far its results may be from those above.
struct resolution {
  int columns, rows;
  double picoseconds;
  double mean_tolerance, crossing_tolerance;
};
constexpr resolution fine{128, 32, 0.5, 1e-4, 0.5}, coarse{32, 8, 5, 1e-2, 3};

struct vector3 {
  double x, y, z;
};
__host__ __device__ vector3 operator+(vector3 a, vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__host__ __device__ vector3 operator*(double s, vector3 a) { return {s * a.x, s * a.y, s * a.z}; }
__host__ __device__ vector3 cross(vector3 a, vector3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
__host__ __device__ vector3 unit(vector3 a) { return 1 / sqrt(a.x * a.x + a.y * a.y + a.z * a.z) * a; }

struct conditions {
  vector3 applied;
  double damping;
};

/// One of the four stages of a classical Runge-Kutta step from `start`. It takes the slope at `from`, adds its share of
/// that to `total`, and writes to `to` the next stage's magnetisation, or after the last stage the step's result.
struct stage {
  int number, columns, rows;
  double along_x, along_y;  ///< The exchange field of a neighbour.
  double seconds;
  conditions now;
  const vector3 *start, *from, *demag;
  vector3 *total, *to;

  __host__ __device__ void update(int cell) const {
    const int column = cell % columns, row = cell / columns;
    // The field's part along m has no torque, so the Laplacian needs no centre, and a free edge just lacks a neighbour.
    vector3 field = now.applied + demag[cell];
    if (column > 0) field = field + along_x * from[cell - 1];
    if (column + 1 < columns) field = field + along_x * from[cell + 1];
    if (row > 0) field = field + along_y * from[cell - columns];
    if (row + 1 < rows) field = field + along_y * from[cell + columns];

    const vector3 m = from[cell], torque = cross(m, field);
    const vector3 change =
        -seconds * gyromagnetic_ratio / (1 + now.damping * now.damping) * (torque + now.damping * cross(m, torque));
    total[cell] = (number == 0 ? start[cell] : total[cell]) + (number == 0 || number == 3 ? 1.0 / 6 : 1.0 / 3) * change;
    to[cell] = unit(number == 3 ? total[cell] : start[cell] + (number == 2 ? 1 : 0.5) * change);
  }
};

/// A thread takes a cell. Bound by the latency of its launch, which programmatic dependent launch hides in part.
__global__ void advance(const stage s) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const int cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell < s.columns * s.rows) s.update(cell);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void launch(const stage& s, cudaStream_t stream) {
  constexpr int threads = 128;
  // Only code that was compiled for sm_90 or later waits for the previous kernel, and so may start before it ends.
  cudaFuncAttributes compiled{};
  check(cudaFuncGetAttributes(&compiled, advance));
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3((s.columns * s.rows + threads - 1) / threads),
                                  dim3(threads),
                                  0,
                                  stream,
                                  &early,
                                  compiled.ptxVersion >= 90 ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, advance, s));
}

class film {
 public:
  film(const wn::context& ctx, const resolution& grid)
      : on_gpu_(ctx.kind() == wn::context_kind::gpu),
        grid_(grid),
        cell_{film_length / grid.columns, film_width / grid.rows, film_thickness},
        component_({grid.rows, grid.columns}, {3 * grid.columns, 3}),
        plan_(ctx, wn::demag_tables<double>(ctx, {grid.columns, grid.rows, 1}, cell_),
              {{3, component_}, {3, component_}}),
        workspace_(ctx, plan_.workspace_bytes()),
        m_(ctx, std::vector(component_.size(), unit({1, 0.1, 0}))),
        first_(ctx, m_.size()),
        second_(ctx, m_.size()),
        total_(ctx, m_.size()),
        demag_(ctx, m_.size()) {}

  void step(const conditions& now, cudaStream_t stream = nullptr) {
    // A stage reads its neighbours, so it never writes the array that it takes the slope at.
    const std::array states{m_.data(), first_.data(), second_.data(), first_.data(), m_.data()};
    const auto exchange = [](double side) { return 2 * exchange_stiffness / (saturation * side * side); };
    for (int number = 0; number < 4; ++number) {
      plan_(components<const double>(states[number]), components<double>(demag_.data()),
            {.alpha = -mu0 * saturation, .stream = stream, .workspace = workspace_.data()});
      const stage s{
          number, grid_.columns, grid_.rows,     exchange(cell_[0]), exchange(cell_[1]), grid_.picoseconds * picosecond,
          now,    m_.data(),     states[number], demag_.data(),      total_.data(),      states[number + 1]};
      if (on_gpu_) {
        launch(s, stream);
      } else {
        for (int cell = 0; cell < s.columns * s.rows; ++cell) s.update(cell);
      }
    }
  }

  [[nodiscard]] vector3 mean() const {
    const std::vector<vector3> all = m_.download();
    return 1 / static_cast<double>(all.size()) * std::accumulate(all.begin(), all.end(), vector3{});
  }

 private:
  template <class T>
  [[nodiscard]] std::vector<wn::view<T>> components(vector3* cells) const {
    T* const x = reinterpret_cast<double*>(cells);
    return {{x, component_}, {x + 1, component_}, {x + 2, component_}};
  }

  bool on_gpu_;
  resolution grid_;
  std::array<double, 3> cell_;
  wn::layout component_;
  wn::field_plan<double> plan_;
  wn::buffer<std::byte> workspace_;  ///< With its own, a graph needs no nodes that allocate.
  wn::buffer<vector3> m_, first_, second_, total_, demag_;
};

/// Replays a graph of 20 steps, and reports what one evaluation of the slope takes.
void step_in_graph(film& sample, const conditions& now, int steps) {
  constexpr int steps_in_graph = 20;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int step = 0; step < steps_in_graph; ++step) sample.step(now, cudaStreamPerThread);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  const std::shared_ptr<CUgraphExec_st> owner(executable, cudaGraphExecDestroy);
  check(cudaGraphDestroy(graph));

  const auto start = std::chrono::steady_clock::now();
  int done = 0;
  for (; done < steps; done += steps_in_graph) check(cudaGraphLaunch(executable, cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::printf("In a graph, an evaluation takes %.1f us.\n", time.count() / (4 * done));
}

/// When the mean mx first crosses zero, or NaN if it has not within a nanosecond.
double picoseconds_to_reverse(film& sample, const resolution& grid) {
  double before = sample.mean().x;
  for (int step = 0; step * grid.picoseconds < 1000; ++step) {
    sample.step({{-24.6e-3, 4.3e-3, 0}, 0.02});
    const double after = sample.mean().x;
    if (after <= 0) return (step + before / (before - after)) * grid.picoseconds;
    before = after;
  }
  return NAN;
}

bool is_right(const wn::context& ctx, const resolution& grid) {
  std::printf("Standard problem 4 on %d x %d cells, on %s\n", grid.columns, grid.rows, ctx.name().c_str());
  film sample(ctx, grid);

  // This damping is near the critical one, and settles the mean to five digits in a nanosecond.
  const conditions relaxing{{}, 0.2};
  const auto steps = static_cast<int>(1000 / grid.picoseconds);
  if (ctx.kind() == wn::context_kind::gpu) {
    step_in_graph(sample, relaxing, steps);
  } else {
    for (int step = 0; step < steps; ++step) sample.step(relaxing);
  }
  const vector3 mean = sample.mean();
  std::printf("The relaxed mean is (%.5f, %.5f, %.5f), and should be within %g of (%.5f, %.5f, 0).\n", mean.x, mean.y,
              mean.z, grid.mean_tolerance, relaxed_mx, relaxed_my);

  const double crossing = picoseconds_to_reverse(sample, grid);
  std::printf("The mean mx crosses zero at %.1f ps, and should within %g of %.1f.\n", crossing, grid.crossing_tolerance,
              crossing_picoseconds);
  return std::abs(mean.x - relaxed_mx) < grid.mean_tolerance && std::abs(mean.y - relaxed_my) < grid.mean_tolerance &&
         std::abs(mean.z) < grid.mean_tolerance && std::abs(crossing - crossing_picoseconds) < grid.crossing_tolerance;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (argc > 2 || (!on_gpu && std::string_view(argv[1]) != "--reference")) {
    std::fputs("Usage: standard_problem_4 [--reference]\n", stderr);
    return 2;
  }
  const bool right = on_gpu ? is_right(wn::context(), fine) : is_right(wn::context::reference(), coarse);
  if (!right) std::puts("WRONG");
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
