/// Times `nest` on the six-loop field sum against hand-written kernels with one thread, or one block, per cell.
/// Usage: warpnest-nest-bench [PIN...]
#include <cmath>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <random>

#include "tuning/timer.hpp"
#include "warpnest/nest.cuh"
#include "warpnest/warpnest.hpp"

namespace wn = warpnest;

namespace field_sum {

struct vector3 {
  double x, y, z;

  __host__ __device__ vector3 operator+(const vector3& more) const { return {x + more.x, y + more.y, z + more.z}; }
};

struct film {
  int nx, ny, layers;
  const double* w;  ///< [p][q][t][s][dj][di]
  const double* m;  ///< [q][s][j][i]
  const double* scale;
  double* h;

  [[nodiscard]] __host__ __device__ int cells() const { return nx * ny * layers; }

  [[nodiscard]] __device__ vector3 term(int t, int j, int i, int s, int jj, int ii) const {
    const int source = (s * ny + jj) * nx + ii, table = cells() * layers;
    const double* const entry = w + ((t * layers + s) * ny + abs(j - jj)) * nx + abs(i - ii);
    const double mx = m[source], my = m[cells() + source], mz = m[2 * cells() + source];
    const auto row = [&](int p) {
      return scale[source] *
             (entry[3 * p * table] * mx + entry[(3 * p + 1) * table] * my + entry[(3 * p + 2) * table] * mz);
    };
    return {row(0), row(1), row(2)};
  }

  __device__ void store(int t, int j, int i, const vector3& sum) const {
    const int cell = (t * ny + j) * nx + i;
    h[cell] = sum.x;
    h[cells() + cell] = sum.y;
    h[2 * cells() + cell] = sum.z;
  }
};

__global__ void thread_a_cell(film f) {
  const int cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell >= f.cells()) return;
  const int i = cell % f.nx, j = cell / f.nx % f.ny, t = cell / f.nx / f.ny;
  vector3 sum{};
  for (int s = 0; s < f.layers; ++s) {
    for (int jj = 0; jj < f.ny; ++jj) {
      for (int ii = 0; ii < f.nx; ++ii) sum = sum + f.term(t, j, i, s, jj, ii);
    }
  }
  f.store(t, j, i, sum);
}

template <int Threads>
__global__ void block_a_cell(film f) {
  __shared__ typename cub::BlockReduce<vector3, Threads>::TempStorage scratch;
  const int cell = static_cast<int>(blockIdx.x);
  const int i = cell % f.nx, j = cell / f.nx % f.ny, t = cell / f.nx / f.ny;
  vector3 sum{};
  for (int source = static_cast<int>(threadIdx.x); source < f.cells(); source += Threads)
    sum = sum + f.term(t, j, i, source / f.nx / f.ny, source / f.nx % f.ny, source % f.nx);
  sum = cub::BlockReduce<vector3, Threads>(scratch).Reduce(sum, cuda::std::plus<>{});
  if (threadIdx.x == 0) f.store(t, j, i, sum);
}

void by_nest(const wn::context& gpu, const film& f, const wn::nest_options& options) {
  const wn::extents cells{f.layers, f.ny, f.nx};
  wn::nest<vector3>(
      gpu, cells, cells,
      [=] __device__(int t, int j, int i, int s, int jj, int ii) { return f.term(t, j, i, s, jj, ii); },
      [=] __device__(int t, int j, int i, const vector3& sum) { f.store(t, j, i, sum); }, options);
}

wn::buffer<double> random_values(const wn::context& gpu, int count) {
  std::mt19937 generator(count);
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(0.5, 1.0)(generator);
  return {gpu, values};
}

bool compare(const wn::context& gpu, int nx, int ny, int layers, const std::vector<std::string>& pins) {
  const int cells = nx * ny * layers;
  const auto w = random_values(gpu, 9 * cells * layers), m = random_values(gpu, 3 * cells),
             scale = random_values(gpu, cells);
  wn::buffer<double> h(gpu, 3 * cells);
  const film f{nx, ny, layers, w.data(), m.data(), scale.data(), h.data()};
  const auto owner = wn::tuning::make_stream();
  cudaStream_t stream = owner.get();
  std::vector<double> expected;
  bool all_right = true;
  const auto report = [&](const std::string& name, const std::function<void()>& enqueue) {
    h.upload(std::vector<double>(h.size(), NAN));
    const double time = wn::tuning::time_microseconds(stream, enqueue);
    if (expected.empty()) expected = h.download();
    const bool right =
        std::ranges::equal(h.download(), expected, [](double x, double y) { return std::abs(x - y) < 1e-12 * y; });
    std::printf("%dx%dx%d %9.2f us  %s%s\n", nx, ny, layers, time, name.c_str(), right ? "" : ", WRONG");
    all_right = all_right && right;
  };
  report("a thread a cell", [&] { thread_a_cell<<<(cells + 31) / 32, 32, 0, stream>>>(f); });
  report("a block of 64 a cell", [&] { block_a_cell<64><<<cells, 64, 0, stream>>>(f); });
  report("a block of 128 a cell", [&] { block_a_cell<128><<<cells, 128, 0, stream>>>(f); });
  report("a block of 256 a cell", [&] { block_a_cell<256><<<cells, 256, 0, stream>>>(f); });
  for (const std::string& pin : pins) {
    const std::string name = pin.empty() ? "nest" : "nest with " + pin;
    report(name, [&] { by_nest(gpu, f, {.pin = pin, .stream = stream}); });
    report(name + ", along the outer loop",
           [&] { by_nest(gpu, f, {.adjacent = wn::nest_loop::last_outer, .pin = pin, .stream = stream}); });
  }
  return all_right;
}

}  // namespace field_sum

int main(int argc, char** argv) try {
  const wn::context gpu;
  std::vector<std::string> pins(argv, argv + argc);
  pins.front().clear();
  bool all_right = true;
  for (const auto& [nx, ny, layers] : {std::array{32, 32, 1}, {40, 40, 1}, {64, 64, 1}, {37, 29, 3}})
    all_right = field_sum::compare(gpu, nx, ny, layers, pins) && all_right;
  return all_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
