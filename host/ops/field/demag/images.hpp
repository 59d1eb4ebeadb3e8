/// The sum over a cell's periodic images along one axis, as a quadrature rule.
#pragma once

#include <vector>

#include "cuda/field/image_sum.hpp"
#include "warpnest/layout.hpp"

namespace warpnest::ops::field {

using kernels::image;

class image_rule {
 public:
  /// `count` is mumax3's number of images on each side, or 0 for all of them. The sum over all is then followed out to
  /// `horizon` cells.
  image_rule(index_t cells, double side, bool is_periodic, index_t count, double horizon);

  /// The images that depend on the offset within the period.
  [[nodiscard]] std::vector<image> near(index_t offset) const;
  /// About how many those are.
  [[nodiscard]] double near_count() const;
  /// The rest of the sum, which is the same for every offset.
  [[nodiscard]] const std::vector<image>& far() const { return far_; }

 private:
  index_t period_;  ///< 0 for an open axis.
  index_t count_;
  double side_;
  std::vector<image> far_;
};

}  // namespace warpnest::ops::field
