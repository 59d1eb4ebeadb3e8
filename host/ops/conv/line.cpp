/// A convolution to and from its problem line.
#include "host/core/geometry.hpp"
#include "host/core/text.hpp"
#include "host/ops/conv/problem.hpp"

namespace warpnest::ops::conv {
namespace {

using core::cat;
using core::extents_of;

constexpr std::array<std::string_view, 3> methods{"f4x4", "f2x2", "direct"};

layout packed(const std::vector<index_t>& extents, bool channels_last) {
  return channels_last ? row_major(extents[0], extents[2], extents[3], extents[1]).permuted({0, 3, 1, 2})
                       : row_major(extents);
}

}  // namespace

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
  line.allow_keys({"type", "batch", "c", "h", "w", "k", "padding", "stride", "layout", "filter", "method", "workspace",
                   "x_strides", "w_strides", "y_strides", "align"});
  static_cast<void>(line.type({dtype::f32}));
  const index_t batch = line.count("batch", 1), c = line.count("c"), h = line.count("h"), w = line.count("w"),
                k = line.count("k");
  const int padding = line.small_count("padding", 0), border = padding == 0 ? 2 : 0;
  const bool channels_last = line.choice_or_first("layout", {"nchw", "nhwc"}) == 1;
  const bool kept = line.choice_or_first("filter", {"given", "kept"}) == 1;
  if (kept && line.has("w_strides")) core::refuse("conv: there are w_strides, but a kept filter is packed");
  const auto layout_for = [&](std::string_view key, const std::vector<index_t>& extents, bool last) {
    return line.has(key) ? line.strided(key, extents) : packed(extents, last);
  };
  return std::make_shared<const problem>(
      conv_problem{
          layout_for("x_strides", {batch, c, h, w}, channels_last),
          layout_for("w_strides", {k, c, 3, 3}, channels_last && !kept),
          layout_for("y_strides", {batch, k, std::max<index_t>(h - border, 0), std::max<index_t>(w - border, 0)},
                     channels_last),
          padding, line.small_count("stride", 1),
          static_cast<conv_method>(line.choice_or_first("method", {methods.begin(), methods.end()})),
          static_cast<std::size_t>(line.count("workspace", default_conv_workspace)), line.alignment()},
      kept);
}

core::problem_key problem::key() const {
  const conv_problem& p = given_;
  const bool channels_last = has_channels_fastest(form_.sizes.y) && p.y != packed(extents_of(p.y), false);
  std::string tail =
      cat(p.padding != 0 ? " padding=1" : "", channels_last ? " layout=nhwc" : "", form_.kept ? " filter=kept" : "");
  if (p.method != conv_method::f4x4) tail += cat(" method=", methods[static_cast<std::size_t>(p.method)]);
  if (p.workspace_limit != default_conv_workspace)
    tail += cat(" workspace=", std::min<std::size_t>(p.workspace_limit, std::numeric_limits<index_t>::max()));
  const auto add_strides = [&](std::string_view key, const layout& shape, bool last) {
    tail += core::strides_word(key, shape, packed(extents_of(shape), last));
  };
  add_strides("x_strides", p.x, channels_last);
  add_strides("w_strides", p.w, channels_last && !form_.kept);
  add_strides("y_strides", p.y, channels_last);
  tail += core::alignment_word(form_.alignment);
  using core::octaves;
  const std::vector<index_t> x = extents_of(p.x);
  return {cat("conv type=f32 batch=", x[0], " c=", x[1], " h=", x[2], " w=", x[3], " k=", p.w.extent(0), tail),
          "conv" + tail,
          {octaves(x[0]) / 2, 10 * octaves(x[1]), 2 * octaves(x[2]), 2 * octaves(x[3]), 10 * octaves(p.w.extent(0))}};
}

}  // namespace warpnest::ops::conv
