#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "host/core/environment.hpp"
#include "host/core/table.hpp"

namespace warpnest::core {

/// The tables that bear on one GPU: the user's, then the embedded ones, of its model or of its architecture.
class table_index {
 public:
  struct match {
    const table* source;
    const table_entry* entry;
    double distance;
    bool exact;  ///< This very problem, on this GPU model.
  };

  table_index(const device_info& device, const settings& options);

  /// The entries near enough to a problem to be of use, the most fitting first.
  [[nodiscard]] std::vector<match> lookup(const problem& task) const;

 private:
  struct keyed_entry {
    const table* source;
    const table_entry* entry;
    problem_key key;
  };

  /// Only an operation can read its lines, so its entries are indexed when it first asks.
  const std::vector<keyed_entry>& entries_of(const operation& op) const;

  device_info device_;
  std::vector<table> tables_;
  mutable std::mutex mutex_;
  mutable std::map<const operation*, std::vector<keyed_entry>> entries_;
};

/// Warns, once, that an entry is of no use.
void warn_of_entry(const table& source, const table_entry& entry, std::string_view why);

}  // namespace warpnest::core
