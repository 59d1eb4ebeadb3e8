/// The file format of a tuning table.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/core/candidates.hpp"

namespace warpnest::core {

inline constexpr int table_format = 1;

struct table_entry {
  std::string problem;
  std::string kernel;
  int revision = 0;
  named_values values;
  double microseconds = 0;
  double model_microseconds = 0;  ///< The measured time of the launch model's own choice.
};

struct table {
  std::string origin;
  std::string gpu;
  int architecture = 0;
  int sm_count = 0;
  std::vector<table_entry> entries;

  [[nodiscard]] bool is_for(const device_info& device) const {
    return gpu == device.name && architecture == device.architecture && sm_count == device.sm_count;
  }
};

/// Throws if the text is no table. A malformed entry is left out, with a warning.
table parse_table(std::string_view text, const std::string& origin);

/// The file of a GPU model's table in a folder.
std::filesystem::path table_path(const std::filesystem::path& folder, const device_info& device);

/// Throws unless the file is absent or a table for this GPU, and its folder can be written.
void require_mergeable(const std::filesystem::path& path, const device_info& device);

/// Puts these entries in place of a problem's earlier ones for the kernels that were `tried`, and keeps all else that
/// the file holds.
void merge_into_table(const std::filesystem::path& path, const device_info& device, const problem& task,
                      const std::vector<table_entry>& entries, const solver_filter& tried = {});

/// Such as "13.0".
std::string toolkit_version();

}  // namespace warpnest::core
