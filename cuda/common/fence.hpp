#pragma once

#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// An empty kernel. It starts only when the kernel before it has ended, so the one after it cannot start early.
instance fence_kernel();

}  // namespace warpnest::kernels
