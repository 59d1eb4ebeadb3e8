/// The reference results: `element_formulas` in long double on the host, and with tolerances on the GPU.
#include <cmath>
#include <limits>

#include "cuda/spectral/terms/formulas.hpp"
#include "host/arrays/host_numbers.hpp"
#include "host/ops/spectral/terms/problem.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

template <class T>
struct one_thread {
  core::host_epilogue<T> epilogue;

  template <class Action>
  void each(int count, const Action& action) const {
    for (int at = 0; at < count; ++at) action(at);
  }
  void store(int /*output*/, T* address, long double value) const { epilogue.store(address, value); }
  static long double positive(long double value) {
    return value > 0 && std::isfinite(value) ? value : std::numeric_limits<long double>::quiet_NaN();
  }
};

/// A GPU cannot check this cheaply, so a test on the host must not hide it.
template <class T>
void check_list(const form& f, const kernels::term_args<T>& g) {
  std::vector<bool> is_listed(g.list != nullptr ? g.elements : 0);
  for (index_t place = 0; g.list != nullptr && place < g.count; ++place) {
    const int number = g.list[place * g.list_stride];
    if (g.element_at(place) < 0)
      refuse("{}: elements[{}] is {}, but must be from 0 to {}", f.title, place, number, g.elements - 1);
    if (is_listed[number]) refuse("{}: elements[{}] is {}, which is already listed", f.title, place, number);
    is_listed[number] = true;
  }
}

}  // namespace

void problem::run_reference(const core::call& args) const {
  core::real_types::dispatch(type(), [&]<class T>(T) {
    const kernels::term_args<T> g = form_.bind<T>(args);
    check_list(form_, g);
    const one_thread<T> team{{g.alpha, g.beta}};
    std::vector<long double> scratch(kernels::term_scratch(g.op, g.n, g.q));
    long double dot = 0;
    for (index_t place = 0; place < g.count; ++place)
      dot += kernels::element_formulas(g, g.element_at(place), scratch.data(), team).run();
    if (g.dot != nullptr) *g.dot = static_cast<T>(dot);
  });
}

void problem::enqueue_samples(const core::call& args) const {
  core::real_types::dispatch(type(), [&]<class T>(T) {
    core::launch_over(kernels::term_instances<T>::samples(), form_.elements * warp_lanes, kernels::term_threads)(
        form_.bind<T>(args), args.stream);
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  constexpr std::string_view doing = "making the expected results";
  core::real_types::dispatch(type(), [&]<class T>(T) {
    kernels::term_expectation to{.relative_tolerance = error_factor * std::numeric_limits<T>::epsilon()};
    if (form_.dot) {
      to.dot = outputs.back();
      for (double* sum : {to.dot.value, to.dot.tolerance})
        core::check(cudaMemsetAsync(sum, 0, sizeof(double), args.stream), doing);
    }
    std::ranges::copy(outputs.first(outputs.size() - (form_.dot ? 1 : 0)), to.of);
    kernels::term_args<T> g = form_.bind<T>(args);
    const index_t bytes = 2 * index_t{sizeof(double)} * std::max(1, kernels::term_scratch(g.op, g.n, g.q));
    const index_t blocks = std::clamp<index_t>(std::min((index_t{1} << 28) / bytes, g.count), 1, 1024);
    core::check(cudaMallocAsync(&g.scratch, blocks * bytes, args.stream), doing);
    core::launch_over(kernels::term_instances<T>::expected(), blocks * kernels::term_threads, kernels::term_threads)
        .with_addresses({&g, &to}, args.stream);
    core::check(cudaFreeAsync(g.scratch, args.stream), doing);
  });
}

}  // namespace warpnest::ops::spectral::terms
