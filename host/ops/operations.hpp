#pragma once

#include <memory>
#include <string_view>

#include "host/plan/descriptor.hpp"

namespace warpnest::ops {

using core::operation_list;

/// Every operation of the library.
const operation_list& operations();

std::shared_ptr<const core::problem> parse_problem(std::string_view line, const operation_list& known = operations());

}  // namespace warpnest::ops
