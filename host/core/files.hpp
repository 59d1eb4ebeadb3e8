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
/// Refuses zero bytes, which UTF-16 is full of.
void require_text(std::string_view contents, const std::string& origin);

/// The bytes from `from` on. Throws `errc::bad_file`, or `errc::limit_exceeded` past `max_file_bytes`.
std::string read_file(const std::filesystem::path& path, std::uintmax_t from = 0);

/// Writes by rename, so that a reader sees the old file or the new one, whole. Makes the folder if need be. A link
/// stays one, and the file keeps its permissions. A `durable` one also survives a crash of the machine.
void replace_file(const std::filesystem::path& path, std::string_view contents, bool durable = false);

/// Removes what `replace_file` left in this file's folder, for any file of its extension, when a process was killed.
void remove_abandoned_drafts(const std::filesystem::path& path);

/// Where a link leads, whether or not a file is there yet.
std::filesystem::path behind_links(std::filesystem::path path);

/// Holds a file against other threads and processes for a scope. Makes it, and its folder, if need be.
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

}  // namespace warpnest::core
