/// Lists and ranks a problem's solutions, for the planner, the tuner, the benchmark and the tests alike.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/plan/descriptor.hpp"
#include "host/tables/table.hpp"

namespace warpnest::core {

/// A vendor's kernel must be this many times faster than ours to be chosen.
inline constexpr double vendor_margin = 1.03;

/// A solver with parameter values that are legal for a problem on a device.
struct solution {
  const core::solver* solver;
  parameters values;
  recipe steps;
  double microseconds;  ///< The launch model's estimate.

  /// Such as "staged:group=8,tile_m=4".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] candidate summary() const { return {name(), solver->sort, microseconds}; }
};

/// The least time that any kernel could take: the roofline at the GPU's peak rates. Data that fits in L2 is free.
double floor_microseconds(const device_info& device, const least_work& work);

/// The time of all of a recipe's kernels, but no less than the floor. Infinite if a launch is illegal.
double estimate_microseconds(const device_info& device, const recipe& steps, double floor);

/// The solution that has this recipe. Nothing if there is none, or one of its launches is illegal.
std::optional<solution> priced(const problem& task, const device_info& device, const solver& method, parameters values,
                               std::optional<recipe> steps);

/// Builds a solver's recipe for these values and estimates its time. Returns nothing if the values are illegal.
std::optional<solution> assess(const problem& task, const device_info& device, const solver& method, parameters values);

/// Carries one of a problem's solutions over to other run-time sizes.
resizer resizer_of(const solution& chosen, const problem& task, const device_info& device);

using solver_filter = std::function<bool(const solver&)>;

/// The legal solutions, fastest first by the launch model's estimate.
std::vector<solution> ranked_solutions(const problem& task, const device_info& device,
                                       const solver_filter& allowed = {});

/// The same among any solvers of the problem's type, which its operation need not list.
std::vector<solution> ranked_solutions(const problem& task, const device_info& device, std::span<const solver> solvers,
                                       const solver_filter& allowed = {});

/// The values in the solver's order, with gaps for those not named. Refuses a name that the solver does not have.
std::vector<std::optional<int>> arrange(const solver& method, const named_values& given);

struct pin_request {
  const solver* method;
  std::vector<std::optional<int>> values;
};

/// Rejects a solver or a parameter that the operation does not have.
pin_request parse_pin(const operation& op, std::string_view pin);

/// The fastest solution, by the launch model, that matches a pin. Throws if there is none.
solution pinned_solution(const problem& task, const device_info& device, std::string_view pin);

}  // namespace warpnest::core
