#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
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

  table_index(const device_info& device, const settings& options, const operation_list& known);

  /// The entries near enough to a problem to be of use, the most fitting first.
  [[nodiscard]] std::vector<match> lookup(const problem& task) const;

 private:
  struct keyed_entry {
    const table* source;
    const table_entry* entry;
    problem_key key;
  };

  /// One operation's entries. Their lines are read when it first asks, since most programs use few operations.
  struct shelf {
    std::vector<keyed_entry> unread;
    std::unordered_map<std::string, std::vector<keyed_entry>> by_kind;
  };

  std::span<const keyed_entry> entries_of(const operation& op, const std::string& kind) const;

  device_info device_;
  std::vector<table> tables_;
  mutable std::mutex mutex_;
  mutable std::map<const operation*, shelf> shelves_;
};

/// Warns, once, that an entry is of no use.
void warn_of_entry(const table& source, const table_entry& entry, std::string_view why);

}  // namespace warpnest::core
