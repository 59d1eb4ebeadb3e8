/// The contractions that are a batched product or a plain reduction, and run on those operations' kernels.
#include "host/ops/contract/solvers.hpp"
#include "host/ops/gemm/problem.hpp"
#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::contract {
namespace {

std::vector<core::location> same_operands(const form& f) {
  std::vector<core::location> all;
  for (int i = 0; i <= f.inputs; ++i) all.push_back({i});
  return all;
}

layout layout_over(const std::vector<loop>& axes, int array) {
  std::vector<index_t> extents, strides;
  for (const loop& one : axes) {
    extents.push_back(one.extent);
    strides.push_back(one.stride[array]);
  }
  return {extents, strides};
}

/// gemm and reduce count broadcast elements too, and refuse a problem whose size in bytes overflows.
bool is_countable(const form& f) { return !f.is_trivial() && f.count(f.all()) < 0x1p59; }

/// One of gemm's solvers on a contraction's nestings. Its values are the number of one, and then the solver's own.
core::solver nested_solver(const core::solver& product) {
  const auto nestings = [](const core::problem& task) -> auto& { return static_cast<const problem&>(task).nestings(); };
  core::solver lent{formatted("nested_{}", product.name), product.revision, product.sort, product.parameter_names};
  lent.parameter_names.insert(lent.parameter_names.begin(), "order");
  lent.propose = [&product, nestings](const core::problem& task, const core::device_info& device) {
    std::vector<core::parameters> proposals;
    for (int order = 0; order < std::ssize(nestings(task)); ++order) {
      if (!nestings(task)[order]) continue;
      for (core::parameters& values : product.propose(*nestings(task)[order], device)) {
        values.insert(values.begin(), order);
        proposals.push_back(std::move(values));
      }
    }
    return proposals;
  };
  lent.recipe_for = [&product, nestings](const core::problem& task, const core::device_info& device,
                                         const core::parameters& values) {
    const int order = values[0];
    return order >= 0 && order < std::ssize(nestings(task)) && nestings(task)[order]
               ? product.recipe_for(*nestings(task)[order], device, {values.begin() + 1, values.end()})
               : std::nullopt;
  };
  return lent;
}

}  // namespace

std::optional<core::translation> gemm_translation(const form& f) {
  if (f.inputs != 2 || !is_countable(f)) return std::nullopt;
  std::vector<loop> axes(4, loop{1, {}, "", 1});
  auto [batch, m, n, k] = std::tie(axes[0], axes[1], axes[2], axes[3]);
  for (const loop& one : f.loops) {
    const std::optional<gemm_axis> axis = gemm_axis_of(f, one);
    if (!axis) return std::nullopt;
    // A second m or n loop can serve as the batch, with one input broadcast across it.
    loop& slot = axes[static_cast<int>(*axis)].extent > 1 && one.is_kept() ? batch : axes[static_cast<int>(*axis)];
    if (slot.extent > 1) return std::nullopt;
    slot = one;
  }
  const gemm_problem product{.a = layout_over({batch, m, k}, 1),
                             .b = layout_over({batch, k, n}, 2),
                             .c = layout_over({batch, m, n}, 0),
                             .alignment = f.alignment,
                             .conjugate_a = f.is_conjugated(1),
                             .conjugate_b = f.is_conjugated(2)};
  return core::translation{std::make_shared<const gemm::problem>(f.type, product), same_operands(f)};
}

std::optional<core::translation> reduce_translation(const form& f) {
  if (f.inputs > 3 || std::ssize(f.loops) > kernels::nest_loops || !is_countable(f)) return std::nullopt;
  // The reduction kernels traverse memory in the order of their first input, so the largest input goes first.
  std::vector<core::location> operands = same_operands(f);
  std::ranges::stable_sort(operands.begin(), operands.end() - 1, std::greater{},
                           [&](const core::location& each) { return f.elements(1 + each.operand); });
  reduce_problem sum{.op = std::array{reduce_op::sum, reduce_op::dot, reduce_op::weighted_dot}[f.inputs - 1]};
  for (int i = 0; i < f.inputs; ++i) {
    const int array = 1 + operands[i].operand;
    sum.inputs.push_back(layout_over(f.loops, array));
    if (f.is_conjugated(array) != (i == 0 && reduce::conjugates_first(sum.op))) sum.conjugated.push_back(i);
  }
  std::vector<loop> kept;
  std::vector<int> summed;
  for (int axis = 0; axis < std::ssize(f.loops); ++axis) {
    if (f.loops[axis].is_kept()) {
      kept.push_back(f.loops[axis]);
    } else {
      summed.push_back(axis);
    }
  }
  sum.out = layout_over(kept, 0);
  sum.axes = summed;
  return core::translation{
      std::make_shared<const reduce::problem>(core::specify(detail::request_for(sum), {{f.type, f.alignment}}), true),
      operands};
}

std::vector<core::solver> borrowed_solvers() {
  std::vector<core::solver> all;
  const auto borrow = [&](const core::operation& lender, auto translation) {
    for (const core::solver& each : lender.solvers) {
      if (each.sort == kernel_sort::plain || each.name == "segments") continue;
      all.push_back(core::borrowed(
          formatted("{}_{}", lender.name, each.name), each,
          [translation](const core::problem& task) { return (static_cast<const problem&>(task).*translation)(); }));
    }
  };
  borrow(detail::gemm_operation(), &problem::as_gemm);
  borrow(detail::reduce_operation(reduce_op::sum), &problem::as_reduction);
  for (const char* name : {"large", "large_mma", "large_wide"})
    all.push_back(nested_solver(*detail::gemm_operation().find_solver(name)));
  return all;
}

}  // namespace warpnest::ops::contract
