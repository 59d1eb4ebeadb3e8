/// A kernel launch: as an operation asks for it, and as it is ready to go.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "host/core/cuda.hpp"
#include "warpnest/detail/portable.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {

/// A hand-written template for NVRTC to instantiate as `kernel<type, constant<shape, constants...>>`.
/// The names are literals of the library, so no text of a user's can reach the source.
struct specialisation {
  std::string_view header;
  std::string_view kernel;
  dtype type;
  std::string_view shape;
  std::vector<int> constants;
  int registers;  ///< The most that its launch bounds allow.
};

/// A struct of ints to and from the list of its members.
template <class Shape>
std::vector<int> members_of(const Shape& shape) {
  const auto members = std::bit_cast<std::array<int, sizeof(Shape) / sizeof(int)>>(shape);
  return {members.begin(), members.end()};
}

template <class Struct>
Struct from_members(const std::vector<int>& members) {
  std::array<int, sizeof(Struct) / sizeof(int)> copy{};
  std::copy_n(members.begin(), copy.size(), copy.begin());
  return std::bit_cast<Struct>(copy);
}

using kernel_source = std::variant<kernels::instance, specialisation>;

/// What a block spends on one piece of work.
struct piece_cost {
  double bytes = 0;          ///< Moved between the SM and the L2 cache.
  double cached_bytes = 0;   ///< Those of them that wait in the L1 cache, whose size limits how many are in flight.
  double instructions = 0;   ///< Summed over its warps.
  double access_cycles = 0;  ///< Of the unit that serves shared memory and the L1 cache.
  double math_cycles = 0;
  double round_trips = 1;  ///< Waits for memory that follow one another.

  /// Adds all but the round trips.
  void add(const piece_cost& part, double times = 1) {
    bytes += times * part.bytes;
    cached_bytes += times * part.cached_bytes;
    instructions += times * part.instructions;
    access_cycles += times * part.access_cycles;
    math_cycles += times * part.math_cycles;
  }
};

struct launch_spec {
  kernel_source source;
  int threads = 0;
  int shared_bytes = 0;  ///< Dynamic.
  index_t pieces = 0;    ///< Of work, each for a block.
  /// Whether a block goes on to further pieces, so that the grid need only fill the GPU.
  bool grid_stride = false;
  piece_cost cost{};
  double memory_bytes = 0;  ///< The distinct bytes that the whole launch touches.
  /// Whether the kernel calls `wait_for_previous_kernel`, so that it may be set up while the one before it runs.
  bool overlaps_previous = false;
  /// For a grid of one wave whose blocks each have a fixed share of the work: the cycles of the SM that ends last. It
  /// stands in for `cost`.
  double lasting_cycles = 0;
  index_t repeats = 1;     ///< How often one run makes this launch.
  int cluster_blocks = 1;  ///< The adjacent blocks that must run at once, to reach each other's shared memory.
};

struct launch {
  const void* function = nullptr;
  unsigned grid = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  bool overlaps_previous = false;
  unsigned cluster_blocks = 1;

  /// A part of a GPU may hold each block and yet no whole cluster.
  [[nodiscard]] bool has_room_for_cluster() const;

  /// Enqueues the kernel, given the address of each of its arguments.
  void with_addresses(std::initializer_list<const void*> arguments, cudaStream_t stream) const;

  /// Enqueues the kernel, which takes one struct.
  template <class Args>
  void operator()(const Args& args, cudaStream_t stream) const {
    with_addresses({&args}, stream);
  }
};

/// A launch of a precompiled kernel whose grid strides through `items`, for work outside a plan's runs.
inline launch launch_over(const kernels::instance& kernel, index_t items, int threads) {
  const index_t blocks = std::clamp<index_t>(kernels::ceil_div<index_t>(items, threads), 1, 1 << 20);
  return {kernel.function, static_cast<unsigned>(blocks), static_cast<unsigned>(threads), 0};
}

}  // namespace warpnest::core
