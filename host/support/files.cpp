#include "host/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "host/support/environment.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path, std::error_code cause) {
  throw_error(errc::bad_file, "cannot {} {}: {}", verb, path.string(), cause.message());
}

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Closes a file at the end of a scope, which also unlocks it.
struct open_file {
  open_file(const std::filesystem::path& path, int flags) : descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  ~open_file() {
    if (descriptor >= 0) close(descriptor);
  }
  open_file(const open_file&) = delete;
  open_file& operator=(const open_file&) = delete;

  int descriptor;
};

/// A draft is a temporary file such as "table.json.123-456.part". Process ids could clash on a shared file system.
std::filesystem::path new_draft_of(const std::filesystem::path& path) {
  std::random_device random;
  return formatted("{}.{}-{}.part", path.string(), random(), random());
}

bool is_draft(const std::filesystem::path& file, const std::filesystem::path& extension) {
  const std::string numbers = file.stem().extension().string();
  return file.extension() == ".part" && file.stem().stem().extension() == extension &&
         std::ranges::count(numbers, '-') == 1 && numbers.find_first_not_of("0123456789-", 1) == std::string::npos;
}

/// The draft stays locked until it is renamed, which distinguishes it from one whose writer was killed.
std::error_code write_through_draft(const std::filesystem::path& path, std::string_view contents, bool durable,
                                    const std::filesystem::file_status& before) {
  const std::filesystem::path draft = new_draft_of(path);
  const open_file lock(draft, O_CREAT | O_WRONLY);
  if (lock.descriptor < 0) return last_error();
  flock(lock.descriptor, LOCK_EX);
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  std::error_code failure = file ? std::error_code() : last_error(), ignored;
  if (!failure) {
    if (durable) fsync(lock.descriptor);
    if (exists(before)) std::filesystem::permissions(draft, before.permissions(), ignored);
    std::filesystem::rename(draft, path, failure);
  }
  if (failure) std::filesystem::remove(draft, ignored);
  return failure;
}

void make_folder_of(const std::filesystem::path& path) {
  std::error_code failure;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), failure);
  if (failure) fail("write", path, failure);
}

}  // namespace

void require_file_size(const std::filesystem::path& path, std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return;
  throw_error(errc::limit_exceeded, "{} passes the limit of {} MiB", path.string(), max_file_bytes >> 20);
}

void require_text(std::string_view contents, const std::string& origin) {
  const std::size_t zero = contents.find('\0');
  if (zero == std::string_view::npos) return;
  throw_error(errc::bad_file, "{}:{}: there is a zero byte; save the file as UTF-8 text", origin,
              1 + std::ranges::count(contents.substr(0, zero), '\n'));
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t from) {
  std::string contents;
  std::error_code no_size;  // A pipe has none.
  if (const auto bytes = std::filesystem::file_size(path, no_size); !no_size) {
    require_file_size(path, bytes);
    contents.reserve(bytes - std::min(bytes, from));
  }

  std::ifstream file(path, std::ios::binary);
  if (from > 0) file.seekg(static_cast<std::streamoff>(from));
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
    throw_error(errc::bad_file, "cannot write {}: it is not an ordinary file", given.string());
  const std::filesystem::path path = behind_links(given);
  make_folder_of(path);
  std::error_code failure = write_through_draft(path, contents, durable, before);
  // Another process may delete the draft as abandoned, just before it is locked or on a file system without locks.
  for (int retry = 0; retry < 3 && failure == std::errc::no_such_file_or_directory; ++retry)
    failure = write_through_draft(path, contents, durable, before);
  if (failure) fail("write", path, failure);
}

void remove_abandoned_drafts(const std::filesystem::path& given) {
  std::error_code failure, ignored;
  const std::filesystem::path path = std::filesystem::absolute(behind_links(given), failure);
  for (std::filesystem::directory_iterator each(path.parent_path(), failure), end; !failure && each != end;
       each.increment(failure)) {
    if (!is_draft(each->path(), path.extension())) continue;
    const open_file draft(each->path(), O_RDONLY | O_NONBLOCK);
    const bool is_in_use = flock(draft.descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_in_use) std::filesystem::remove(each->path(), ignored);
  }
}

locked_file::locked_file(std::filesystem::path path) : path_(std::move(path)) {
  make_folder_of(path_);
  descriptor_ = open(path_.c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("write", path_, last_error());
  while (flock(descriptor_, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    // Some cluster file systems have no `flock`. Renames and appends still keep a file intact there.
    warn_once(
        formatted("cannot lock {}, so what another process writes at the same moment may be lost", path_.string()));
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
