#include "host/core/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path, std::error_code cause) {
  throw error(errc::bad_file, cat("cannot ", verb, ' ', path.string(), ": ", cause.message()));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const auto require_within_limit = [&](std::uintmax_t bytes) {
    if (bytes <= max_file_bytes) return;
    throw error(errc::limit_exceeded,
                cat(path.string(), " is larger than the limit of ", max_file_bytes >> 20, " MiB"));
  };
  std::error_code no_size;  // A pipe has none.
  if (const auto bytes = std::filesystem::file_size(path, no_size); !no_size) require_within_limit(bytes);

  std::ifstream file(path, std::ios::binary);
  std::string contents;
  std::array<char, 1 << 14> piece{};
  while (file.read(piece.data(), piece.size()).gcount() > 0) {
    contents.append(piece.data(), file.gcount());
    require_within_limit(contents.size());
  }
  if (!file.eof()) fail("read", path, last_error());
  return contents;
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::error_code failure;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), failure);
  if (failure) fail("write", path, failure);

  // Process numbers would clash between the nodes that share a folder.
  std::random_device random;
  const std::filesystem::path draft = cat(path.string(), '.', random(), '-', random(), ".part");
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  if (file) {
    std::filesystem::rename(draft, path, failure);
  } else {
    failure = last_error();
  }
  if (!file || failure) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    fail("write", path, failure);
  }
}

}  // namespace warpnest::core
