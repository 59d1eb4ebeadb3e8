#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// An empty kernel that ends a chain of programmatic dependent launches. It starts only when the kernel before it has
/// ended, so the one after it cannot overlap that kernel.
instance fence_kernel();

}  // namespace warpnest::kernels
