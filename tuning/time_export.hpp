/// The file that `--json` writes, with every candidate's time.
#pragma once

#include <filesystem>
#include <string>

#include "host/support/json.hpp"
#include "tuning/search.hpp"

namespace warpnest::tuning {

core::json to_json(const std::string& line, const search_result& result, double seconds);

/// The results in an export for this GPU. Throws if the file is anything else.
core::json read_export(const std::filesystem::path& path, const core::device_info& device);

class time_export {
 public:
  /// Does nothing without a path. It takes over the results of an earlier export for this GPU, so that a run which
  /// resumes another completes its file. Throws if the file is anything else, or cannot be written.
  time_export(std::filesystem::path path, const core::device_info& device);

  /// Those of the file, or none without a path.
  [[nodiscard]] const core::json& results() const { return file_["results"]; }

  /// Saves at once, in place of the same problem's earlier result.
  void add(const core::json& result);

 private:
  void save() const;

  std::filesystem::path path_;
  core::json file_;
};

}  // namespace warpnest::tuning
