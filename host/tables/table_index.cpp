#include "host/tables/table_index.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

constexpr double farthest = 1;
constexpr double distance_to_another_model = 0.25;

}  // namespace

void warn_of_entry(const table& source, const table_entry& entry, std::string_view why) {
  warn_once(formatted("{}:{}: skipping the entry for {}: {}", source.origin, entry.line, quote(entry.problem), why));
}

table_index::table_index(const device_info& device, const settings& options, line_readers readers)
    : device_(device), readers_(std::move(readers)) {
  if (!options.use_tables) return;
  tables_ = user_tables(options.config_dir, device);
  std::ranges::move(built_in_tables(), std::back_inserter(tables_));
  std::erase_if(tables_, [&](const table& each) { return each.architecture != device.architecture; });

  for (const table& source : tables_) {
    for (const auto& [line, why] : source.malformed)
      warn_once(formatted("{}:{}: skipping an entry: {}", source.origin, line, why));
    for (const table_entry& entry : source.entries) {
      try {
        const problem_line words(entry.problem);
        readers_.check_operation(words);
        shelves_[words.operation()].unread.push_back({&source, &entry, {}});
      } catch (const error& cause) {
        warn_of_entry(source, entry, cause.what());
      }
    }
  }
}

std::span<const table_index::keyed_entry> table_index::entries_of(std::string_view operation,
                                                                  const std::string& kind) const {
  const std::scoped_lock lock(mutex_);
  shelf& mine = shelves_[std::string(operation)];
  for (keyed_entry& each : std::exchange(mine.unread, {})) {
    try {
      each.key = readers_.key_of(problem_line(each.entry->problem));
      std::vector<keyed_entry>& alike = mine.by_kind[std::exchange(each.key.kind, {})];
      alike.push_back(std::move(each));
    } catch (const error& cause) {
      warn_of_entry(*each.source, *each.entry, cause.what());
    }
  }
  const auto found = mine.by_kind.find(kind);
  return found == mine.by_kind.end() ? std::span<const keyed_entry>() : found->second;
}

std::vector<table_index::match> table_index::lookup(std::string_view operation, const problem_key& wanted) const {
  std::vector<match> matches;
  for (const auto& [source, entry, key] : entries_of(operation, wanted.kind)) {
    if (key.position.size() != wanted.position.size()) continue;
    double distance = 0;
    for (std::size_t i = 0; i < key.position.size(); ++i) distance += std::abs(key.position[i] - wanted.position[i]);
    if (distance > farthest) continue;
    const bool same_model = source->is_for(device_);
    if (!same_model) distance += distance_to_another_model;
    if (distance <= farthest) matches.push_back({source, entry, distance, same_model && key.line == wanted.line});
  }
  std::ranges::stable_sort(matches, {}, [](const match& each) {
    return std::tuple(!each.exact, each.distance, each.source, each.entry->microseconds);
  });
  return matches;
}

}  // namespace warpnest::core
