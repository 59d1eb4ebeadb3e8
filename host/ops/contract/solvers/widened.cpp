/// The solver that runs a 16-bit contraction on FP32 copies of its operands, so that it may keep intermediate results
/// in the workspace and still round only once.
#include <algorithm>

#include "host/ops/contract/solvers.hpp"
#include "host/ops/update/problem.hpp"
#include "warpnest/update.hpp"

namespace warpnest::ops::contract {
namespace {

/// The largest copy, as for the intermediate results of other solvers.
constexpr double most_elements = 0x1p48;

/// An array as the caller has it, and its packed copy.
struct widened_array {
  layout given, packed;
};

/// Gives one array of `loops` the strides of its packed copy. Nothing if `axpby` would not take that many axes.
std::optional<widened_array> pack(std::vector<loop>& loops, int array) {
  std::vector<loop*> axes;
  for (loop& one : loops) {
    if (one.stride[array] != 0) axes.push_back(&one);
  }
  std::ranges::stable_sort(axes, {}, [array](const loop* one) { return std::abs(one->stride[array]); });
  std::vector<index_t> extents, strides;
  index_t size = 1;
  for (loop* one : axes) {
    const index_t stride = std::exchange(one->stride[array], size);
    size *= one->extent;
    if (!extents.empty() && __int128_t{strides.back()} * extents.back() == stride) {
      extents.back() *= one->extent;
    } else {
      extents.push_back(one->extent);
      strides.push_back(stride);
    }
  }
  if (std::ssize(extents) > kernels::nest_loops) return std::nullopt;
  return widened_array{{extents, strides}, column_major(extents)};
}

update::problem conversion(const layout& x, dtype x_type, const layout& y, dtype y_type, int alignment) {
  return update::problem(core::specify(detail::request_for(axpby_problem{x, y}, y_type), {{x_type, alignment}}));
}

std::optional<core::recipe> recipe_of(const problem& task, const core::step_planner& plan_step) {
  const form& f = task;
  if (!core::is_narrow(f.type) || f.is_trivial()) return std::nullopt;
  const bool has_few_long_sums = f.terms() >= 4096 && f.outputs() < 1e5;
  if (task.cheapest().size() < 2 && !is_worth_transposing(task) && !has_few_long_sums) return std::nullopt;

  const dtype wide = core::accumulator_of(f.type);
  std::vector<loop> loops = f.loops;
  std::vector<core::step> steps;  // The conversion of each operand, in the order of a call.
  std::vector<core::location> copies;
  std::size_t bytes = 0;
  for (int operand = 0; operand <= f.inputs; ++operand) {
    const int array = (operand + 1) % (f.inputs + 1);
    const std::optional<widened_array> both = f.elements(array) < most_elements ? pack(loops, array) : std::nullopt;
    if (!both) return std::nullopt;
    std::optional<core::recipe> convert =
        plan_step(array == 0 ? conversion(both->packed, wide, both->given, f.type, f.alignment)
                             : conversion(both->given, f.type, both->packed, wide, f.alignment));
    if (!convert) return std::nullopt;
    const core::location own{operand}, copy = copies.emplace_back(core::location{.bytes = bytes});
    steps.push_back({std::move(*convert), {array == 0 ? copy : own, array == 0 ? own : copy}});
    bytes += core::aligned_bytes(both->packed.size() * f.sum_bytes());
  }
  std::optional<core::recipe> in_fp32 = plan_step(problem(form(wide, f.inputs, widest_access, loops)));
  if (!in_fp32) return std::nullopt;
  const std::string order = in_fp32->order;
  steps.insert(steps.end() - 1, {std::move(*in_fp32), copies});
  core::recipe whole = core::in_sequence(std::move(steps), f.type, bytes);
  whole.order = formatted("convert to f32, then {}, then round into out", order.empty() ? "contract" : order);
  return whole;
}

}  // namespace

core::solver widened_solver(std::span<const core::solver> nested) {
  return composing_solver("widened", true, nested, recipe_of);
}

}  // namespace warpnest::ops::contract
