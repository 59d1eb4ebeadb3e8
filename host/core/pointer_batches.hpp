#pragma once

#include "host/core/operation.hpp"

namespace warpnest::core {

/// For a call whose operands are arrays of pointers in host memory. Refuses a null or misaligned pointer, and an output
/// element that is also another output's, an input's or a scalar. A GPU could not check these cheaply.
void check_pointer_batches(const problem& task, const call& args);

}  // namespace warpnest::core
