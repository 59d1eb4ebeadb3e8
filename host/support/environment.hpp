/// Settings from environment variables, and the library's warnings.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "warpnest/context.hpp"

namespace warpnest::core {

/// A context's options, completed from the environment. A folder's path is empty if nothing names one, not even HOME.
struct settings {
  bool use_tables = true;
  bool allow_jit = true;
  bool allow_vendor = true;
  bool allow_pageable_memory = false;
  bool log_plans = false;
  std::filesystem::path config_dir;
  std::filesystem::path cache_dir;
  std::filesystem::path record_file;  ///< Empty if nothing is recorded.
  std::filesystem::path as_gpu;       ///< The device file of an older GPU to plan and compile for. Usually empty.
};

settings read_settings(const context_options& options);

/// Prints to standard error, unless this process has already warned about the topic.
void warn_once(const std::string& topic, std::string_view message);
inline void warn_once(const std::string& message) { warn_once(message, message); }

}  // namespace warpnest::core
