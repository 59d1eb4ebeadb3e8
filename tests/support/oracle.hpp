/// Holds the candidates of any operation to the reference context.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/core/operation.hpp"
#include "warpnest/context.hpp"

namespace test {

/// Checks each pinned candidate three ways, with guard elements round the outputs and NaN in every gap:
/// - directly, on random values and a poisoned output, within `error_factor * epsilon * sum of |terms|`;
/// - under graph capture, on small integers with an alpha and a beta, exactly;
/// - with a device alpha of 0, on inputs of NaN, exactly.
void check_candidates(const warpnest::context& gpu, const std::shared_ptr<const warpnest::core::problem>& task,
                      const std::vector<std::string>& pins, double error_factor);

}  // namespace test
