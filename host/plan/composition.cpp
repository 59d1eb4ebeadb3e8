#include "host/plan/composition.hpp"

#include <algorithm>

#include "host/arrays/element_types.hpp"

namespace warpnest::core {
namespace {

/// Merges a step's alignment and vendor requirements into the whole recipe. Workspace arrays are already aligned.
void add_needs(recipe& whole, const step& one) {
  const recipe& part = one.part;
  for (std::size_t i = 0; i < one.operands.size() && part.alignment > 1; ++i) {
    if (one.operands[i].operand == location::in_workspace || (part.aligned_operands >> i & 1U) == 0) continue;
    whole.alignment = std::max(whole.alignment, part.alignment);
    whole.aligned_operands |= 1U << one.operands[i].operand;
  }
  whole.vendor_kernels.insert(whole.vendor_kernels.end(), part.vendor_kernels.begin(), part.vendor_kernels.end());
  if (part.accepts != nullptr) whole.accepts = part.accepts;
  if (part.prepare) whole.prepare = part.prepare;
}

std::optional<solution> favourite(const problem& task, const device_info& device, bool specialised) {
  std::vector<solution> ranking = ranked_solutions(task, device, [specialised](const solver& method) {
    return method.sort != kernel_sort::vendor && (specialised || method.sort != kernel_sort::specialised);
  });
  if (ranking.empty()) return std::nullopt;
  return std::move(ranking.front());
}

}  // namespace

recipe in_sequence(std::vector<step> steps, dtype type, std::size_t passed_bytes) {
  passed_bytes = aligned_bytes(passed_bytes);
  recipe whole{.workspace_bytes = passed_bytes, .aligned_operands = 0};
  for (const step& one : steps) {
    whole.launches.insert(whole.launches.end(), one.part.launches.begin(), one.part.launches.end());
    whole.workspace_bytes = std::max(whole.workspace_bytes, passed_bytes + one.part.workspace_bytes);
    add_needs(whole, one);
  }
  whole.enqueue = [steps = std::move(steps), type, passed_bytes](std::span<const launch> launches, const call& args) {
    auto* const workspace = static_cast<std::byte*>(args.workspace);
    for (const step& each : steps) {
      call mine = args;
      mine.data = {};
      mine.workspace = workspace + passed_bytes;
      if (&each != &steps.back()) {
        if (!is_host_zero(type, args.alpha)) mine.alpha = one_of(type);
        mine.beta = {};
      }
      for (std::size_t i = 0; i < each.operands.size(); ++i) {
        const auto [operand, bytes] = each.operands[i];
        mine.data[i] =
            (operand == location::in_workspace ? workspace : static_cast<std::byte*>(args.data[operand])) + bytes;
      }
      each.part.enqueue(launches.first(each.part.launches.size()), each.operands.empty() ? args : mine);
      launches = launches.subspan(each.part.launches.size());
    }
  };
  return whole;
}

recipe unscaled(recipe scaled, dtype type, bool adds) {
  scaled.enqueue = [enqueue = std::move(scaled.enqueue), type, adds](std::span<const launch> launches, call args) {
    args.alpha = one_of(type);
    args.beta = adds ? args.alpha : detail::any_scalar{};
    enqueue(launches, args);
  };
  return scaled;
}

step_planner favourites(const device_info& device, bool specialised) {
  return [&device, specialised](const problem& part) -> std::optional<recipe> {
    std::optional<solution> best = favourite(part, device, specialised);
    if (!best) return std::nullopt;
    return std::move(best->steps);
  };
}

resizer with_same_steps(const problem& task, const device_info& device, bool specialised, const composer& compose) {
  std::vector<resizer> steps;
  compose(task, device, [&](const problem& part) -> std::optional<recipe> {
    std::optional<solution> best = favourite(part, device, specialised);
    if (!best) return std::nullopt;
    steps.push_back(resizer_of(*best, part, device));
    return std::move(best->steps);
  });
  return [steps, compose](const problem& other, const device_info& same) {
    std::size_t next = 0;
    return compose(other, same,
                   [&](const problem& part) { return next < steps.size() ? steps[next++](part, same) : std::nullopt; });
  };
}

std::vector<solver> precompiled(std::vector<solver> solvers) {
  std::erase_if(solvers, [](const solver& each) { return each.sort > kernel_sort::general; });
  return solvers;
}

solver borrowed(std::string name, const solver& original,
                const std::function<std::optional<translation>(const problem&)>& translate) {
  solver lent = original;
  lent.name = std::move(name);
  lent.resizer_for = nullptr;
  lent.propose = [original, translate](const problem& task, const device_info& device) {
    const std::optional<translation> other = translate(task);
    return other ? original.propose(*other->task, device) : std::vector<parameters>{};
  };
  lent.recipe_for = [original, translate](const problem& task, const device_info& device,
                                          const parameters& values) -> std::optional<recipe> {
    const std::optional<translation> other = translate(task);
    std::optional<recipe> part = other ? original.recipe_for(*other->task, device, values) : std::nullopt;
    if (!other || !part) return std::nullopt;
    return in_sequence({{std::move(*part), other->operands}}, other->task->type());
  };
  return lent;
}

}  // namespace warpnest::core
