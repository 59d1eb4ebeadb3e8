/// The specialised kernels that are loaded into CUDA.
#pragma once

#include <cstddef>
#include <memory>

#include "host/core/runtime.hpp"

namespace warpnest::core {

/// The process keeps this many for later plans, beside those that plans hold.
inline constexpr std::size_t most_kept_kernels = 256;

/// Points to the kernel, as a launch takes it. It is unloaded when the last copy goes, and CUDA first waits for it.
using loaded_kernel = std::shared_ptr<const void>;

/// Throws `errc::compile_failed` if the kernel cannot be had.
loaded_kernel load_kernel(const runtime& where, const specialisation& source);

std::size_t loaded_kernel_count();

}  // namespace warpnest::core
