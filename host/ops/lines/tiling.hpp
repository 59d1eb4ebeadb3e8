/// What the specialised solvers share: a sweep's lines cut into a tile for each block.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "host/core/staging.hpp"
#include "host/ops/lines/problem.hpp"

namespace warpnest::ops::lines {

/// The shape of a tile of at most this many lines, with no more than its structure and extents set.
kernels::lines_shape tile_of(const form& f, int lines);

/// The line, and the row in it, that a lane of the first warp starts on.
using lane_place = std::function<std::pair<int, int>(int lane)>;

/// Lays the tile out in shared memory, where each warp accesses it `accesses` times each way, and puts the exchanges
/// after it. Returns what that costs a block.
core::piece_cost stage_tile(kernels::lines_shape& s, const form& f, int accesses, const lane_place& place_of);

/// The lines that a mean tile has, as a share of a whole one.
double filled_share(const kernels::lines_shape& s, const form& f);

struct tile_kernel {
  std::string_view header, name;
  int registers, shared_elements;
  core::piece_cost cost;
};

/// Nothing if a block does not fit an SM.
std::optional<core::recipe> tile_recipe(const form& f, const core::device_info& device, kernels::lines_shape s,
                                        const tile_kernel& kernel);

}  // namespace warpnest::ops::lines
