/// A spectral operator to and from its problem line.
#include <algorithm>

#include "host/core/geometry.hpp"
#include "host/core/text.hpp"
#include "host/ops/spectral/problem.hpp"

namespace warpnest::ops::spectral {
namespace {

using core::cat;
using core::extents_of;
using kernels::factor_count;

bool is_factor(spectral_op op, std::size_t operand) {
  return op == spectral_op::laplacian && operand >= 2 && operand < 2 + factor_count;
}

/// Fields are packed, and the factors are one array: [e][6][point], or with `interleaved` [e][point][6].
layout usual_layout(spectral_op op, std::size_t operand, const std::vector<index_t>& extents, bool interleaved) {
  const layout packed = row_major(extents);
  if (!is_factor(op, operand)) return packed;
  std::vector<index_t> stride;
  for (int axis = 0; axis < 4; ++axis)
    stride.push_back(core::checked_product(packed.stride(axis), axis == 0 || interleaved ? factor_count : 1));
  return {extents, stride};
}

}  // namespace

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
  const auto op = static_cast<spectral_op>(line.choice("op", op_names()));
  const bool is_laplacian = op == spectral_op::laplacian;
  const bool mass = is_laplacian && line.flag("mass");
  std::vector<std::string> stride_keys;
  for (const std::string_view name : operand_names(op, mass)) stride_keys.push_back(cat(name, "_strides"));
  std::vector<std::string_view> keys{"op", "type", "n", "elements", "align"};
  if (op == spectral_op::interpolate) keys.emplace_back("q");
  if (is_laplacian) keys.insert(keys.end(), {"mass", "factors", "g_strides"});
  keys.insert(keys.end(), stride_keys.begin(), stride_keys.end());
  line.allow_keys(keys);

  const bool interleaved = line.choice_or_first("factors", {"planar", "interleaved"}) == 1;
  if (line.has("factors") && line.has("g_strides"))
    core::refuse("spectral: factors and g_strides each give that layout, so give one");
  const index_t n = line.count("n"), q = op == spectral_op::interpolate ? line.count("q") : n,
                elements = line.count("elements");
  std::vector<layout> layouts{line.strided(stride_keys[0], {q, n})};
  for (std::size_t i = 1; i < stride_keys.size(); ++i) {
    const index_t points = i == 1 ? n : q;
    const std::vector extents{elements, points, points, points};
    const std::string key = is_factor(op, i) && !line.has(stride_keys[i]) ? "g_strides" : stride_keys[i];
    layouts.push_back(line.has(key) ? line.strided(key, extents) : usual_layout(op, i, extents, interleaved));
  }
  return std::make_shared<const problem>(line.type({dtype::f32, dtype::f64}), op, layouts, line.alignment());
}

core::problem_key problem::key() const {
  const form& f = form_;
  const auto is_usual = [&](std::size_t i, bool interleaved) {
    return operands_[i].shape == usual_layout(f.op, i, extents_of(operands_[i].shape), interleaved);
  };
  const bool factors_alike =
      is_factor(f.op, 2) && std::count(&f.fields[1], &f.fields[1] + factor_count, f.fields[1]) == factor_count;
  std::string tail = f.mass ? " mass=1" : "";
  for (std::size_t i = 1; i < operands_.size(); ++i) {
    const bool for_all_six = factors_alike && is_factor(f.op, i);
    if (is_usual(i, false) || (for_all_six && i > 2)) continue;
    tail += for_all_six && is_usual(i, true)
                ? " factors=interleaved"
                : cat(' ', for_all_six ? "g" : operands_[i].name, "_strides=", core::join(f.fields[i - 1], ","));
  }
  tail += core::alignment_word(f.alignment);
  const std::string head = cat("spectral op=", op_names()[static_cast<int>(f.op)], " type=", core::name_of(f.type),
                               " n=", f.n, f.op == spectral_op::interpolate ? cat(" q=", f.q) : "");
  const std::string matrix =
      is_usual(0, false) ? "" : cat(' ', operands_[0].name, "_strides=", core::join(f.matrix, ","));
  // The best launch follows the count of elements closely until they fill the GPU many times over.
  const double points = static_cast<double>(f.elements) * f.n * f.n * f.n;
  return {cat(head, " elements=", f.elements, matrix, tail),
          head + tail,
          {2 * core::octaves(static_cast<index_t>(std::min(points, 0x1p23)))}};
}

}  // namespace warpnest::ops::spectral
