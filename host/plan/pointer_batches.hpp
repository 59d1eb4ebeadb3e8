#pragma once

#include "host/plan/descriptor.hpp"

namespace warpnest::core {

/// Checks arrays of pointers in host memory. Rejects a null or misaligned pointer, and an output element that aliases
/// another output element, an input or a scalar. On a GPU these checks would cost too much.
void check_pointer_batches(const problem& task, const call& args);

}  // namespace warpnest::core

namespace warpnest::detail {
/// The layout of `count` matrices that are given by pointers. Its first stride is a placeholder.
layout batch_of(index_t count, const layout& matrix);
}  // namespace warpnest::detail
