/// warpnest-tune for a copy whose only right candidate is the slowest.
#include <algorithm>

#include "cuda/common/access.cuh"
#include "host/core/text.hpp"
#include "tuning/tune_command.hpp"

namespace {

namespace wn = warpnest;
namespace core = wn::core;
using wn::index_t;

enum class behaviour { idle, one_wrong, overruns, faults, hangs, slow_but_right };

struct copy_args {
  const double* from;
  double* to;
  index_t n;
  behaviour how;
};

__global__ void copy(copy_args args) {
  const index_t i = wn::kernels::global_thread();
  if (args.how == behaviour::faults) __trap();
  // Even the hang ends, after some 20 s, so that it can never hold a GPU for good.
  const int naps = args.how == behaviour::hangs ? 200000 : (args.how == behaviour::slow_but_right ? 1 : 0);
  for (int nap = 0; nap < naps; ++nap) __nanosleep(100000);
  if (i == args.n && args.how == behaviour::overruns) args.to[i] = 0;
  if (i >= args.n || args.how == behaviour::idle) return;
  args.to[i] = args.from[i] + (args.how == behaviour::one_wrong && i == args.n / 2 ? 1e-9 : 0);
}

const core::operation& copy_operation();

class copy_problem final : public core::problem {
 public:
  explicit copy_problem(index_t count)
      : core::problem(
            {{"from", wn::dtype::f64, wn::row_major(count)}, {"to", wn::dtype::f64, wn::row_major(count), true}}),
        n(count) {}

  [[nodiscard]] const core::operation& op() const override { return copy_operation(); }
  [[nodiscard]] core::problem_key key() const override { return {core::cat("copy n=", n), "copy", {}}; }
  [[nodiscard]] core::least_work work() const override { return {.bytes = 16.0 * static_cast<double>(n)}; }
  [[nodiscard]] int alignment() const override { return 16; }
  void run_reference(const core::call& args) const override {
    std::copy_n(static_cast<const double*>(args.data[0]), n, static_cast<double*>(args.data[1]));
  }
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override {
    cudaMemcpyAsync(outputs[0].value, args.data[0], n * sizeof(double), cudaMemcpyDefault, args.stream);
    cudaMemsetAsync(outputs[0].tolerance, 0, n * sizeof(double), args.stream);
  }

  index_t n;
};

core::solver solver(std::string_view name, behaviour how) {
  const auto design = [how](const core::problem& task, const core::device_info&, const core::parameters&) {
    const index_t n = dynamic_cast<const copy_problem&>(task).n;
    core::recipe steps;
    steps.launches.push_back({wn::kernels::instance{reinterpret_cast<const void*>(copy), 32, 0}, 256, 0, n / 256 + 1});
    steps.enqueue = [n, how](std::span<const core::launch> launches, const core::call& args) {
      launches[0](copy_args{static_cast<const double*>(args.data[0]), static_cast<double*>(args.data[1]), n, how},
                  args.stream);
    };
    return std::optional(steps);
  };
  return {name, 1, wn::kernel_sort::general, {}, core::no_parameters, design};
}

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
  return std::make_shared<copy_problem>(line.count("n"));
}

const core::operation& copy_operation() {
  static const core::operation op{
      "copy",
      parse,
      {solver("idle", behaviour::idle), solver("one_wrong", behaviour::one_wrong),
       solver("overruns", behaviour::overruns), solver("faults", behaviour::faults), solver("hangs", behaviour::hangs),
       solver("slow_but_right", behaviour::slow_but_right)}};
  return op;
}

}  // namespace

int main(int argc, char** argv) { return wn::tuning::tune_command(argc, argv, {&copy_operation()}); }
