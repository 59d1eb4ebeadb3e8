#include "host/core/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "host/core/launch_model.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// Further down a solver's ranking than this, nothing wins.
constexpr int most_per_solver = 20;

named_values parse_values(std::string_view text) {
  named_values values;
  for (const std::string_view word : split(text, ',')) {
    if (trimmed(word).empty()) continue;
    const auto sides = split(word, '=');
    const auto value = sides.size() == 2 ? parse_integer(trimmed(sides[1])) : std::nullopt;
    if (!value || *value < 0 || *value > std::numeric_limits<int>::max()) {
      refuse("a pin's parameters are written name=number, but one is ", quote(word));
    }
    values.emplace_back(lower(trimmed(sides[0])), static_cast<int>(*value));
  }
  return values;
}

}  // namespace

std::string design::name() const {
  std::string text(kernel->name);
  for (std::size_t i = 0; i < values.size(); ++i)
    text += cat(i == 0 ? ':' : ',', kernel->parameter_names[i], '=', values[i]);
  return text;
}

std::optional<design> assess(const problem& task, const device_info& device, const solver& kernel, parameters values) {
  std::optional<recipe> steps = kernel.design(task, device, values);
  if (!steps) return std::nullopt;
  double microseconds = steps->vendor_microseconds;
  for (const launch_spec& spec : steps->launches)
    microseconds += static_cast<double>(spec.repeats) * estimate_microseconds(device, spec);
  if (!std::isfinite(microseconds)) return std::nullopt;
  return design{&kernel, std::move(values), std::move(*steps), microseconds};
}

std::vector<design> ranked_designs(const problem& task, const device_info& device, const solver_filter& allowed) {
  std::vector<design> designs;
  for (const solver& kernel : task.op().solvers) {
    if (allowed && !allowed(kernel)) continue;
    std::vector<parameters> proposals = kernel.propose(task, device);
    std::ranges::sort(proposals);
    proposals.erase(std::unique(proposals.begin(), proposals.end()), proposals.end());
    for (parameters& values : proposals) {
      if (auto legal = assess(task, device, kernel, std::move(values))) designs.push_back(std::move(*legal));
    }
  }
  std::ranges::stable_sort(designs, {}, [](const design& each) {
    return each.microseconds * (each.kernel->sort == kernel_sort::vendor ? vendor_margin : 1);
  });
  std::map<const solver*, int> kept;
  std::erase_if(designs, [&](const design& each) { return ++kept[each.kernel] > most_per_solver; });
  return designs;
}

std::vector<std::optional<int>> arrange(const solver& kernel, const named_values& given) {
  const auto& names = kernel.parameter_names;
  std::vector<std::optional<int>> values(names.size());
  for (const auto& [name, value] : given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      refuse("the kernel ", kernel.name, " has no parameter ", quote(name), "; it has ",
             names.empty() ? "none" : join(names, ", "));
    }
    std::optional<int>& slot = values[found - names.begin()];
    if (slot) refuse("the parameter ", quote(name), " is given twice");
    slot = value;
  }
  return values;
}

pin_request parse_pin(const operation& op, std::string_view pin) {
  const std::size_t colon = std::min(pin.find(':'), pin.size());
  const solver* kernel = op.find_solver(lower(trimmed(pin.substr(0, colon))));
  if (kernel == nullptr) {
    std::vector<std::string_view> names;
    for (const solver& each : op.solvers) names.push_back(each.name);
    refuse(op.name, " has no kernel ", quote(pin.substr(0, colon)), "; its kernels are ", join(names, ", "));
  }
  return {kernel, arrange(*kernel, parse_values(pin.substr(std::min(colon + 1, pin.size()))))};
}

design pinned_design(const problem& task, const device_info& device, std::string_view pin) {
  const pin_request request = parse_pin(task.op(), pin);
  const solver* kernel = request.kernel;
  const auto& wanted = request.values;

  // The pinned values replace those of each proposal, so a pin may ask for what the model would never list.
  std::vector<parameters> proposals(1, parameters(wanted.size()));
  if (std::ranges::find(wanted, std::optional<int>()) != wanted.end()) proposals = kernel->propose(task, device);
  std::optional<design> best;
  for (parameters& values : proposals) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = wanted[i].value_or(values[i]);
    auto legal = assess(task, device, *kernel, values);
    if (legal && (!best || legal->microseconds < best->microseconds)) best = std::move(legal);
  }
  if (!best) {
    const std::vector<design> listed =
        ranked_designs(task, device, [kernel](const solver& each) { return &each == kernel; });
    refuse("the pin ", quote(pin), " is not legal for \"", task.key().line, "\" on ", device.name,
           listed.empty() ? "; that kernel does not suit the problem" : "; a legal one is " + listed.front().name());
  }
  return std::move(*best);
}

}  // namespace warpnest::core
