#include "host/core/table_index.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

constexpr double farthest = 1;
constexpr double distance_to_another_model = 0.25;

}  // namespace

void warn_of_entry(const table& source, const table_entry& entry, std::string_view why) {
  warn_once(cat(source.origin, ':', entry.line, ": skipping the entry for ", quote(entry.problem), ": ", why));
}

table_index::table_index(const device_info& device, const settings& options, const operation_list& known)
    : device_(device) {
  if (!options.use_tables) return;
  tables_ = user_tables(options.config_dir, device);
  std::ranges::move(built_in_tables(), std::back_inserter(tables_));
  std::erase_if(tables_, [&](const table& each) { return each.architecture != device.architecture; });

  for (const table& source : tables_) {
    for (const auto& [line, why] : source.malformed)
      warn_once(cat(source.origin, ':', line, ": skipping an entry: ", why));
    for (const table_entry& entry : source.entries) {
      try {
        shelves_[&find_operation(problem_line(entry.problem), known)].unread.push_back({&source, &entry, {}});
      } catch (const error& cause) {
        warn_of_entry(source, entry, cause.what());
      }
    }
  }
}

std::span<const table_index::keyed_entry> table_index::entries_of(const operation& op, const std::string& kind) const {
  const std::scoped_lock lock(mutex_);
  shelf& mine = shelves_[&op];
  for (keyed_entry& each : std::exchange(mine.unread, {})) {
    try {
      each.key = op.parse(problem_line(each.entry->problem))->key();
      std::vector<keyed_entry>& alike = mine.by_kind[std::exchange(each.key.kind, {})];
      alike.push_back(std::move(each));
    } catch (const error& cause) {
      warn_of_entry(*each.source, *each.entry, cause.what());
    }
  }
  const auto found = mine.by_kind.find(kind);
  return found == mine.by_kind.end() ? std::span<const keyed_entry>() : found->second;
}

std::vector<table_index::match> table_index::lookup(const problem& task) const {
  const problem_key wanted = task.key();
  std::vector<match> matches;
  for (const auto& [source, entry, key] : entries_of(task.op(), wanted.kind)) {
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
