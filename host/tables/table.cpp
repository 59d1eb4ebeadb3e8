#include "host/tables/table.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <system_error>

#include "host/support/files.hpp"
#include "host/support/json.hpp"
#include "host/support/text.hpp"
#include "host/tables/model_files.hpp"

namespace warpnest::core {
namespace {

void read_heading(const json_file& file, table& into) try {
  if (const int format = integer_field(file.top, "format", 1); format != table_format)
    throw field_error("format", formatted("is {}, and this version of warpnest reads format {}", format, table_format));
  field(file.top, "entries", json::value_t::array);
  into.gpu = text_field(file.top, "gpu");
  into.architecture = integer_field(file.top, "architecture");
  into.sm_count = integer_field(file.top, "sm_count");
} catch (const field_error& cause) {
  file.fail(cause, "a tuning table");
}

table_entry read_entry(const json& item) {
  table_entry entry;
  entry.problem = text_field(item, "problem");
  entry.kernel = lower(trimmed(text_field(item, "kernel")));
  entry.revision = integer_field(item, "revision");
  const json& values = field(item, "parameters", json::value_t::object);
  for (const auto& value : values.items())
    entry.values.emplace_back(lower(value.key()), integer_field(values, value.key()));
  entry.microseconds = number_field(item, "microseconds");
  entry.model_microseconds = number_field(item, "model_microseconds");
  entry.precompiled_only = flag_field(item, "precompiled_only");
  return entry;
}

json to_json(const table_entry& entry) {
  const auto rounded = [](double time) { return std::max(0.01, std::round(time * 100) / 100); };
  json values = json::object();
  for (const auto& [name, value] : entry.values) values[name] = value;
  json item{{"problem", entry.problem},
            {"kernel", entry.kernel},
            {"revision", entry.revision},
            {"parameters", values},
            {"microseconds", rounded(entry.microseconds)},
            {"model_microseconds", rounded(entry.model_microseconds)}};
  if (entry.precompiled_only) item["precompiled_only"] = true;
  return item;
}

/// Also calls `visit` with each entry's JSON and its parsed form, which is null for a malformed entry.
table read_table(std::string_view text, const std::string& origin, json* heading,
                 const std::function<void(const json&, const table_entry*)>& visit) {
  table result{.origin = origin};
  json_file file = parse_json(text, origin, "entries", [&](const json& item, int line) {
    try {
      result.entries.push_back(read_entry(item));
    } catch (const field_error& cause) {
      if (result.malformed.size() == max_malformed_entries) {
        throw_error(errc::limit_exceeded, "{}:{}: more entries are malformed than the limit of {}; in this one, {}",
                    origin, line, max_malformed_entries, cause.what());
      }
      result.malformed.push_back({line, cause.what()});
      visit(item, nullptr);
      return;
    }
    result.entries.back().line = line;
    visit(item, &result.entries.back());
  });
  read_heading(file, result);
  if (heading != nullptr) *heading = std::move(file.top);
  return result;
}

std::string text_or_new_table(const std::filesystem::path& path, const device_info& device) {
  std::error_code unknown;
  if (std::filesystem::exists(path, unknown) || unknown) return read_file(path);
  return json{{"format", table_format},
              {"gpu", device.name},
              {"architecture", device.architecture},
              {"sm_count", device.sm_count},
              {"entries", json::array()}}
      .dump();
}

void require_for(const table& found, const device_info& device) {
  if (found.is_for(device)) return;
  throw_error(errc::bad_file, "{} is the table of {} with {} SMs, but this GPU is {} with {}", found.origin,
              quote(found.gpu), found.sm_count, device.name, device.sm_count);
}

std::string format_table(const json& heading, const std::vector<std::string>& entries) {
  json kept;
  for (const auto& member : heading.items()) {
    if (const std::string name = lower(member.key()); name != "entries" && name != "toolkit")
      kept[member.key()] = member.value();
  }
  kept["toolkit"] = toolkit_version();
  return format_with_list(kept, "entries", entries);
}

std::vector<std::filesystem::path> json_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = lower(file.path().filename().string());
    if (name.ends_with(".json") && !name.ends_with(model_ending) && !file.is_fifo(absent)) paths.push_back(file.path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// Excludes other tuners during a table's read-modify-write, even if they reach it through another symlink.
struct table_lock : locked_file {
  explicit table_lock(const std::filesystem::path& table) : locked_file(behind_links(table) += ".lock") {
    std::error_code not_ours;  // Whoever may replace the table must be able to open this too.
    std::filesystem::permissions(behind_links(table) += ".lock", std::filesystem::perms{0666}, not_ours);
  }
};

}  // namespace

bool table::is_for(const device_info& device) const {
  return architecture == device.architecture && sm_count == device.sm_count && lower(gpu) == lower(device.name);
}

table parse_table(std::string_view text, const std::string& origin) {
  return read_table(text, origin, nullptr, [](const json& /*item*/, const table_entry* /*entry*/) {});
}

std::filesystem::path table_path(const std::filesystem::path& folder, const device_info& device) {
  std::string name;
  for (const char c : lower(device.name) + ' ') {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      name += c;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  return folder / formatted("{}{}sm.json", name, device.sm_count);
}

std::filesystem::path table_path(const settings& options, const device_info& device) {
  if (!options.as_gpu.empty()) refuse("WARPNEST_AS_GPU shows another GPU's results, not its speeds; unset it to tune");
  if (options.config_dir.empty()) refuse("HOME is not set, so name the table's folder in WARPNEST_CONFIG_DIR");
  return table_path(options.config_dir, device);
}

std::vector<table> built_in_tables() {
  std::vector<table> tables;
  for (const embedded_file& file : embedded_tables())
    tables.push_back(parse_table(file.text, formatted("the built-in {}", file.name)));
  return tables;
}

std::vector<table> user_tables(const std::filesystem::path& folder, const device_info& device) {
  std::vector<table> tables;
  std::vector<std::filesystem::path> paths = json_files(folder);
  // The file that the tuner writes goes first, ahead of any copy of it under another name.
  std::ranges::stable_partition(paths, [&](const auto& path) { return path == table_path(folder, device); });
  for (const std::filesystem::path& path : paths) {
    try {
      tables.push_back(parse_table(read_file(path), path.string()));
    } catch (const error& cause) {
      warn_once(formatted("{}; going on without it", cause.what()));
    }
  }
  return tables;
}

table open_table(const std::filesystem::path& path, const device_info& device) {
  table found = parse_table(text_or_new_table(path, device), path.string());
  require_for(found, device);
  return found;
}

table open_for_merging(const std::filesystem::path& path, const device_info& device) {
  table found = open_table(path, device);
  const table_lock proof_of_a_writable_folder(path);
  remove_abandoned_drafts(path);
  return found;
}

void replace_entries(const std::filesystem::path& path, const device_info& device,
                     const std::vector<table_entry>& entries,
                     const std::function<bool(const table_entry&)>& is_replaced) {
  const table_lock lock(path);
  json heading;
  std::vector<std::string> merged;
  const auto keep = [&](const json& item, const table_entry* entry) {
    if (entry == nullptr || !is_replaced(*entry)) merged.push_back(item.dump());
  };
  require_for(read_table(text_or_new_table(path, device), path.string(), &heading, keep), device);
  for (const table_entry& entry : entries) merged.push_back(to_json(entry).dump());
  const std::string text = format_table(heading, merged);
  require_file_size(path, text.size());
  replace_file(path, text, true);
}

std::string toolkit_version() { return formatted("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

}  // namespace warpnest::core
