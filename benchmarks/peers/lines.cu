/// Baselines for the line solves, with one thread per line: one treats Γ as dense, and one as a sparse matrix.
#include <memory>

#include "benchmarks/peers/peers.hpp"
#include "host/arrays/element_types.hpp"
#include "host/ops/lines/problem.hpp"

namespace warpnest::bench {
namespace {

using kernels::line_in;
using kernels::line_out;

constexpr int threads = 128;

template <class T>
struct system_on_gpu {
  int rank, band;
  const T* factor;
  const T* gamma;  ///< Null if it is absent.
  /// The nonzeros of Γ, in compressed sparse row (CSR) form.
  const int *starts, *columns;
  const T* values;
};

template <class T, bool SkipsZeros>
__global__ void loop(const __grid_constant__ kernels::lines_args<T> g, const system_on_gpu<T>* __restrict__ systems,
                     T* scratch) {
  const index_t line = kernels::global_thread(), lines = g.places.count;
  if (line >= lines) return;
  kernels::offsets at[1];
  g.places.locate(line, 0, at);
  const system_on_gpu<T> s = systems[at[0].of[kernels::line_variable] % g.variables];
  const auto b = [&](int k) { return g.in[at[0].of[line_in] + k * g.stride[0].of[line_in]]; };
  const auto out = [&](int k) -> T& { return g.out[at[0].of[line_out] + k * g.stride[0].of[line_out]]; };
  const auto x = [&](int m) -> T& { return scratch[m * lines + line]; };

  for (int m = 0; m < s.rank; ++m) {
    T sum = s.gamma == nullptr ? b(m) : 0;
    if (s.gamma != nullptr && SkipsZeros) {
      for (int entry = s.starts[m]; entry < s.starts[m + 1]; ++entry) sum += s.values[entry] * b(s.columns[entry]);
    } else if (s.gamma != nullptr) {
      for (int k = 0; k < g.length; ++k) sum += s.gamma[g.length * m + k] * b(k);
    }
    for (int d = 1; d < s.band && d <= m; ++d) sum -= s.factor[m * s.band + d] * x(m - d);
    x(m) = sum / s.factor[m * s.band];
  }
  for (int m = s.rank - 1; m >= 0; --m) {
    T sum = x(m);
    for (int d = 1; d < s.band && m + d < s.rank; ++d) sum -= s.factor[(m + d) * s.band + d] * x(m + d);
    x(m) = sum / s.factor[m * s.band];
  }
  for (int k = 0; k < g.length; ++k) {
    T sum = s.gamma == nullptr ? x(k) : 0;
    if (s.gamma != nullptr && SkipsZeros) {
      for (int entry = s.starts[s.rank + k]; entry < s.starts[s.rank + k + 1]; ++entry)
        sum += s.values[entry] * x(s.columns[entry]);
    } else if (s.gamma != nullptr) {
      for (int m = 0; m < s.rank; ++m) sum += s.gamma[g.length * m + k] * x(m);
    }
    out(k) = sum;
  }
}

template <class T>
class loops_on_gpu {
 public:
  loops_on_gpu(const context& gpu, const ops::lines::problem& task, const core::call& args)
      : memory_(gpu), scratch_(gpu, task.operands().back().shape.size()), stream_(args.stream) {
    core::call now = args;
    for (const ops::lines::form& f : task.canonical()) {
      const ops::lines::operator_set& set = f.operators(args);
      std::vector<system_on_gpu<T>> distinct, of_variable;
      for (const ops::lines::line_matrices& m : set.operators) distinct.push_back(upload_system(m));
      for (const int number : set.operator_of) of_variable.push_back(distinct[number]);
      sweeps_.emplace_back(f.bind<T>(now, core::collapse(f.across)), memory_.add(of_variable));
      now.data[0] = now.data[1];
    }
  }

  template <bool SkipsZeros>
  void enqueue() {
    for (const auto& [g, systems] : sweeps_)
      loop<T, SkipsZeros>
          <<<kernels::ceil_div<index_t>(g.places.count, threads), threads, 0, stream_>>>(g, systems, scratch_.data());
  }

 private:
  /// The CSR arrays hold the rows of Γ, and then those of its transpose.
  system_on_gpu<T> upload_system(const ops::lines::line_matrices& m) {
    std::vector<int> starts{0}, columns;
    std::vector<T> values;
    for (int row = 0; row < m.rank + m.length && !m.gamma.empty(); ++row) {
      for (int column = 0; column < (row < m.rank ? m.length : m.rank); ++column) {
        const double value = row < m.rank ? m.g(row, column) : m.g(column, row - m.rank);
        if (value == 0) continue;
        columns.push_back(column);
        values.push_back(static_cast<T>(value));
      }
      starts.push_back(static_cast<int>(values.size()));
    }
    return {m.rank,
            m.band,
            memory_.add(std::vector<T>(m.factor.begin(), m.factor.end())),
            memory_.add(std::vector<T>(m.gamma.begin(), m.gamma.end())),
            memory_.add(starts),
            memory_.add(columns),
            memory_.add(values)};
  }

  core::uploads memory_;
  buffer<T> scratch_;
  cudaStream_t stream_;
  std::vector<std::pair<kernels::lines_args<T>, const system_on_gpu<T>*>> sweeps_;
};

template <class T>
std::vector<peer> both_loops(const context& gpu, const ops::lines::problem& task, const core::call& args) {
  const auto loops = std::make_shared<loops_on_gpu<T>>(gpu, task, args);
  return {{"loop", [loops] { loops->template enqueue<false>(); }},
          {"sparse", [loops] { loops->template enqueue<true>(); }}};
}

std::vector<peer> lines_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const auto& sweeps = dynamic_cast<const ops::lines::problem&>(task);
  for (const ops::lines::form& f : sweeps.canonical()) {
    if (f.lines() == 0 || f.structure.length > ops::lines::longest_serial_line) return {};
  }
  return core::real_types::dispatch(sweeps.canonical().front().type,
                                    [&]<class T>(T) { return both_loops<T>(gpu, sweeps, args); });
}

const peer_source source("lines", lines_peers);

}  // namespace

}  // namespace warpnest::bench
