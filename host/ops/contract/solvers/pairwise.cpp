/// The solvers that take several launches, with intermediate results in the workspace. Each step is a contraction of
/// its own, and gets the solution that the launch model ranks fastest.
#include <algorithm>
#include <map>

#include "host/arrays/loops.hpp"
#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::contract {
namespace {

using kernels::contract_arrays;

constexpr double most_elements = 0x1p48;

/// Builds the recipe of an order, step by step.
class sequence {
 public:
  sequence(const form& f, const core::step_planner& plan_step, bool specialised)
      : form_(f), plan_step_(plan_step), specialised_(specialised) {
    for (int array = 0; array <= f.inputs; ++array) {
      arrays_[array].at = {f.operand_of(array)};
      for (const loop& one : f.loops) arrays_[array].strides.push_back(one.stride[array]);
    }
  }

  /// Appends a step. An intermediate result is packed, with the loops of `arrangement` as its axes, fastest first.
  void add(const order_step& step, const std::vector<int>& arrangement) {
    failed_ = failed_ || form_.count(step.kept) > most_elements;
    if (failed_) return;
    if (step.result != 0) allocate(step.result, arrangement);
    workspace_.release(step.factors);
    iterations_ += form_.count(step.loops);

    std::vector<loop> loops;
    for (std::size_t i = 0; i < form_.loops.size(); ++i) {
      if (!contains(step.loops, i)) continue;
      loop& one = loops.emplace_back(loop{form_.loops[i].extent, {arrays_[step.result].strides[i]}, "", 1});
      for (std::size_t k = 0; k < step.factors.size(); ++k) one.stride[1 + k] = arrays_[step.factors[k]].strides[i];
    }
    unsigned conjugated = 0;
    for (std::size_t k = 0; k < step.factors.size(); ++k)
      conjugated |= form_.is_conjugated(step.factors[k]) ? 1U << k : 0;
    // Precompiled steps ask for no alignment, so that they can be a plan's fallback.
    const form part(form_.type, static_cast<int>(step.factors.size()),
                    specialised_ ? form_.alignment : form_.element_bytes(), loops, conjugated);
    std::optional<core::recipe> best = plan_step_(problem(part));
    failed_ = !best;
    if (!best) return;
    core::step& added = steps_.emplace_back(core::step{std::move(*best), {}});
    for (const int array : step.factors) added.operands.push_back(arrays_[array].at);
    added.operands.push_back(arrays_[step.result].at);
  }

  [[nodiscard]] std::optional<core::recipe> recipe(std::string words) const {
    // A workspace far larger than the operands may not fit, so it is used only if it saves 100 times the iterations.
    const bool is_greedy = static_cast<double>(workspace_.size()) > std::max(0x1p30, 2 * form_.bytes());
    if (failed_ || (is_greedy && form_.count(form_.all()) < 100 * iterations_)) return std::nullopt;
    core::recipe whole = core::in_sequence(steps_, form_.type, workspace_.size());
    whole.order = std::move(words);
    return whole;
  }

 private:
  struct stored {
    std::vector<index_t> strides;  ///< For each loop of the form.
    core::location at;
  };

  void allocate(int array, const std::vector<int>& arrangement) {
    stored& result = arrays_[array];
    result.strides.resize(form_.loops.size());
    index_t size = 1;
    for (const int i : arrangement) result.strides[i] = std::exchange(size, size * form_.loops[i].extent);
    result.at.bytes = workspace_.place(array, core::aligned_bytes(size * form_.element_bytes()));
  }

  const form& form_;
  const core::step_planner& plan_step_;
  bool specialised_;
  std::map<int, stored> arrays_;
  arena workspace_;
  std::vector<core::step> steps_;
  double iterations_ = 0;
  bool failed_ = false;
};

template <bool Specialised>
std::optional<core::recipe> pairwise_recipe(const problem& task, const core::step_planner& plan_step) {
  const form& f = task;
  // Here an intermediate result has the operands' type, and a 16-bit one would be rounded.
  if (f.is_trivial() || task.cheapest().size() < 2 || core::is_narrow(f.type)) return std::nullopt;
  sequence steps(f, plan_step, Specialised);
  for (const order_step& step : task.cheapest()) steps.add(step, f.by_pace(step.kept));
  return steps.recipe(spelt(f, task.cheapest()));
}

/// Groups the loops into a GEMM's batch, m, n and k axes, and finds layouts in which each group merges into one loop.
class gemm_axes {
 public:
  explicit gemm_axes(const form& f) : form_(f) {
    for (const int i : f.by_pace(f.all())) {
      const std::optional<gemm_axis> axis = gemm_axis_of(f, f.loops[i]);
      if (axis) loops_[*axis].push_back(i);
      is_product_ = is_product_ && axis && (f.loops[i].stride[1] != 0 || f.loops[i].stride[2] != 0);
    }
  }

  [[nodiscard]] bool is_product() const { return is_product_; }

  [[nodiscard]] bool merge_in(int array) const {
    return std::ranges::all_of(loops_, [&](const auto& axis) {
      return std::ranges::adjacent_find(axis.second, [&](int i, int j) {
               return core::gap_between(form_.loops[i], form_.loops[j], array) != 0;
             }) == axis.second.end();
    });
  }

  [[nodiscard]] std::vector<int> arrangement(int array) const {
    std::vector<int> all;
    for (auto axis = loops_.rbegin(); axis != loops_.rend(); ++axis) {
      if (form_.loops[axis->second.front()].stride[array] != 0)
        all.insert(all.end(), axis->second.begin(), axis->second.end());
    }
    return all;
  }

 private:
  const form& form_;
  std::map<gemm_axis, std::vector<int>> loops_;
  bool is_product_ = true;
};

/// Transpose-transpose-GEMM-transpose (TTGT): permutes each operand that is not already a strided batch of matrices.
std::optional<core::recipe> transposed_recipe(const problem& task, const core::step_planner& plan_step) {
  if (!is_worth_transposing(task)) return std::nullopt;
  const form& f = task;
  const gemm_axes axes(f);
  sequence steps(f, plan_step, true);
  order_step product = fused_order(f).front();
  std::string words;
  for (int& input : product.factors) {
    if (axes.merge_in(input)) continue;
    steps.add({{input}, contract_arrays + input, f.loops_of(input), f.loops_of(input)}, axes.arrangement(input));
    words += input == 1 ? "permute inputs[0], then " : "permute inputs[1], then ";
    input += contract_arrays;
  }
  product.result = axes.merge_in(0) ? 0 : contract_arrays;
  if (product.result == 0 ? words.empty() : core::is_narrow(f.type)) return std::nullopt;
  steps.add(product, axes.arrangement(0));
  if (product.result != 0) steps.add({{product.result}, 0, product.kept, product.kept}, {});
  return steps.recipe(words + (product.result != 0 ? "multiply matrices, then permute into out" : "multiply matrices"));
}

}  // namespace

bool is_worth_transposing(const problem& task) {
  const form& f = task;
  return !task.as_gemm() && gemm_axes(f).is_product() && f.count(f.all()) * f.element_bytes() > 4 * f.bytes();
}

core::solver composing_solver(std::string_view name, bool specialised, std::span<const core::solver> nested,
                              std::optional<core::recipe> (*compose)(const problem&, const core::step_planner&)) {
  core::solver method = core::untuned_solver<problem>{
      .name = name,
      .sort = specialised ? kernel_sort::specialised : kernel_sort::general,
      .nested = nested,
      .recipe = [=](auto& task, auto& device) { return compose(task, core::favourites(device, specialised)); }};
  method.resizer_for = [=](auto& task, auto& device, auto& /*no parameters*/) {
    return core::with_same_steps(task, device, specialised, [compose](auto& other, auto& /*device*/, auto& plan_step) {
      return compose(static_cast<const problem&>(other), plan_step);
    });
  };
  return method;
}

core::solver pairwise_solver(bool specialised, std::span<const core::solver> nested) {
  return specialised ? composing_solver("pairwise", true, nested, pairwise_recipe<true>)
                     : composing_solver("pairwise_general", false, nested, pairwise_recipe<false>);
}

core::solver transposed_solver(std::span<const core::solver> nested) {
  return composing_solver("transposed", true, nested, transposed_recipe);
}

}  // namespace warpnest::ops::contract
