#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/ops/operations.hpp"

namespace warpnest::tuning {

struct listed_problem {
  std::string line;  ///< As it was given, without its comment.
  std::shared_ptr<const core::problem> task;
};

using workload = std::vector<listed_problem>;

/// One problem a line, with `#` comments. An error starts with `origin` and the line's number.
workload parse_workload(std::string_view text, const std::string& origin,
                        const ops::operation_list& known = ops::operations());

/// Common sizes of every operation, the most common first.
workload default_workload();

/// Random sizes of every operation, in turns, so that any first part of the list is a fair sample.
workload fit_workload();

/// The problems of a command: its arguments, or else its file. Throws if there are none.
workload gather_problems(const std::vector<std::string>& lines, const std::string& file,
                         const ops::operation_list& known = ops::operations());

}  // namespace warpnest::tuning
