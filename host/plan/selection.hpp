/// Chooses a problem's solution from a pin, its own table entry, the nearest table entry, or the launch model.
#pragma once

#include <string>

#include "host/plan/candidates.hpp"
#include "host/tables/table_index.hpp"

namespace warpnest::core {

struct choice {
  solution chosen;
  chooser by;
  std::string reason;
};

/// An entry's parameter values, in its solver's order. Throws, with the reason, if the entry is stale.
parameters parameters_of(const table_entry& entry, const operation& op);
/// Throws if the entry is stale, or illegal for this problem.
solution solution_of(const table_entry& entry, const problem& task, const device_info& device);

/// Puts these entries in place of a problem's earlier ones for the solvers that were `tried`.
void merge_into_table(const std::filesystem::path& path, const device_info& device, const problem& task,
                      const std::vector<table_entry>& entries, const solver_filter& tried = {});

/// The solvers that a context's settings let through.
solver_filter allowed_by(const settings& options);

/// The choice when nothing is pinned, among the solvers that are `allowed`.
choice choose(const problem& task, const device_info& device, const table_index& tables, const solver_filter& allowed);

/// The best precompiled solution that accepts any call. Without `has_workspace`, it nearly always needs no workspace.
solution choose_fallback(const problem& task, const device_info& device, bool has_workspace);

}  // namespace warpnest::core
