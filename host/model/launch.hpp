/// A kernel launch: `launch_spec` as a solver describes it, and `launch` once its kernel is loaded and its grid fixed.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "host/model/counts.hpp"
#include "host/support/cuda.hpp"
#include "warpnest/detail/portable.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

/// A kernel template for NVRTC to instantiate as `kernel<type, constant<shape, constants...>>`.
/// The names are string literals of the library, so user input can never reach the compiled source.
struct specialisation {
  std::string_view header;
  std::string_view kernel;
  dtype type;
  std::string_view shape;
  std::vector<int> constants;
  int registers;            ///< The most per thread that its `__launch_bounds__` allow.
  unsigned conjugated = 0;  ///< A bit for each input. If any is set, a third template argument is the load policy.
  bool uses_wgmma = false;  ///< It is then compiled for one architecture alone, such as sm_90a.

  bool operator==(const specialisation&) const = default;
};

/// The members of a struct of ints.
template <class Shape>
std::vector<int> members_of(const Shape& shape) {
  const auto members = std::bit_cast<std::array<int, sizeof(Shape) / sizeof(int)>>(shape);
  return {members.begin(), members.end()};
}

using kernel_source = std::variant<kernels::instance, specialisation>;

struct launch_spec {
  kernel_source source;
  int threads = 0;
  int shared_bytes = 0;  ///< Dynamic shared memory per block.
  index_t pieces = 0;    ///< Units of work. A block does one at a time.
  /// Whether blocks take pieces in a grid-stride loop, so that the grid need be at most one wave.
  bool grid_stride = false;
  block_counts counts{};
  double memory_bytes = 0;  ///< The distinct bytes that the whole launch touches.
  /// Whether the kernel calls `wait_for_previous_kernel`, which allows programmatic dependent launch.
  bool dependent_launch = false;
  bool needs_l1_cache = false;  ///< Whether unused shared memory, which shrinks that cache, would slow it down.
  index_t repeats = 1;          ///< How often one run makes this launch.
  int cluster_blocks = 1;       ///< The size of a thread block cluster, for distributed shared memory.
  /// A persistent kernel's `counts` are the busiest SM's work outside its `loop`, which nothing overlaps.
  bool persistent = false;
  main_loop loop{};
};

struct launch {
  const void* function = nullptr;
  unsigned grid = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  bool dependent_launch = false;
  unsigned cluster_blocks = 1;

  /// A partition of a GPU may fit each block and yet not a whole cluster.
  [[nodiscard]] bool has_room_for_cluster() const;

  /// Enqueues the kernel, given the address of each of its arguments.
  void with_addresses(std::initializer_list<const void*> arguments, cudaStream_t stream) const;

  /// Enqueues the kernel, which takes one struct.
  template <class Args>
  void operator()(const Args& args, cudaStream_t stream) const {
    with_addresses({&args}, stream);
  }
};

/// A launch of a precompiled grid-stride kernel over `items`, for work outside a plan's runs.
inline launch launch_over(const kernels::instance& kernel, index_t items, int threads) {
  const index_t blocks = std::clamp<index_t>(kernels::ceil_div<index_t>(items, threads), 1, 1 << 20);
  return {kernel.function, static_cast<unsigned>(blocks), static_cast<unsigned>(threads), 0};
}

}  // namespace warpnest::core
