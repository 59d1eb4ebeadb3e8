/// The solvers that take several launches, with results passed through the workspace. Each step is a contraction of its
/// own, and gets the launch model's favourite.
#include <algorithm>
#include <map>

#include "host/core/loops.hpp"
#include "host/ops/contract/solvers.hpp"

namespace warpnest::ops::contract {
namespace {

using kernels::contract_arrays;

constexpr double most_elements = 0x1p48;

/// Builds the recipe of an order, step by step.
class sequence {
 public:
  sequence(const form& f, const core::device_info& device, bool specialised)
      : form_(f), device_(device), specialised_(specialised) {
    for (int array = 0; array <= f.inputs; ++array) {
      arrays_[array].where = {f.operand_of(array)};
      for (const loop& one : f.loops) arrays_[array].strides.push_back(one.stride[array]);
    }
  }

  /// A result before the last is packed, with these loops from the fastest on.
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
    // Precompiled steps ask for no alignment, so that they can be a plan's fallback.
    const form part(form_.type, static_cast<int>(step.factors.size()),
                    specialised_ ? form_.alignment : form_.element_bytes(), loops);
    std::optional<core::recipe> best = core::favourite_recipe(problem(part), device_, specialised_);
    failed_ = !best;
    if (!best) return;
    core::step& added = steps_.emplace_back(core::step{std::move(*best), {}});
    for (const int array : step.factors) added.operands.push_back(arrays_[array].where);
    added.operands.push_back(arrays_[step.result].where);
  }

  [[nodiscard]] std::optional<core::recipe> recipe(std::string words) const {
    // Memory far beyond the operands' own may not be there, so it is taken only where a fused loop is hopeless.
    const bool is_greedy = static_cast<double>(workspace_.size()) > std::max(0x1p30, 2 * form_.bytes());
    if (failed_ || (is_greedy && form_.count(form_.all()) < 100 * iterations_)) return std::nullopt;
    core::recipe whole = core::in_sequence(steps_, form_.type, workspace_.size());
    whole.order = std::move(words);
    return whole;
  }

 private:
  struct stored {
    std::vector<index_t> strides;  ///< For each loop of the form.
    core::location where;
  };

  void allocate(int array, const std::vector<int>& arrangement) {
    stored& result = arrays_[array];
    result.strides.resize(form_.loops.size());
    index_t size = 1;
    for (const int i : arrangement) result.strides[i] = std::exchange(size, size * form_.loops[i].extent);
    result.where.bytes =
        workspace_.place(array, kernels::round_up<index_t>(size * form_.element_bytes(), core::workspace_alignment));
  }

  const form& form_;
  const core::device_info& device_;
  bool specialised_;
  std::map<int, stored> arrays_;
  arena workspace_;
  std::vector<core::step> steps_;
  double iterations_ = 0;
  bool failed_ = false;
};

template <bool Specialised>
std::optional<core::recipe> design_pairwise(const problem& task, const core::device_info& device,
                                            const core::parameters& /*values*/) {
  const form& f = task.canonical();
  if (f.is_trivial() || task.cheapest().size() < 2) return std::nullopt;
  sequence steps(f, device, Specialised);
  for (const order_step& step : task.cheapest()) steps.add(step, f.by_pace(step.kept));
  return steps.recipe(spelt(f, task.cheapest()));
}

/// The loops of a product's axes, and how an array must lie for those of each axis to merge.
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

/// Copies the operands whose loops do not make a batch of matrices into ones that do, round one matrix product.
std::optional<core::recipe> design_transposed(const problem& task, const core::device_info& device,
                                              const core::parameters& /*values*/) {
  const form& f = task.canonical();
  const gemm_axes axes(f);
  // The copies cannot pay unless the terms far outnumber the elements.
  if (task.as_gemm() || !axes.is_product() || f.count(f.all()) * f.element_bytes() <= 4 * f.bytes())
    return std::nullopt;
  sequence steps(f, device, true);
  order_step product = fused_order(f).front();
  std::string words;
  for (int& input : product.factors) {
    if (axes.merge_in(input)) continue;
    steps.add({{input}, contract_arrays + input, f.loops_of(input), f.loops_of(input)}, axes.arrangement(input));
    words += input == 1 ? "permute inputs[0], then " : "permute inputs[1], then ";
    input += contract_arrays;
  }
  product.result = axes.merge_in(0) ? 0 : contract_arrays;
  if (words.empty() && product.result == 0) return std::nullopt;
  steps.add(product, axes.arrangement(0));
  if (product.result != 0) steps.add({{product.result}, 0, product.kept, product.kept}, {});
  return steps.recipe(words + (product.result != 0 ? "multiply matrices, then permute into out" : "multiply matrices"));
}

}  // namespace

core::solver pairwise_solver(bool specialised) {
  return {specialised ? "pairwise" : "pairwise_general",
          1,
          specialised ? kernel_sort::specialised : kernel_sort::general,
          {},
          core::no_parameters,
          core::downcasting(specialised ? design_pairwise<true> : design_pairwise<false>)};
}

core::solver transposed_solver() {
  return {"transposed", 1, kernel_sort::specialised, {}, core::no_parameters, core::downcasting(design_transposed)};
}

}  // namespace warpnest::ops::contract
