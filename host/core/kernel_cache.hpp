#pragma once

#include <filesystem>

#include "host/core/compiler.hpp"

namespace warpnest::core {

/// A kernel's binary from the cache in `folder`, or else compiled and put there.
/// A damaged entry is a miss, and a folder that is empty or cannot be written only costs time.
kernel_binary cached_binary(const std::filesystem::path& folder, const specialisation& source, int architecture);

/// Makes sure that the cache holds a kernel. Throws if it cannot.
void fill_cache(const std::filesystem::path& folder, const specialisation& source, int architecture);

}  // namespace warpnest::core
