/// An in-memory cache of the JIT-compiled kernels that are loaded into CUDA.
#pragma once

#include <cstddef>
#include <memory>

#include <filesystem>

#include "host/model/device.hpp"
#include "host/model/launch.hpp"
#include "host/support/cuda_context.hpp"

namespace warpnest::core {

/// The process keeps this many loaded for later plans, in addition to those that live plans hold.
inline constexpr std::size_t most_kept_kernels = 256;

/// Holds a `cudaKernel_t`. Destroying the last copy unloads it, and CUDA first waits for its launches to finish.
using loaded_kernel = std::shared_ptr<const void>;

/// Throws `errc::compile_failed` if the kernel cannot be compiled or loaded.
loaded_kernel load_kernel(const cuda_context& gpu, code_target target, const std::filesystem::path& cache_dir,
                          const specialisation& source);

std::size_t loaded_kernel_count();

}  // namespace warpnest::core
