/// Newell's tensor between two boxes, at any real offset.
#pragma once

#include <array>
#include <string_view>

#include "cuda/field/dipole.hpp"

namespace warpnest::ops::field {

using point = std::array<double, 3>;
using kernels::symmetric_tensor;
using kernels::tensor_axes;

/// Throws unless the sides are positive and within the limit on their ratio. `title` starts the message.
void check_cell(std::string_view title, const point& cell);

const kernels::triangle_rules& quadrature_rules();

/// For equal cells whose centres are `offset` cells apart, where no coordinate is negative.
symmetric_tensor newell_at(const point& offset, const point& cell);

}  // namespace warpnest::ops::field
