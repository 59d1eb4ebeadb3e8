#include "host/support/environment.hpp"

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <set>

#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool switch_variable(const char* name, bool unset) {
  const std::string value = lower(trimmed(variable(name)));
  if (const std::optional<bool> is_on = parse_switch(value)) return *is_on;
  if (!value.empty()) warn_once(formatted("{} is {}, not on or off, so it is ignored", name, quote(value)));
  return unset;
}

std::filesystem::path folder(const std::string& given, const char* own, const char* xdg, const char* under_home) {
  if (!given.empty()) return given;
  if (const std::filesystem::path path = variable(own); !path.empty()) return path;
  if (const std::filesystem::path path = variable(xdg); path.is_absolute()) return path / "warpnest";
  if (const std::filesystem::path path = variable("HOME"); !path.empty()) return path / under_home / "warpnest";
  return {};
}

}  // namespace

settings read_settings(const context_options& options) {
  std::error_code unset;
  return {.use_tables = options.use_tables,
          .allow_jit = options.allow_jit && switch_variable("WARPNEST_JIT", true),
          .allow_vendor = options.allow_vendor,
          .allow_pageable_memory = options.allow_pageable_memory,
          .log_plans = switch_variable("WARPNEST_LOG", false),
          .config_dir = folder(options.config_dir, "WARPNEST_CONFIG_DIR", "XDG_CONFIG_HOME", ".config"),
          .cache_dir = folder(options.cache_dir, "WARPNEST_CACHE_DIR", "XDG_CACHE_HOME", ".cache"),
          .record_file = std::filesystem::absolute(variable("WARPNEST_RECORD"), unset),
          .as_gpu = variable("WARPNEST_AS_GPU")};
}

void warn_once(const std::string& topic, std::string_view message) {
  static std::mutex mutex;
  static std::set<std::string> topics;
  const std::scoped_lock lock(mutex);
  if (topics.insert(topic).second) std::cerr << formatted("warpnest: warning: {}\n", message);
}

}  // namespace warpnest::core
