#include "host/core/table.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <system_error>

#include "host/core/environment.hpp"
#include "host/core/files.hpp"
#include "host/core/json.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// The table without its entries.
table read_heading(const json& file, const std::string& origin) {
  try {
    if (const int format = integer_field(file, "format", 1); format != table_format) {
      refuse("its format is ", format, ", and this version of warpnest reads format ", table_format);
    }
    field(file, "entries", json::value_t::array);
    return {origin, text_field(file, "gpu"), integer_field(file, "architecture"), integer_field(file, "sm_count"), {}};
  } catch (const error& cause) {
    throw error(errc::bad_file, cat(origin, " cannot be read as a tuning table: ", cause.what()));
  }
}

table_entry read_entry(const json& item) {
  table_entry entry;
  entry.problem = text_field(item, "problem");
  entry.kernel = lower(text_field(item, "kernel"));
  entry.revision = integer_field(item, "revision");
  const json& values = field(item, "parameters", json::value_t::object);
  for (const auto& value : values.items())
    entry.values.emplace_back(lower(value.key()), integer_field(values, value.key()));
  entry.microseconds = number_field(item, "microseconds");
  entry.model_microseconds = number_field(item, "model_microseconds");
  return entry;
}

json to_json(const table_entry& entry) {
  const auto rounded = [](double time) { return std::max(0.01, std::round(time * 100) / 100); };
  json values = json::object();
  for (const auto& [name, value] : entry.values) values[name] = value;
  return {{"problem", entry.problem},
          {"kernel", entry.kernel},
          {"revision", entry.revision},
          {"parameters", values},
          {"microseconds", rounded(entry.microseconds)},
          {"model_microseconds", rounded(entry.model_microseconds)}};
}

/// An entry takes one line, so that a table reads and compares as a list.
std::string format_table(const json& file) {
  std::vector<std::string> members;
  for (const auto& member : file.items()) {
    if (member.key() != "entries") members.push_back(cat("  ", json(member.key()).dump(), ": ", member.value().dump()));
  }
  std::vector<std::string> entries;
  for (const json& entry : file["entries"]) entries.push_back("    " + entry.dump());
  return cat("{\n", join(members, ",\n"), ",\n  \"entries\": [\n", join(entries, ",\n"), "\n  ]\n}\n");
}

json open_for_merging(const std::filesystem::path& path, const device_info& device) {
  std::error_code unknown;
  if (!std::filesystem::exists(path, unknown) && !unknown) {
    return {{"format", table_format},      {"gpu", device.name},           {"architecture", device.architecture},
            {"sm_count", device.sm_count}, {"toolkit", toolkit_version()}, {"entries", json::array()}};
  }
  json file = parse_json(read_file(path), path.string());
  if (const table heading = read_heading(file, path.string()); !heading.is_for(device)) {
    throw error(errc::bad_file, cat(path.string(), " is the table of ", quote(heading.gpu), " with ", heading.sm_count,
                                    " SMs, but this GPU is ", device.name, " with ", device.sm_count));
  }
  return file;
}

/// An entry that cannot be read, or whose kernel is unknown, may be of use to another version, and is never replaced.
bool is_replaced_by(const json& item, const operation& op, const std::string& line, const solver_filter& tried) {
  try {
    const table_entry entry = read_entry(item);
    const problem_line words(entry.problem);
    const solver* kernel = op.find_solver(entry.kernel);
    return words.operation() == op.name && kernel != nullptr && (!tried || tried(*kernel)) &&
           op.parse(words)->key().line == line;
  } catch (const error&) {
    return false;
  }
}

/// Keeps other tuners out of a table between its reading and its writing.
class table_lock {
 public:
  explicit table_lock(const std::filesystem::path& path) {
    std::error_code failure;
    std::filesystem::create_directories(path.parent_path(), failure);
    descriptor_ = open((path.string() + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      throw error(errc::bad_file, cat("cannot write ", path.string(), ": ", std::generic_category().message(errno)));
    }
    flock(descriptor_, LOCK_EX);  // Some cluster file systems have no locks. The rename still keeps the file whole.
  }
  ~table_lock() { close(descriptor_); }
  table_lock(const table_lock&) = delete;
  table_lock& operator=(const table_lock&) = delete;

 private:
  int descriptor_;
};

}  // namespace

table parse_table(std::string_view text, const std::string& origin) {
  const json file = parse_json(text, origin);
  table result = read_heading(file, origin);
  int number = 0;
  for (const json& item : file["entries"]) {
    ++number;
    try {
      result.entries.push_back(read_entry(item));
    } catch (const error& cause) {
      warn_once(cat(origin, ": skipping entry ", number, ": ", cause.what()));
    }
  }
  return result;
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
  return folder / cat(name, device.sm_count, "sm.json");
}

void require_mergeable(const std::filesystem::path& path, const device_info& device) {
  open_for_merging(path, device);
  const table_lock lock(path);
}

void merge_into_table(const std::filesystem::path& path, const device_info& device, const problem& task,
                      const std::vector<table_entry>& entries, const solver_filter& tried) {
  const table_lock lock(path);
  json file = open_for_merging(path, device);
  const std::string line = task.key().line;
  json merged = json::array();
  for (json& item : file["entries"]) {
    if (!is_replaced_by(item, task.op(), line, tried)) merged.push_back(std::move(item));
  }
  for (const table_entry& entry : entries) merged.push_back(to_json(entry));
  file["entries"] = std::move(merged);
  file["toolkit"] = toolkit_version();
  replace_file(path, format_table(file));
}

std::string toolkit_version() { return cat(CUDART_VERSION / 1000, '.', CUDART_VERSION % 1000 / 10); }

}  // namespace warpnest::core
