/// What an operation gives the pipeline. All of it is a pure function of a problem and a `device_info`.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/constants.hpp"
#include "host/core/device.hpp"
#include "host/core/launch.hpp"
#include "host/core/problem_line.hpp"
#include "warpnest/plan.hpp"

namespace warpnest::core {

inline constexpr int max_operands = 12;
inline constexpr int workspace_alignment = 256;

struct operand {
  std::string name;
  dtype type;
  layout shape;
  bool is_output = false;
  /// If above 0, an input that is usually in one array with the one before it, and starts this many elements later.
  index_t after_previous = 0;
  /// For an output: a bit for each input that may start at the same address, since every result then replaces an
  /// element that no other result needs.
  unsigned in_place_of = 0;
  /// Whether a call gives an array of pointers, one for each index of the first axis, whose stride then means nothing.
  bool by_pointers = false;
};

/// One run: the address of each operand, in the problem's order, and the options.
struct call : detail::any_options {
  std::array<void*, max_operands> data{};
  std::array<const void*, 2> derived{};  ///< The recipe's derived arrays, which the program finds.
};

/// How a candidate runs.
struct recipe {
  std::vector<launch_spec> launches;
  std::function<void(std::span<const launch>, const call&)> enqueue;
  std::size_t workspace_bytes = 0;
  /// Calls that are less aligned than this, or that `accepts` turns down, go to the plan's fallback.
  int alignment = 1;
  unsigned aligned_operands = ~0U;  ///< A bit for each operand that `alignment` holds for.
  bool (*accepts)(const call&) = nullptr;
  /// For a vendor's work: the estimate of its time, and what planning does first, with the device current. That
  /// returns the bytes of the vendor's work area, which follows the recipe's own workspace.
  double vendor_microseconds = 0;
  std::function<std::size_t()> prepare;
  std::string order;  ///< The steps in words, where there is a choice of them.
  /// With any of these, a call's closure must point to a `constant_data`.
  std::vector<derived_array> derived;
};

/// The recipe of one kernel, whose arguments `form.bind<T>` makes from a call.
template <class T, class Form>
recipe single_launch(const Form& form, launch_spec spec) {
  return {.launches = {std::move(spec)}, .enqueue = [form](std::span<const launch> launches, const call& args) {
            launches[0](form.template bind<T>(args), args.stream);
          }};
}

/// What a table entry is found by.
struct problem_key {
  std::string line;  ///< Of the canonical form.
  std::string kind;  ///< All that a near problem must share.
  /// The logarithms of the sizes, each scaled so that a tuned choice holds up to a total distance of 1.
  std::vector<double> position;
};

inline double octaves(index_t size) { return std::log2(static_cast<double>(std::max<index_t>(size, 1))); }

/// The work that no kernel can avoid.
struct least_work {
  double bytes = 0;
  double flops = 0;
  dtype precision = dtype::f64;
  bool only_reads = false;  ///< Whether its bytes move at the speed of reads, not of copies.
  int tf32_products = 0;    ///< The TF32 products that may stand in for one in FP32.
};

/// Device arrays, with the strides of an output, for its right values and for how far a result may be from each.
struct expectation {
  double* value;
  double* tolerance;
};

struct operation;

/// A valid problem, in canonical form.
class problem {
 public:
  virtual ~problem() = default;

  [[nodiscard]] virtual const operation& op() const = 0;
  [[nodiscard]] virtual problem_key key() const = 0;
  /// As the caller gave them.
  [[nodiscard]] const std::vector<operand>& operands() const { return operands_; }
  [[nodiscard]] virtual least_work work() const = 0;
  /// The bytes that its pointers are expected to be aligned to.
  [[nodiscard]] virtual int alignment() const = 0;

  /// Whether it has outputs, and none of them an element.
  [[nodiscard]] bool is_empty() const;

  /// For the caller's own code: whether another problem of the same line also has the same kernels.
  [[nodiscard]] virtual bool has_kernels_of(const problem& /*other*/) const { return true; }

  /// False if this call is sure not to touch its inputs, which may then be null.
  [[nodiscard]] virtual bool reads_inputs(const call& /*args*/) const { return true; }

  /// Valid values to tune and test with, for a one-axis operand that holds indices. Nothing for one that holds any
  /// numbers.
  [[nodiscard]] virtual std::vector<index_t> sample_indices(std::size_t /*operand*/) const { return {}; }

  /// Constant data of this problem's structure to tune and test with, for a call's `closure`. Null if it takes none.
  [[nodiscard]] virtual std::shared_ptr<const void> sample_constants(const context& /*where*/) const { return {}; }

  /// The constant data that a call's kernels read, for a graph to keep.
  [[nodiscard]] virtual std::vector<std::shared_ptr<const void>> constants_of(const call& /*args*/) const { return {}; }

  /// Plain loops on host memory.
  virtual void run_reference(const call& args) const = 0;
  /// Enqueues the expectation for each output, given random inputs of mean 0, an alpha of 1 and a beta of 0.
  virtual void enqueue_expected(const call& args, std::span<const expectation> outputs) const = 0;

 protected:
  explicit problem(std::vector<operand> given = {}) : operands_(std::move(given)) {}
  problem(const problem&) = default;
  problem& operator=(const problem&) = default;

  std::vector<operand> operands_;
};

/// Values for a solver's parameters, in its order.
using parameters = std::vector<int>;

/// A kernel, and when and how it applies.
struct solver {
  std::string_view name;
  int revision;  ///< Raise it when a change makes tuned parameters stale.
  kernel_sort sort;
  std::vector<std::string_view> parameter_names;
  /// The values worth considering. Some may be illegal.
  std::function<std::vector<parameters>(const problem&, const device_info&)> propose;
  /// The recipe for any values at all, or nothing if they are illegal.
  std::function<std::optional<recipe>(const problem&, const device_info&, const parameters&)> design;
};

/// Lets a solver's function take its operation's own type of problem.
template <class Problem, class Result, class... Rest>
auto downcasting(Result (*function)(const Problem&, Rest...)) {
  return [function](const problem& any, Rest... rest) { return function(static_cast<const Problem&>(any), rest...); };
}

/// The `propose` of a solver that has no parameters.
inline std::vector<parameters> no_parameters(const problem& /*any*/, const device_info& /*device*/) {
  return {parameters{}};
}

struct operation {
  std::string_view name;
  std::shared_ptr<const problem> (*parse)(const problem_line&);
  std::vector<solver> solvers;
  /// Whether its kernels are compiled into the caller's program. A line then gives a key, and nothing to run.
  bool is_callers_own = false;

  /// Null if there is none of that name.
  [[nodiscard]] const solver* find_solver(std::string_view wanted) const {
    for (const solver& each : solvers) {
      if (each.name == wanted) return &each;
    }
    return nullptr;
  }
};

using operation_list = std::vector<const operation*>;

/// Refuses a line of any other operation.
const operation& find_operation(const problem_line& line, const operation_list& known);

}  // namespace warpnest::core
