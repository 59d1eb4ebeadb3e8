/// The descriptor of conv, and its problem line.
#include "host/arrays/geometry.hpp"
#include "host/ops/conv/solvers.hpp"
#include "host/ops/gemm/solvers.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::conv {
namespace {

using core::extents_of;

layout packed(const std::vector<index_t>& extents, bool channels_last) {
  return channels_last ? row_major(extents[0], extents[2], extents[3], extents[1]).permuted({0, 3, 1, 2})
                       : row_major(extents);
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  core::line_reader reader(op, line, {"batch", "c", "h", "w", "k", "layout", "filter"});
  const index_t batch = line.count("batch", 1), c = line.count("c"), h = line.count("h"), w = line.count("w"),
                k = line.count("k");
  const int border = reader.options()[0].value == 0 ? 2 : 0;
  const bool channels_last = line.choice_or_first("layout", {"nchw", "nhwc"}) == 1;
  const bool kept = line.choice_or_first("filter", {"given", "kept"}) == 1;
  if (kept && line.has("w_strides")) refuse("conv: there are w_strides, but a kept filter is packed");
  reader.add({packed({batch, c, h, w}, channels_last)});
  reader.add(std::vector(kept ? 0 : 1, packed({k, c, 3, 3}, channels_last)));
  reader.add({packed({batch, k, std::max<index_t>(h - border, 0), std::max<index_t>(w - border, 0)}, channels_last)});
  const core::specification given = reader.specify();
  return std::make_shared<const problem>(given, kept ? row_major(k, c, 3, 3) : given.operands[1].shape);
}

const layout& filter_of(const detail::request& call) {
  return call.constants.empty() ? *call.operands.views[1].shape
                                : static_cast<const kept_filter&>(*call.constants[0].data).shape;
}

std::shared_ptr<const core::problem> from_call(core::specification given, const detail::request& call) {
  return std::make_shared<const problem>(std::move(given), filter_of(call));
}

layout result_images(const detail::request& inputs) {
  const layout &x = *inputs.operands.views[0].shape, &w = filter_of(inputs);
  const index_t border = inputs.options[0].value == 0 ? 2 : 0;
  return row_major(x.extent(0), w.rank() > 0 ? w.extent(0) : 0, std::max<index_t>(x.extent(2) - border, 0),
                   std::max<index_t>(x.extent(3) - border, 0));
}

}  // namespace

core::problem_key problem::key() const {
  const conv_problem p{operands().front().shape, w_, operands().back().shape};
  const bool channels_last = has_channels_fastest(form_.sizes.y) && p.y != packed(extents_of(p.y), false);
  std::string tail = formatted("{}{}{}{}{}", option_word(0), channels_last ? " layout=nhwc" : "",
                               form_.kept ? " filter=kept" : "", option_word(2), option_word(3));
  const auto add_strides = [&](std::string_view key, const layout& shape, bool last) {
    tail += core::strides_word(key, shape, packed(extents_of(shape), last));
  };
  add_strides("x_strides", p.x, channels_last);
  add_strides("w_strides", p.w, channels_last && !form_.kept);
  add_strides("y_strides", p.y, channels_last);
  tail += core::alignment_word(form_.alignment);
  using core::octaves;
  const std::vector<index_t> x = extents_of(p.x);
  return {formatted("conv type=f32 batch={} c={} h={} w={} k={}{}", x[0], x[1], x[2], x[3], p.w.extent(0), tail),
          "conv" + tail,
          {octaves(x[0]) / 2, 10 * octaves(x[1]), 2 * octaves(x[2]), 2 * octaves(x[3]), 10 * octaves(p.w.extent(0))}};
}

}  // namespace warpnest::ops::conv

const warpnest::core::operation& warpnest::detail::conv_operation() {
  using namespace ops::conv;
  const auto winograd = [](std::string_view name, std::string_view product) {
    return winograd_solver(name, *gemm_operation().find_solver(product));
  };
  static const core::operation op{
      .name = "conv",
      .types = {dtype::f32},
      .operands = {{.name = "x", .rank = {4, 4, "(n, c, height, width)"}},
                   {.name = "w", .least = 0},
                   {.name = "y", .access = core::role::out, .packed_for = result_images}},
      .options = {{"padding", "padding"},
                  {"stride", "stride", {}, 1},
                  {"method", "method", {"f4x4", "f2x2", "direct"}},
                  {"workspace_limit", "workspace", {}, default_conv_workspace}},
      .factors = core::alpha_and_beta(),
      .constants = "the filter",
      .from_call = from_call,
      .from_line = from_line,
      .solvers = {winograd("winograd", "large"), winograd("winograd_wide", "large_wide"),
                  winograd("winograd_staged", "staged"), winograd("winograd_thin", "thin"),
                  winograd_solver("winograd_split", ops::gemm::presplit_solver()), implicit_solver(), fused_solver(),
                  direct_solver(), general_winograd_solver(), plain_solver()}};
  return op;
}
