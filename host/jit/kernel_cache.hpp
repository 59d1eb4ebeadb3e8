#pragma once

#include <filesystem>

#include "host/jit/compiler.hpp"

namespace warpnest::core {

/// A kernel's code from the disk cache in `folder`. On a miss it is compiled with NVRTC and stored.
/// A corrupt entry is a miss. If `folder` is an empty path or cannot be written, it warns and returns the code anyway.
kernel_binary cached_binary(const std::filesystem::path& folder, const specialisation& source, code_target target);

/// Makes sure that the cache holds a kernel. Throws if it cannot.
void fill_cache(const std::filesystem::path& folder, const specialisation& source, code_target target);

}  // namespace warpnest::core
