#include "host/plan/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "host/model/launch_model.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// Only a solver's best-ranked solutions are kept, since those further down do not win.
constexpr int most_per_solver = 20;

named_values parse_values(std::string_view text) {
  named_values values;
  for (const std::string_view word : split(text, ',')) {
    if (trimmed(word).empty()) continue;
    const auto sides = split(word, '=');
    const auto value = sides.size() == 2 ? parse_integer(trimmed(sides[1])) : std::nullopt;
    if (!value || *value < 0 || *value > std::numeric_limits<int>::max()) {
      refuse("a pin's parameters are written name=number, but one is {}", quote(word));
    }
    values.emplace_back(lower(trimmed(sides[0])), static_cast<int>(*value));
  }
  return values;
}

}  // namespace

std::string solution::name() const {
  std::string text(solver->name);
  for (std::size_t i = 0; i < values.size(); ++i)
    text += formatted("{}{}={}", i == 0 ? ':' : ',', solver->parameter_names[i], values[i]);
  return text;
}

double floor_microseconds(const device_info& device, const least_work& work) {
  using enum arithmetic_unit;
  const double lowered = is_narrow(work.precision) ? device.lanes(f16_tensor)
                         : work.tf32_products > 0  ? device.lanes(tf32_tensor) / work.tf32_products
                                                   : 0;
  // FP32 values may be widened to use the FP64 tensor cores.
  const double lanes =
      std::max<double>({1.0 * device.lanes(unit_of(work.precision)), 1.0 * device.lanes(fp64_tensor), lowered});
  // A measured bandwidth may exceed the peak, which is a guess for a GPU that reports no memory clock.
  const double gb_per_s = device.memory_gb_per_s * std::max(1.0, device.model->machine.sustained_share_of_peak);
  return std::max(work.bytes > device.l2_bytes ? work.bytes / (gb_per_s * 1e3) : 0,
                  work.flops / (2 * lanes * device.sm_count * device.clock_mhz));
}

double estimate_microseconds(const device_info& device, const recipe& steps, double floor) {
  constexpr double slope_below_floor = 1e-3;  // Estimates that are raised to the floor keep their order.
  double all = 0;
  for (const vendor_kernel& kernel : steps.vendor_kernels) all += estimate_microseconds(device, kernel);
  for (const launch_spec& spec : steps.launches)
    all += static_cast<double>(spec.repeats) * estimate_microseconds(device, spec);
  return std::max(all, floor + slope_below_floor * all);
}

std::optional<solution> priced(const problem& task, const device_info& device, const solver& method, parameters values,
                               std::optional<recipe> steps) {
  if (!steps) return std::nullopt;
  const double microseconds = estimate_microseconds(device, *steps, floor_microseconds(device, task.work()));
  if (!std::isfinite(microseconds)) return std::nullopt;
  return solution{&method, std::move(values), std::move(*steps), microseconds};
}

std::optional<solution> assess(const problem& task, const device_info& device, const solver& method,
                               parameters values) {
  std::optional<recipe> steps = method.recipe_for(task, device, values);
  return priced(task, device, method, std::move(values), std::move(steps));
}

resizer resizer_of(const solution& chosen, const problem& task, const device_info& device) {
  if (chosen.solver->resizer_for) return chosen.solver->resizer_for(task, device, chosen.values);
  return [method = chosen.solver, values = chosen.values](const problem& other, const device_info& same) {
    return method->recipe_for(other, same, values);
  };
}

std::vector<solution> ranked_solutions(const problem& task, const device_info& device, const solver_filter& allowed) {
  return ranked_solutions(task, device, task.op().solvers, allowed);
}

std::vector<solution> ranked_solutions(const problem& task, const device_info& device, std::span<const solver> solvers,
                                       const solver_filter& allowed) {
  std::vector<solution> solutions;
  for (const solver& method : solvers) {
    if (allowed && !allowed(method)) continue;
    std::vector<parameters> proposals = method.propose(task, device);
    std::ranges::sort(proposals);
    proposals.erase(std::unique(proposals.begin(), proposals.end()), proposals.end());
    for (parameters& values : proposals) {
      if (auto legal = assess(task, device, method, std::move(values))) solutions.push_back(std::move(*legal));
    }
  }
  std::ranges::stable_sort(solutions, {}, [](const solution& each) {
    return each.microseconds * (each.solver->sort == kernel_sort::vendor ? vendor_margin : 1);
  });
  std::map<const solver*, int> kept;
  std::erase_if(solutions, [&](const solution& each) { return ++kept[each.solver] > most_per_solver; });
  return solutions;
}

std::vector<std::optional<int>> arrange(const solver& method, const named_values& given) {
  const auto& names = method.parameter_names;
  std::vector<std::optional<int>> values(names.size());
  for (const auto& [name, value] : given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      refuse("the kernel {} has no parameter {}; it has {}", method.name, quote(name),
             names.empty() ? "none" : join(names, ", "));
    }
    std::optional<int>& slot = values[found - names.begin()];
    if (slot) refuse("the parameter {} is given twice", quote(name));
    slot = value;
  }
  return values;
}

pin_request parse_pin(const operation& op, std::string_view pin) {
  const std::size_t colon = std::min(pin.find(':'), pin.size());
  const solver* method = op.find_solver(lower(trimmed(pin.substr(0, colon))));
  if (method == nullptr) {
    std::vector<std::string_view> names;
    for (const solver& each : op.solvers) names.push_back(each.name);
    refuse("{} has no kernel {}; its kernels are {}", op.name, quote(pin.substr(0, colon)), join(names, ", "));
  }
  return {method, arrange(*method, parse_values(pin.substr(std::min(colon + 1, pin.size()))))};
}

solution pinned_solution(const problem& task, const device_info& device, std::string_view pin) {
  const pin_request request = parse_pin(task.op(), pin);
  const solver* method = request.method;
  const auto& wanted = request.values;

  // The pinned values replace those of each proposal, so a pin may ask for what the model would never list.
  std::vector<parameters> proposals(1, parameters(wanted.size()));
  if (std::ranges::find(wanted, std::optional<int>()) != wanted.end()) proposals = method->propose(task, device);
  std::optional<solution> best;
  for (parameters& values : proposals) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = wanted[i].value_or(values[i]);
    auto legal = assess(task, device, *method, values);
    if (legal && (!best || legal->microseconds < best->microseconds)) best = std::move(legal);
  }
  if (!best) {
    const std::vector<solution> listed =
        ranked_solutions(task, device, [method](const solver& each) { return &each == method; });
    refuse("the pin {} is not legal for \"{}\" on {}{}", quote(pin), task.key().line, device.name,
           listed.empty() ? "; that kernel does not suit the problem" : "; a legal one is " + listed.front().name());
  }
  return std::move(*best);
}

}  // namespace warpnest::core
