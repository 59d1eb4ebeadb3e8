/// A solver is one way to run an operation: a kernel, the problems that it suits, and how to launch it. Each of its
/// functions is a pure function of a problem and a `device_info`.
#pragma once

#include <limits>
#include <optional>

#include "host/model/device.hpp"
#include "host/model/launch_model.hpp"
#include "host/plan/recipe.hpp"

namespace warpnest::core {

/// Values for a solver's parameters, in its order.
using parameters = std::vector<int>;

/// Makes the recipe of one choice of kernels for a problem whose run-time sizes differ. Nothing if they do not suit it.
using resizer = std::function<std::optional<recipe>(const problem&, const device_info&)>;

/// A type-erased solver, as the planner and the tuner see it. Operations declare one of the typed forms below.
struct solver {
  std::string name;
  int revision;  ///< A table's entry for another revision is stale.
  kernel_sort sort;
  std::vector<std::string_view> parameter_names;
  std::function<std::vector<parameters>(const problem&, const device_info&)> propose;
  /// Must accept any values, since tuning tables and pins supply them. Returns nothing if they are illegal.
  std::function<std::optional<recipe>(const problem&, const device_info&, const parameters&)> recipe_for;
  /// Only for a solver whose `recipe_for` searches, or fits its kernel to a run-time size. It gets legal values.
  std::function<resizer(const problem&, const device_info&, const parameters&)> resizer_for;
};

/// The revision of a solver that runs other solvers. It rises whenever one of theirs does. When you remove a solver
/// from `nested`, raise `own` so that the result exceeds its old value.
inline int revision_over(int own, std::span<const solver> nested) {
  for (const solver& each : nested) own += each.revision - 1;
  return own;
}

/// A tuned parameter: its name in pins and tables, and the range outside which it is illegal for every problem.
template <class Parameters>
struct parameter {
  std::string_view name;
  std::type_identity_t<int Parameters::*> member;
  int least = 0, most = std::numeric_limits<int>::max();
};

/// A solver with tuned parameters. Its hooks run in the order of their declarations, and each sees only values that
/// passed the earlier ones. `is_legal`, `counts` and `resizer` are optional, and so is `shape` if `Shape` is
/// `Parameters`.
template <class Problem, class Parameters, class Shape = Parameters>
struct tuned_solver {
  template <class Result, class... More>
  using hook = std::function<Result(const Problem&, const device_info&, const More&...)>;

  std::string_view name;
  int revision = 1;  ///< Raise it when a change makes tuned parameters stale.
  kernel_sort sort = kernel_sort::specialised;
  std::span<const solver> nested;  ///< The solvers whose kernels it may run.
  std::vector<parameter<Parameters>> parameters;
  hook<std::vector<Parameters>> propose;         ///< The values worth considering. Some may be illegal.
  hook<bool, Parameters> is_legal;               ///< Whether the kernel can do the problem with these values.
  hook<std::optional<Shape>, Parameters> shape;  ///< The kernel's constants. Nothing if a block does not fit an SM.
  hook<std::optional<core::recipe>, Shape> recipe;
  hook<block_counts, Shape> counts;  ///< The work per block of the first launch. `recipe` sets any others'.
  hook<core::resizer, Parameters> resizer;

  operator solver() const {
    const auto self = std::make_shared<const tuned_solver>(*this);
    solver erased{std::string(name),
                  revision_over(revision, nested),
                  sort,
                  {},
                  std::bind_front(&tuned_solver::proposals, self),
                  std::bind_front(&tuned_solver::recipe_for, self)};
    for (const parameter<Parameters>& each : parameters) erased.parameter_names.push_back(each.name);
    if (resizer) {
      erased.resizer_for = [self](const problem& task, const device_info& device, const core::parameters& values) {
        return self->resizer(static_cast<const Problem&>(task), device, self->typed(values));
      };
    }
    return erased;
  }

  [[nodiscard]] std::vector<core::parameters> proposals(const problem& task, const device_info& device) const {
    std::vector<core::parameters> all;
    for (const Parameters& proposal : propose(static_cast<const Problem&>(task), device)) {
      core::parameters& values = all.emplace_back();
      for (const parameter<Parameters>& each : parameters) values.push_back(proposal.*each.member);
    }
    return all;
  }

  [[nodiscard]] Parameters typed(const core::parameters& values) const {
    Parameters p{};
    for (std::size_t i = 0; i < parameters.size(); ++i) p.*parameters[i].member = values[i];
    return p;
  }

  [[nodiscard]] std::optional<core::recipe> recipe_for(const problem& any, const device_info& device,
                                                       const core::parameters& values) const {
    const auto& task = static_cast<const Problem&>(any);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (values[i] < parameters[i].least || values[i] > parameters[i].most) return std::nullopt;
    }
    const Parameters p = typed(values);
    if (is_legal && !is_legal(task, device, p)) return std::nullopt;
    std::optional<Shape> shaped;
    if constexpr (std::is_same_v<Shape, Parameters>) shaped = p;
    if (shape) shaped = shape(task, device, p);
    if (!shaped) return std::nullopt;
    std::optional<core::recipe> made = recipe(task, device, *shaped);
    if (made && counts) made->launches.front().counts.add(counts(task, device, *shaped));
    return made;
  }
};

/// The same for a solver that has no parameters.
template <class Problem>
struct untuned_solver {
  std::string_view name;
  int revision = 1;
  kernel_sort sort;
  std::span<const solver> nested;
  std::function<bool(const Problem&, const device_info&)> is_legal;
  std::function<std::optional<core::recipe>(const Problem&, const device_info&)> recipe;
  std::function<block_counts(const Problem&, const device_info&)> counts;

  operator solver() const {
    return {std::string(name),
            revision_over(revision, nested),
            sort,
            {},
            [](const problem& /*any*/, const device_info& /*device*/) { return std::vector<parameters>(1); },
            [self = *this](const problem& any, const device_info& device, const parameters& /*none*/) {
              const auto& task = static_cast<const Problem&>(any);
              auto made = !self.is_legal || self.is_legal(task, device) ? self.recipe(task, device) : std::nullopt;
              if (made && self.counts) made->launches.front().counts.add(self.counts(task, device));
              return made;
            }};
  }
};

}  // namespace warpnest::core
