/// Builds one problem's recipe from those of other problems.
#pragma once

#include <optional>
#include <vector>

#include "host/core/candidates.hpp"

namespace warpnest::core {

/// Where a step finds one of its operands.
struct location {
  static constexpr int in_workspace = -1;

  int operand = in_workspace;  ///< Of the whole problem.
  std::size_t bytes = 0;       ///< How far into that operand, or into the workspace.
};

struct step {
  recipe part;
  std::vector<location> operands;  ///< In the order of the part's own problem. With none, it gets the call as it is.
};

/// Runs the steps in turn. They pass results through the first `passed_bytes` of the workspace, and the rest is theirs.
/// The last one gets the call's alpha and beta. The others get 1 and 0, or 0 and 0 where the inputs must not be read.
recipe in_sequence(std::vector<step> steps, dtype type, std::size_t passed_bytes = 0);

/// The recipe with an alpha of 1, whatever the call has, and a beta of 1 if it `adds` or else 0.
recipe unscaled(recipe scaled, dtype type, bool adds = false);

/// The launch model's favourite among our own kernels, for a step. Without `specialised`, among the precompiled ones.
std::optional<recipe> favourite_recipe(const problem& task, const device_info& device, bool specialised);

/// A problem as another operation sees it.
struct translation {
  std::shared_ptr<const problem> task;
  std::vector<location> operands;
};

/// Another operation's solver, for the problems that `translate` can put in that operation's terms.
solver borrowed(std::string_view name, const solver& original,
                const std::function<std::optional<translation>(const problem&)>& translate);

}  // namespace warpnest::core
