#include "host/core/recording.hpp"

#include "host/core/environment.hpp"
#include "host/core/files.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// Nothing for a file that is not there yet, or for a terminal or a pipe.
std::string recorded_in(const std::filesystem::path& workload) {
  std::error_code absent;
  return std::filesystem::is_regular_file(workload, absent) ? read_file(workload) : "";
}

bool has_line(std::string_view text, const std::string& line) {
  const std::string framed = cat('\n', text);
  return framed.find(cat('\n', line, '\n')) != std::string::npos ||
         framed.find(cat('\n', line, '\r')) != std::string::npos;
}

}  // namespace

void record(const std::filesystem::path& workload, const std::string& line) try {
  if (has_line(recorded_in(workload), line)) return;  // Most of a job's ranks never need the lock.
  const locked_file file(workload);
  const std::string before = recorded_in(workload);
  if (has_line(before, line)) return;
  const std::string addition = cat(before.empty() || before.ends_with('\n') ? "" : "\n", line, '\n');
  require_file_size(workload, before.size() + addition.size());
  file.append(addition);
} catch (const error& cause) {
  warn_once("record", cat(cause.what(), "; WARPNEST_RECORD will miss problems"));
}

}  // namespace warpnest::core
