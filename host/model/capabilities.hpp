/// What each GPU architecture can do, where the CUDA runtime has no query for it. No other host code compares
/// architecture numbers.
#pragma once

#include <array>

namespace warpnest::core {

struct capabilities {
  int architecture;  ///< The first that this row is for. It holds up to the next row.
  int fp32_lanes;    ///< Multiply-adds per cycle and SM.
  int tf32_lanes;    ///< The same on tensor cores, or 0. With 16-bit inputs they do twice as many.
  /// The 8x8 tiles that one FP64 `mma` instruction computes, or 0 if there is none.
  int fp64_mma_tiles;
  /// The rate of FP64 `mma` over that of FP64 multiply-adds, on those of its GPUs that are built for FP64.
  int fp64_tensor_gain;
  bool async_copies;      ///< `cp.async`, without which a pipeline's stages do not overlap.
  bool clusters;          ///< Thread block clusters.
  bool dependent_launch;  ///< Programmatic dependent launch.
  bool early_trigger;     ///< Whether its kernels let the next one start before they end.
  bool wgmma;             ///< Hopper's asynchronous products by warpgroups, which later GPUs do not have.
  int cublas_work_mib;    ///< The work area that NVIDIA recommends.
  int extra_registers;    ///< What its compiler needs beyond Hopper's for a kernel with many addresses.
};

inline constexpr std::array<capabilities, 6> architectures{{
    {0, 64, 0, 0, 0, false, false, false, false, false, 4, 0},       // Volta and Turing
    {80, 64, 512, 1, 2, true, false, false, false, false, 4, 0},     // A100
    {86, 128, 128, 1, 1, true, false, false, false, false, 4, 0},    // The rest of Ampere, and Ada
    {90, 128, 1024, 2, 2, true, true, true, true, true, 32, 0},      // Hopper
    {100, 128, 2048, 2, 1, true, true, true, false, false, 32, 32},  // Blackwell for data centres
    {120, 128, 128, 2, 1, true, true, true, false, false, 32, 32},   // Blackwell for desktops
}};

constexpr const capabilities& capabilities_of(int architecture) {
  std::size_t row = 0;
  while (row + 1 < architectures.size() && architectures[row + 1].architecture <= architecture) ++row;
  return architectures[row];
}

}  // namespace warpnest::core
