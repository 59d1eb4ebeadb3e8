#pragma once

#include "host/ops/lines/problem.hpp"

namespace warpnest::ops::lines {

/// These take one sweep.
core::solver registers_solver();
core::solver tiles_solver();
core::solver clusters_solver();
core::solver dense_solver();

core::solver sweeps_solver();
core::solver plain_solver();

}  // namespace warpnest::ops::lines
