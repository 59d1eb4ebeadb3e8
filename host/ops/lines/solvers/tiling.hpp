/// What the specialised solvers share: a sweep's lines cut into a tile for each block.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "host/ops/lines/problem.hpp"
#include "host/tiles/staging.hpp"

namespace warpnest::ops::lines {

/// The shape of a tile of at most this many lines, with no more than its structure and extents set.
kernels::lines_shape tile_of(const form& f, int lines);

/// The line, and the row in it, that a lane of the first warp starts on.
using lane_place = std::function<std::pair<int, int>(int lane)>;

/// Lays the tile out in shared memory, followed by the values that threads exchange. Returns a block's counts for
/// copying it in and out, and for `accesses` reads and as many writes by each warp.
core::block_counts stage_tile(kernels::lines_shape& s, const form& f, int accesses, const lane_place& place_of);

/// The average fraction of a tile's lines that lie inside the array.
double filled_share(const kernels::lines_shape& s, const form& f);

/// A kernel with its tile laid out.
struct tile_kernel {
  kernels::lines_shape shape;
  std::string_view header, name;
  int registers, shared_elements;
  core::block_counts moving;  ///< A block's counts for loading and storing the tile.
};

/// Sets the shape's `min_blocks`. Nothing if a block does not fit an SM.
std::optional<tile_kernel> if_resident(const form& f, const core::device_info& device, tile_kernel kernel);

core::recipe tile_recipe(const form& f, const core::device_info& device, const tile_kernel& kernel);

}  // namespace warpnest::ops::lines
