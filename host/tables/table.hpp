/// The file format of a tuning table.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/device.hpp"
#include "host/support/environment.hpp"

namespace warpnest::core {

inline constexpr int table_format = 1;
inline constexpr std::size_t max_malformed_entries = 1000;

using named_values = std::vector<std::pair<std::string, int>>;

struct table_entry {
  std::string problem;
  std::string kernel;
  int revision = 0;
  named_values values;
  double microseconds = 0;
  double model_microseconds = 0;  ///< The measured time of the launch model's own choice.
  /// Whether it was tuned without JIT compilation. A context that allows JIT then ignores it.
  bool precompiled_only = false;
  int line = 0;  ///< In its file.
};

struct table {
  struct fault {
    int line;
    std::string why;
  };

  std::string origin;
  std::string gpu;
  int architecture = 0;
  int sm_count = 0;
  std::vector<table_entry> entries;
  std::vector<fault> malformed;  ///< The entries that could not be read.

  [[nodiscard]] bool is_for(const device_info& device) const;
};

/// Throws if the text is not a tuning table.
table parse_table(std::string_view text, const std::string& origin);

/// The file of a GPU model's table in a folder.
std::filesystem::path table_path(const std::filesystem::path& folder, const device_info& device);
/// The same in the user's folder. Throws if there is none.
std::filesystem::path table_path(const settings& options, const device_info& device);

std::vector<table> built_in_tables();
/// All tables in a folder, for any GPU, with this GPU's own file first. Any other JSON file is skipped with a warning.
std::vector<table> user_tables(const std::filesystem::path& folder, const device_info& device);

/// The table of a file, which is empty if there is no such file. Throws unless it is this GPU's.
table open_table(const std::filesystem::path& path, const device_info& device);
/// The same, and throws unless its folder can be written.
table open_for_merging(const std::filesystem::path& path, const device_info& device);

/// Adds entries to a table's file in place of those for which `is_replaced` holds, and keeps all else in it.
void replace_entries(const std::filesystem::path& path, const device_info& device,
                     const std::vector<table_entry>& entries,
                     const std::function<bool(const table_entry&)>& is_replaced);

/// Such as "13.0".
std::string toolkit_version();

}  // namespace warpnest::core
