/// A smooth window splits the infinite sum. Inside it, the images are summed one by one. What is left is smooth on the
/// scale of the period, so by Poisson's formula its sum equals its integral, whatever the offset. That is split again
/// by windows of twice the width each, and integrated by the trapezoidal rule with a step that doubles too.
#include "host/ops/field/demag/images.hpp"

#include <cmath>

namespace warpnest::ops::field {
namespace {

/// In periods. The window is 1 to eleven digits where the tensor has its kinks, and its edge aliases by 2e-8 of a
/// tensor that is already small there.
constexpr double half_width = 7.3, edge = 1.35;
constexpr int reach = 14;

double window(double periods) { return std::erfc((periods - half_width) / edge) / 2; }

}  // namespace

image_rule::image_rule(index_t cells, double side, bool is_periodic, index_t count, double horizon)
    : period_(is_periodic ? cells : 0), count_(count), side_(side) {
  if (period_ == 0 || count > 0) return;
  for (int level = 0; std::ldexp(half_width * static_cast<double>(cells), level) < horizon; ++level) {
    for (int node = 1; node < 2 * reach; ++node) {
      const double weight = std::ldexp(window(node / 2.0) - window(node), level);
      far_.push_back({std::ldexp(node * static_cast<double>(cells), level), 2 * weight, 0, side});
    }
  }
}

double image_rule::near_count() const {
  return period_ == 0 ? 1 : 2 * static_cast<double>(count_ > 0 ? count_ : reach);
}

std::vector<image> image_rule::near(index_t offset) const {
  if (period_ == 0) return {{static_cast<double>(offset), 1, 1, side_}};
  const index_t periods = count_ > 0 ? count_ : reach;
  std::vector<image> all;
  for (index_t at = offset - periods * period_; at < periods * period_; at += period_) {
    const auto distance = static_cast<double>(std::abs(at));
    const double weight = count_ > 0 ? 1 : window(distance / static_cast<double>(period_));
    if (at > -periods * period_) all.push_back({distance, weight, at < 0 ? -weight : weight, side_});
  }
  return all;
}

}  // namespace warpnest::ops::field
