#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/support/environment.hpp"
#include "host/tables/problem_line.hpp"
#include "host/tables/table.hpp"

namespace warpnest::core {

/// The tuning tables for one GPU's architecture, of any model: the user's first, then the built-in ones.
class table_index {
 public:
  struct match {
    const table* source;
    const table_entry* entry;
    double distance;
    bool exact;  ///< The same problem, on the same GPU model.
  };

  /// What the index needs of the operations. Each function throws for a line that is not valid.
  struct line_readers {
    std::function<void(const problem_line&)> check_operation;
    std::function<problem_key(const problem_line&)> key_of;
  };

  table_index(const device_info& device, const settings& options, line_readers readers);

  /// The entries near enough to a problem to be of use, the most fitting first.
  [[nodiscard]] std::vector<match> lookup(std::string_view operation, const problem_key& wanted) const;

 private:
  struct keyed_entry {
    const table* source;
    const table_entry* entry;
    problem_key key;
  };

  /// One operation's entries. They are parsed at its first lookup, since most programs use few operations.
  struct shelf {
    std::vector<keyed_entry> unread;
    std::unordered_map<std::string, std::vector<keyed_entry>> by_kind;
  };

  std::span<const keyed_entry> entries_of(std::string_view operation, const std::string& kind) const;

  device_info device_;
  line_readers readers_;
  std::vector<table> tables_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, shelf> shelves_;
};

/// Warns, once, that an entry is of no use.
void warn_of_entry(const table& source, const table_entry& entry, std::string_view why);

}  // namespace warpnest::core
