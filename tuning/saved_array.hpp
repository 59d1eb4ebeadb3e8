#pragma once

#include <cstddef>

#include "warpnest/tuning.hpp"

namespace warpnest::tuning {

/// Saves a caller's array before the work runs, and its expected contents afterwards. It never touches the gaps of a
/// strided array. Each function synchronises the GPU, which must be current.
class saved_array {
 public:
  saved_array(const context& gpu, const written_array& array);

  void restore();
  /// Takes the array's values now as the right result.
  void keep_as_expected();
  [[nodiscard]] bool is_as_expected();

 private:
  void copy(std::byte* packed, bool into_array) const;

  const context& gpu_;
  written_array array_;
  buffer<std::byte> before_, expected_;
  buffer<int> differs_;
  double typical_size_ = 0;  ///< The median of the expected absolute values.
};

}  // namespace warpnest::tuning
