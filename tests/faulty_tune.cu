/// warpnest-tune for a copy whose only right candidate is the slowest.
#include <algorithm>

#include "cuda/common/access.cuh"
#include "host/plan/line_reader.hpp"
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

class copy_problem final : public core::problem {
 public:
  explicit copy_problem(core::specification given) : core::problem(std::move(given)), n(operands()[0].shape.size()) {}

  [[nodiscard]] core::problem_key key() const override {
    return {core::formatted("copy type=f64 n={}", n), "copy", {}};
  }
  [[nodiscard]] core::least_work work() const override { return {.bytes = 16.0 * static_cast<double>(n)}; }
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
  const auto recipe = [how](const copy_problem& task, const core::device_info&) {
    const index_t n = task.n;
    core::recipe steps;
    steps.launches.push_back({wn::kernels::instance{reinterpret_cast<const void*>(copy), 32, 0}, 256, 0, n / 256 + 1});
    steps.enqueue = [n, how](std::span<const core::launch> launches, const core::call& args) {
      launches[0](copy_args{static_cast<const double*>(args.data[0]), static_cast<double*>(args.data[1]), n, how},
                  args.stream);
    };
    return std::optional(steps);
  };
  return core::untuned_solver<copy_problem>{.name = name, .sort = wn::kernel_sort::general, .recipe = recipe};
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"n"});
  reader.add({wn::row_major(line.count("n"))});
  reader.add({wn::row_major(line.count("n"))});
  return std::make_shared<copy_problem>(reader.specify());
}

const core::operation& copy_operation() {
  static const core::operation op{
      .name = "copy",
      .types = {wn::dtype::f64},
      .operands = {{"from"}, {"to", core::role::out}},
      .from_line = from_line,
      .solvers = {solver("idle", behaviour::idle), solver("one_wrong", behaviour::one_wrong),
                  solver("overruns", behaviour::overruns), solver("faults", behaviour::faults),
                  solver("hangs", behaviour::hangs), solver("slow_but_right", behaviour::slow_but_right)}};
  return op;
}

}  // namespace

int main(int argc, char** argv) { return wn::tuning::tune_command(argc, argv, {&copy_operation()}); }
