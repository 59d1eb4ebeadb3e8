#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "cuda/gemm/unequal/args.hpp"
#include "warpnest/unequal_batch.hpp"

namespace warpnest::ops::gemm {

/// The most pieces in a batch, whose list then takes 2 GiB.
inline constexpr index_t most_pieces = index_t{1} << 28;

inline index_t pieces_in(const gemm_product& p) {
  return kernels::ceil_div<index_t>(p.m, kernels::piece_side) * kernels::ceil_div<index_t>(p.n, kernels::piece_side);
}

/// All that a plan needs to know of a batch. It leaves out the products that have an empty C.
struct batch_summary {
  index_t products = 0, outputs = 0, pieces = 0;
  std::array<index_t, 3> largest{};  ///< Of m, n and k.
  index_t smallest = std::numeric_limits<index_t>::max();
  std::uint64_t small_sizes = 0;  ///< A bit for each size below 64 that occurs.
  /// Totals over the batch, as doubles because they may overflow an integer.
  std::array<double, 3> elements{};  ///< Of A, B and C.
  double multiply_adds = 0;

  /// Counts `times` products like this one. `add_output` counts their C, which is done once for each.
  void add_product(const gemm_product& p, index_t times = 1) {
    products += times;
    const std::array sizes{p.m, p.n, p.k};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      largest[i] = kernels::greater(largest[i], sizes[i]);
      smallest = kernels::lesser(smallest, sizes[i]);
      small_sizes |= sizes[i] < 64 ? std::uint64_t{1} << sizes[i] : 0;
    }
    const auto m = static_cast<double>(p.m), n = static_cast<double>(p.n), k = static_cast<double>(p.k * times);
    elements[0] += m * k;
    elements[1] += n * k;
    multiply_adds += m * n * k;
  }

  /// Throws if the batch then has too many pieces.
  void add_output(const gemm_product& p, index_t times = 1);
};

}  // namespace warpnest::ops::gemm
