/// Finds the entries of a tuning table that are stale, or that another candidate now beats.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tuning/campaign.hpp"

namespace warpnest::tuning {

struct reviewed_entry {
  const core::table_entry* entry;
  std::string candidate;
  kernel_sort sort;
};

/// What can be told of a table without a GPU.
struct table_review {
  struct problem_entries {
    std::shared_ptr<const core::problem> task;
    std::vector<reviewed_entry> current;
    std::vector<core::table::fault> stale;
  };

  std::map<std::string, problem_entries> by_problem;  ///< By the line of the canonical form.
  std::vector<core::table::fault> unreadable;
};

table_review review(const core::table& table, const core::device_info& device, const ops::operation_list& known);

inline bool is_usable(const reviewed_entry& held, const core::settings& settings) {
  return settings.allow_jit || held.sort != kernel_sort::specialised;
}

/// A job whose search also times the problem's existing entries.
job job_for(const listed_problem& problem, const std::vector<reviewed_entry>& entries, const core::settings& settings);

/// Prints each entry of this GPU's tables that is stale or beaten, and changes nothing. With `only`, it looks at those
/// problems alone. For a `described` GPU it times nothing. Returns whether all entries are in order.
bool check_table(const std::optional<workload>& only, const campaign_options& options, const std::string& described,
                 const ops::operation_list& known);

}  // namespace warpnest::tuning
