/// A contraction of two inputs as one matrix product, whose m, n and k are each several loops.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "host/ops/contract/form.hpp"

namespace warpnest::ops::contract {

/// A loop's role in a matrix product.
enum class gemm_axis { batch, m, n, k };
/// Nothing unless the form has two inputs, or if the loop is summed and one of them lacks it.
std::optional<gemm_axis> gemm_axis_of(const form& f, const loop& one);

inline constexpr int most_nestings = 4;

/// The gemm problems, of the same operands, that differ in how the loops of m are ordered. An order that repeats an
/// earlier one is null. There are none if the contraction is not such a product, or if each axis is only one loop.
std::vector<std::shared_ptr<const core::problem>> nestings_of(const form& f);

}  // namespace warpnest::ops::contract
