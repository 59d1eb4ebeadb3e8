#pragma once

namespace warpnest::kernels {

/// The status of a matrix that has a NaN or an infinity. As in LAPACK's `info`, a negative status is minus the number
/// of the argument at fault, and a positive one is the step that failed.
inline constexpr int not_finite = -1;

}  // namespace warpnest::kernels
