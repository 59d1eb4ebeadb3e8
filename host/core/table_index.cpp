#include "host/core/table_index.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "host/core/files.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

constexpr double farthest = 1;
constexpr double distance_to_another_model = 0.25;

std::vector<std::filesystem::path> json_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(folder, absent)) {
    if (lower(file.path().extension().string()) == ".json") paths.push_back(file.path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

void warn_of_entry(const table& source, const table_entry& entry, std::string_view why) {
  warn_once(cat(source.origin, ": skipping the entry for ", quote(entry.problem), ": ", why));
}

table_index::table_index(const device_info& device, const settings& options) : device_(device) {
  if (!options.use_tables) return;
  std::vector<std::filesystem::path> paths = json_files(options.config_dir);
  // The file that the tuner writes goes first, ahead of any copy of it under another name.
  std::ranges::stable_partition(paths,
                                [&](const auto& path) { return path == table_path(options.config_dir, device); });
  for (const std::filesystem::path& path : paths) {
    try {
      tables_.push_back(parse_table(read_file(path), path.string()));
    } catch (const error& cause) {
      warn_once(cat(cause.what(), "; going on without it"));
    }
  }
  for (const embedded_file& file : embedded_tables())
    tables_.push_back(parse_table(file.text, cat("the built-in ", file.name)));
  std::erase_if(tables_, [&](const table& each) { return each.architecture != device.architecture; });
}

const std::vector<table_index::keyed_entry>& table_index::entries_of(const operation& op) const {
  const std::scoped_lock lock(mutex_);
  const auto [slot, is_new] = entries_.try_emplace(&op);
  if (!is_new) return slot->second;
  for (const table& source : tables_) {
    for (const table_entry& entry : source.entries) {
      try {
        const problem_line line(entry.problem);
        if (line.operation() == op.name) slot->second.push_back({&source, &entry, op.parse(line)->key()});
      } catch (const error& cause) {
        warn_of_entry(source, entry, cause.what());
      }
    }
  }
  return slot->second;
}

std::vector<table_index::match> table_index::lookup(const problem& task) const {
  const problem_key wanted = task.key();
  std::vector<match> matches;
  for (const auto& [source, entry, key] : entries_of(task.op())) {
    if (key.kind != wanted.kind || key.position.size() != wanted.position.size()) continue;
    const bool same_model = source->is_for(device_);
    double distance = same_model ? 0 : distance_to_another_model;
    for (std::size_t i = 0; i < key.position.size(); ++i) distance += std::abs(key.position[i] - wanted.position[i]);
    if (distance <= farthest) matches.push_back({source, entry, distance, same_model && key.line == wanted.line});
  }
  std::ranges::stable_sort(matches, {}, [](const match& each) {
    return std::tuple(!each.exact, each.distance, each.source, each.entry->microseconds);
  });
  return matches;
}

}  // namespace warpnest::core
