/// Sums the demagnetising tensor over the images of each table entry, on the host's cores or on a GPU.
#pragma once

#include <array>
#include <vector>

#include "cuda/field/image_sum.hpp"
#include "warpnest/context.hpp"
#include "warpnest/view.hpp"

namespace warpnest::ops::field {

/// The images of each entry along one axis.
struct image_lists {
  std::vector<kernels::image> all;
  std::vector<index_t> first{0};  ///< Where each entry's images start, and then their end.

  void add_entry(const std::vector<kernels::image>& images);
  [[nodiscard]] index_t entries() const { return std::ssize(first) - 1; }
};

struct axis_terms {
  image_lists near;
  /// One entry, or none: the images that give the same at every offset. So they are summed once, and added to all.
  image_lists far;
};

/// Along z, y and x. At most two axes have far images.
using table_terms = std::array<axis_terms, 3>;

/// These write [table][z][y][x], which must not be empty. The second writes to device memory, and waits for its work.
void sum_on_host(const table_terms& terms, dtype type, void* out);
void sum_on_gpu(const context& gpu, const table_terms& terms, dtype type, void* out);

}  // namespace warpnest::ops::field
