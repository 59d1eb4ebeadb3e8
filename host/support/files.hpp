#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace warpnest::core {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

/// Throws `errc::limit_exceeded` past `max_file_bytes`.
void require_file_size(const std::filesystem::path& path, std::uintmax_t bytes);
/// Rejects text with NUL bytes, such as UTF-16.
void require_text(std::string_view contents, const std::string& origin);

/// The bytes from `from` on. Throws `errc::bad_file`, or `errc::limit_exceeded` past `max_file_bytes`.
std::string read_file(const std::filesystem::path& path, std::uintmax_t from = 0);

/// Replaces a file atomically, by renaming a temporary file. Creates the folder if need be. A symlink is followed, and
/// the file keeps its permissions. With `durable`, the data is flushed by `fsync` before the rename.
void replace_file(const std::filesystem::path& path, std::string_view contents, bool durable = false);

/// Removes the temporary files that killed processes left in this file's folder, for any file of its extension.
void remove_abandoned_drafts(const std::filesystem::path& path);

/// Follows symlinks, whether or not the target exists.
std::filesystem::path behind_links(std::filesystem::path path);

/// An exclusive `flock` on a file, for a scope. Creates the file, and its folder, if need be.
class locked_file {
 public:
  explicit locked_file(std::filesystem::path path);
  ~locked_file();
  locked_file(const locked_file&) = delete;
  locked_file& operator=(const locked_file&) = delete;

  /// Writes all of the text, or throws and leaves none of it.
  void append(std::string_view text) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// A file of the source tree that is compiled into the library.
struct embedded_file {
  const char* name;
  const char* text;
};

std::span<const embedded_file> embedded_kernel_headers();
std::span<const embedded_file> embedded_tables();
std::span<const embedded_file> embedded_models();

}  // namespace warpnest::core
