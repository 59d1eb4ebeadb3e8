#include "host/core/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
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

void make_folder_of(const std::filesystem::path& path) {
  std::error_code failure;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), failure);
  if (failure) fail("write", path, failure);
}

}  // namespace

void require_file_size(const std::filesystem::path& path, std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return;
  throw error(errc::limit_exceeded, cat(path.string(), " passes the limit of ", max_file_bytes >> 20, " MiB"));
}

void require_text(std::string_view contents, const std::string& origin) {
  const std::size_t zero = contents.find('\0');
  if (zero == std::string_view::npos) return;
  throw error(errc::bad_file, cat(origin, ':', 1 + std::ranges::count(contents.substr(0, zero), '\n'),
                                  ": there is a zero byte; save the file as UTF-8 text"));
}

std::string read_file(const std::filesystem::path& path) {
  std::string contents;
  std::error_code no_size;  // A pipe has none.
  if (const auto bytes = std::filesystem::file_size(path, no_size); !no_size) {
    require_file_size(path, bytes);
    contents.reserve(bytes);
  }

  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 14> piece{};
  while (file.read(piece.data(), piece.size()).gcount() > 0) {
    require_file_size(path, contents.size() + file.gcount());
    contents.append(piece.data(), file.gcount());
  }
  if (!file.eof()) fail("read", path, last_error());
  return contents;
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  make_folder_of(path);
  // Process numbers would clash between the nodes that share a folder.
  std::random_device random;
  const std::filesystem::path draft = cat(path.string(), '.', random(), '-', random(), ".part");
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  std::error_code failure;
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

locked_file::locked_file(std::filesystem::path path) : path_(std::move(path)) {
  make_folder_of(path_);
  descriptor_ = open(path_.c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("write", path_, last_error());
  // Some cluster file systems have no locks. Renames and appends still keep a file whole there.
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

locked_file::~locked_file() {
  flock(descriptor_, LOCK_UN);  // Closing would leave the lock with any child that was forked meanwhile.
  close(descriptor_);
}

void locked_file::append(std::string_view text) const {
  const off_t before = lseek(descriptor_, 0, SEEK_END);
  const ssize_t written = write(descriptor_, text.data(), text.size());
  if (written == std::ssize(text)) return;
  const std::error_code cause = written < 0 ? last_error() : std::make_error_code(std::errc::no_space_on_device);
  fail(written <= 0 || ftruncate(descriptor_, before) == 0 ? "write" : "write or restore", path_, cause);
}

}  // namespace warpnest::core
