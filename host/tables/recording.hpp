#pragma once

#include <filesystem>
#include <string>

namespace warpnest::core {

/// Appends a problem line to a workload that does not have it yet. Any number of processes may share the file. A
/// failure is a warning, once.
void record(const std::filesystem::path& workload, const std::string& line);

}  // namespace warpnest::core
