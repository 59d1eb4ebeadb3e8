/// Who chooses a problem's kernel: the caller, a table, the nearest entry, or the launch model.
#pragma once

#include <string>

#include "host/core/candidates.hpp"
#include "host/core/table_index.hpp"

namespace warpnest::core {

struct choice {
  design chosen;
  chooser by;
  std::string reason;
};

/// An entry's values, in its kernel's order. Throws, with the reason, if the entry is stale.
parameters parameters_of(const table_entry& entry, const operation& op);
/// Throws if the entry is stale, or illegal for this problem.
design design_of(const table_entry& entry, const problem& task, const device_info& device);

/// The solvers that a context's settings let through.
solver_filter allowed_by(const settings& options);

/// The choice when nothing is pinned, among the solvers that are `allowed`.
choice choose(const problem& task, const device_info& device, const table_index& tables, const solver_filter& allowed);

/// The best precompiled kernel that takes any call. Unless the plan has a workspace, it nearly always needs none.
design choose_fallback(const problem& task, const device_info& device, bool has_workspace);

}  // namespace warpnest::core
