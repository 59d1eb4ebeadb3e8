#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace warpnest::core {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

/// Throws `errc::bad_file`, or `errc::limit_exceeded` past `max_file_bytes`.
std::string read_file(const std::filesystem::path& path);

/// Writes by rename, so that a reader sees the old file or the new one, whole. Makes the folder if need be.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// A file of the source tree that is compiled into the library.
struct embedded_file {
  const char* name;
  const char* text;
};

std::span<const embedded_file> embedded_kernel_headers();
std::span<const embedded_file> embedded_tables();

}  // namespace warpnest::core
