#pragma once

#include <cstddef>
#include <functional>

namespace warpnest::core {

/// Calls `action` with each number below `count`, on all of this process's cores. Rethrows the first exception.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& action);

}  // namespace warpnest::core
