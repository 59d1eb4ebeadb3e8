/// The one list of candidates that the planner, the tuner, the benchmark and the tests all use.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/core/operation.hpp"

namespace warpnest::core {

/// A vendor's kernel must be this many times faster than ours to be chosen.
inline constexpr double vendor_margin = 1.03;

/// A solver with values that are legal for a problem on a device.
struct design {
  const solver* kernel;
  parameters values;
  recipe steps;
  double microseconds;  ///< By the launch model.

  /// Such as "staged:group=8,tile_m=4".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] candidate summary() const { return {name(), kernel->sort, microseconds}; }
};

/// Nothing if the values are illegal.
std::optional<design> assess(const problem& task, const device_info& device, const solver& kernel, parameters values);

using solver_filter = std::function<bool(const solver&)>;

/// The legal candidates, the launch model's favourite first.
std::vector<design> ranked_designs(const problem& task, const device_info& device, const solver_filter& allowed = {});

using named_values = std::vector<std::pair<std::string, int>>;

/// The values in the solver's order, with gaps for those not named. Refuses a name that the solver does not have.
std::vector<std::optional<int>> arrange(const solver& kernel, const named_values& given);

struct pin_request {
  const solver* kernel;
  std::vector<std::optional<int>> values;
};

/// Refuses a kernel or a parameter that the operation does not have.
pin_request parse_pin(const operation& op, std::string_view pin);

/// The best candidate that fits a pin. Throws if there is none.
design pinned_design(const problem& task, const device_info& device, std::string_view pin);

}  // namespace warpnest::core
