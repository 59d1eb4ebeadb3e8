#include "host/jit/kernel_cache.hpp"

#include <cstdint>
#include <locale>
#include <mutex>
#include <optional>
#include <set>
#include <sstream>

#include "host/support/environment.hpp"
#include "host/support/files.hpp"
#include "host/support/text.hpp"

// An entry is a line with the checksum of the rest, a line with the key, a line with the symbol and resources, and the
// code. It holds the whole key, so two keys with one hash cannot be confused.

namespace warpnest::core {
namespace {

std::string encode(const std::string& key, const kernel_binary& binary) {
  const std::string body = formatted("{}\n{} {} {} {}\n{}", key, binary.symbol, binary.registers,
                                     binary.static_shared_bytes, binary.spilled_bytes, binary.code);
  return formatted("{}\n{}", digest(body), body);
}

std::optional<kernel_binary> decode(const std::string& key, std::string_view entry) {
  const auto take_line = [&entry] {
    const std::string_view line = entry.substr(0, entry.find('\n'));
    entry.remove_prefix(std::min(line.size() + 1, entry.size()));
    return line;
  };
  const std::string_view checksum = take_line();
  if (checksum != digest(entry) || take_line() != key) return std::nullopt;
  kernel_binary binary;
  std::istringstream resources{std::string(take_line())};
  resources.imbue(std::locale::classic());
  resources >> binary.symbol >> binary.registers >> binary.static_shared_bytes >> binary.spilled_bytes;
  binary.code = entry;
  return binary;
}

std::optional<kernel_binary> find(const std::filesystem::path& path, const std::string& key) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return std::nullopt;
  try {
    return decode(key, read_file(path));
  } catch (const error&) {
    return std::nullopt;
  }
}

std::filesystem::path entry_path(const std::filesystem::path& folder, const specialisation& source,
                                 const std::string& key) {
  return folder / formatted("{}-{}.kernel", source.kernel, digest(key));
}

void store(const std::filesystem::path& path, const std::string& entry) {
  static std::mutex mutex;
  static std::set<std::filesystem::path> cleaned;  // A cache may be large, so a process scans it only once.
  if (const std::scoped_lock lock(mutex); cleaned.insert(path.parent_path()).second) remove_abandoned_drafts(path);
  replace_file(path, entry);
}

void warn_of_no_cache(std::string_view why) {
  warn_once(
      "cache",
      formatted("{}; kernels will be compiled in every run, unless WARPNEST_CACHE_DIR names a folder to keep them",
                why));
}

}  // namespace

kernel_binary cached_binary(const std::filesystem::path& folder, const specialisation& source, code_target target) {
  if (folder.empty()) {
    warn_of_no_cache("HOME is not set");
    return compile(source, target);
  }
  const std::string key = binary_key(source, target);
  const std::filesystem::path path = entry_path(folder, source, key);
  if (auto found = find(path, key)) return std::move(*found);

  kernel_binary binary = compile(source, target);
  try {
    store(path, encode(key, binary));
  } catch (const error& cause) {
    warn_of_no_cache(cause.what());
  }
  return binary;
}

void fill_cache(const std::filesystem::path& folder, const specialisation& source, code_target target) {
  const std::string key = binary_key(source, target);
  const std::filesystem::path path = entry_path(folder, source, key);
  if (!find(path, key)) store(path, encode(key, compile(source, target)));
}

}  // namespace warpnest::core
