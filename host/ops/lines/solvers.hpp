#pragma once

#include "host/ops/lines/problem.hpp"

namespace warpnest::ops::lines {

/// These take one sweep.
core::solver segments_solver(bool staged);
core::solver dense_solver();

core::solver sweeps_solver();
core::solver plain_solver();

}  // namespace warpnest::ops::lines
