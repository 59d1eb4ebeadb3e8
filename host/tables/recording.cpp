#include "host/tables/recording.hpp"

#include <map>
#include <mutex>
#include <unordered_set>

#include "host/support/environment.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// What this process has read of a workload, so that it reads each byte once however many problems it records.
class known_lines {
 public:
  /// Reads what has been appended since the last time, or all of a file that was replaced meanwhile.
  void catch_up(const std::filesystem::path& workload) {
    std::error_code absent;  // A terminal or a pipe cannot be read back.
    const bool is_readable = std::filesystem::is_regular_file(workload, absent);
    const std::size_t from = bytes_ - ending_.size();
    const std::string text = is_readable ? read_file(workload, from) : "";
    if (!text.starts_with(ending_)) {
      *this = {};
      return catch_up(workload);
    }
    const std::size_t unfinished = ending_.rfind('\n') + 1;
    std::vector<std::string_view> added = split(std::string_view(text).substr(unfinished), '\n');
    added.pop_back();  // Another process may still be writing the last line.
    for (const std::string_view line : added) lines_.emplace(trimmed(line));
    bytes_ = from + text.size();
    const std::size_t last_line = text.rfind('\n') + 1;
    ending_ = text.substr(last_line - std::min(last_line, remembered_bytes));
  }

  [[nodiscard]] bool has(const std::string& line) const { return lines_.contains(line); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool ends_a_line() const { return ending_.empty() || ending_.ends_with('\n'); }

 private:
  static constexpr std::size_t remembered_bytes = 256;

  std::unordered_set<std::string> lines_;
  std::size_t bytes_ = 0;
  std::string ending_;  ///< The last bytes that were read, with all of any line that had no end yet.
};

}  // namespace

void record(const std::filesystem::path& workload, const std::string& line) try {
  static std::mutex mutex;
  static std::map<std::filesystem::path, known_lines> workloads;
  const std::scoped_lock lock(mutex);
  known_lines& known = workloads[workload];
  known.catch_up(workload);
  if (known.has(line)) return;  // Most ranks of an MPI job never need the file lock.
  const locked_file file(workload);
  known.catch_up(workload);
  if (known.has(line)) return;
  const std::string addition = formatted("{}{}\n", known.ends_a_line() ? "" : "\n", line);
  require_file_size(workload, known.bytes() + addition.size());
  file.append(addition);
} catch (const error& cause) {
  warn_once("record", formatted("{}; WARPNEST_RECORD will miss problems", cause.what()));
}

}  // namespace warpnest::core
