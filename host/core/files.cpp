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

#include "host/core/environment.hpp"
#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path, std::error_code cause) {
  throw error(errc::bad_file, cat("cannot ", verb, ' ', path.string(), ": ", cause.message()));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

void flush_to_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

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

std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code absent;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, absent); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, absent);
  return path;
}

void replace_file(const std::filesystem::path& given, std::string_view contents, bool durable) {
  std::error_code absent;
  const std::filesystem::file_status before = std::filesystem::status(given, absent);
  if (exists(before) && !is_regular_file(before))
    throw error(errc::bad_file, cat("cannot write ", given.string(), ": it is not an ordinary file"));
  const std::filesystem::path path = behind_links(given);
  make_folder_of(path);
  // Process numbers would clash between the nodes that share a folder.
  std::random_device random;
  const std::filesystem::path draft = cat(path.string(), '.', random(), '-', random(), ".part");
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  std::error_code failure;
  if (file) {
    if (durable) flush_to_disk(draft);
    if (exists(before)) std::filesystem::permissions(draft, before.permissions(), absent);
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
  while (flock(descriptor_, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    // As on some cluster file systems. Renames and appends still keep a file whole there.
    warn_once(cat("cannot lock ", path_.string(), ", so what another process writes at the same moment may be lost"));
    break;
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
