/// Builds one problem's recipe from those of other problems.
#pragma once

#include <optional>
#include <vector>

#include "host/plan/candidates.hpp"

namespace warpnest::core {

/// Where a step finds one of its operands.
struct location {
  static constexpr int in_workspace = -1;

  int operand = in_workspace;  ///< An index into the whole problem's operands.
  std::size_t bytes = 0;       ///< The offset into that operand, or into the workspace.
};

struct step {
  recipe part;
  std::vector<location> operands;  ///< In the order of the part's own problem. If empty, it gets the call unchanged.
};

/// Runs the steps in order. The first `passed_bytes` of the workspace hold intermediate results; the rest is scratch.
/// The last step gets the call's alpha and beta. The others get 1 and 0, or 0 and 0 where the inputs must not be read.
recipe in_sequence(std::vector<step> steps, dtype type, std::size_t passed_bytes = 0);

/// The recipe with an alpha of 1, whatever the call has, and a beta of 1 if it `adds` or else 0.
recipe unscaled(recipe scaled, dtype type, bool adds = false);

/// Gives the recipe of a step that is a problem of its own.
using step_planner = std::function<std::optional<recipe>(const problem&)>;

/// Takes the solution that the launch model ranks first, vendor solvers aside. Without `specialised`, it needs no JIT.
step_planner favourites(const device_info& device, bool specialised);

/// Makes a whole problem's recipe, given a planner for its steps.
using composer = std::function<std::optional<recipe>(const problem&, const device_info&, const step_planner&)>;

/// The resizer that keeps the `favourites` that the steps have in this problem.
resizer with_same_steps(const problem& task, const device_info& device, bool specialised, const composer& compose);

/// A problem restated as one of another operation, and where that one finds its operands.
struct translation {
  std::shared_ptr<const problem> task;
  std::vector<location> operands;
};

/// Another operation's solver, for the problems that `translate` can put in that operation's terms.
solver borrowed(std::string name, const solver& original,
                const std::function<std::optional<translation>(const problem&)>& translate);

/// Keeps only the solvers that need neither NVRTC nor a vendor library.
std::vector<solver> precompiled(std::vector<solver> solvers);

}  // namespace warpnest::core
