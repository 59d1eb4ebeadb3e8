#pragma once

namespace warpnest::kernels {

/// A `CUtensorMap`: the driver's description of an array, and of the boxes that TMA copies from it. It must be part of
/// a `__grid_constant__` kernel argument.
struct alignas(64) tensor_map {
  unsigned char opaque[128];
};

}  // namespace warpnest::kernels
