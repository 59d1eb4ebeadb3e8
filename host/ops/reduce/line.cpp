/// A reduction to and from its problem line.
#include <algorithm>
#include <cmath>

#include "host/core/geometry.hpp"
#include "host/core/text.hpp"
#include "host/ops/reduce/problem.hpp"

namespace warpnest::ops::reduce {
namespace {

using core::cat;

constexpr std::array stride_keys{"out_strides", "x_strides", "y_strides", "w_strides"};

void forbid(const core::problem_line& line, std::string_view with, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (line.has(key)) core::refuse("reduce: the key ", key, " does not go with ", with);
  }
}

/// The extents of x, and the axes that are reduced.
std::pair<std::vector<index_t>, std::vector<int>> read_axes(const core::problem_line& line) {
  if (!line.has("shape")) {
    forbid(line, "n; give shape", {"axes"});
    const index_t n = line.count("n"), rows = line.count("rows", 1);
    const bool slow = line.choice_or_first("along", {"fast", "slow"}) == 1;
    if (!line.has("rows")) return {{n}, {0}};
    return slow ? std::pair{std::vector{n, rows}, std::vector{0}} : std::pair{std::vector{rows, n}, std::vector{1}};
  }
  forbid(line, "shape", {"n", "rows", "along"});
  const std::vector<index_t> extents = line.extents("shape");
  std::vector<int> axes;
  if (!line.has("axes")) {
    for (int axis = 0; axis < std::ssize(extents); ++axis) axes.push_back(axis);
    return {extents, axes};
  }
  for (const index_t axis : line.integers("axes"))
    axes.push_back(static_cast<int>(std::clamp<index_t>(axis, -1 << 30, 1 << 30)));
  return {extents, axes};
}

std::string strides_words(const form& f, const core::loops& slowest_first, std::size_t kept) {
  std::string words;
  for (int array = 0; array <= f.inputs(); ++array) {
    std::vector<index_t> extents, strides;
    for (std::size_t axis = 0; axis < slowest_first.size(); ++axis) {
      if (array == 0 ? axis >= kept : f.segments && axis < kept) continue;
      extents.push_back(slowest_first[axis].extent);
      strides.push_back(slowest_first[axis].stride[array]);
    }
    words += core::strides_word(stride_keys[array], {extents, strides});
  }
  return words;
}

/// Whether the inputs are packed as [n][rows], and the output is packed too.
bool is_packed_along_slow(const form& f) {
  if (f.segments || f.outer.size() != 1 || f.inner.size() != 1 || f.outer[0].stride[0] != 1) return false;
  for (int i = 1; i <= f.inputs(); ++i) {
    if (f.outer[0].stride[i] != 1 || f.inner[0].stride[i] != f.outer[0].extent) return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
  line.allow_keys({"op", "type", "n", "rows", "along", "shape", "axes", "segments", "offsets", "reproducible",
                   "x_strides", "y_strides", "w_strides", "out_strides", "offsets_strides", "align"});
  reduce_problem given;
  given.op = static_cast<reduce_op>(line.choice("op", op_names()));
  const dtype type = line.type({dtype::f32, dtype::f64, dtype::i32, dtype::i64});
  given.reproducible = line.flag("reproducible");
  given.alignment = line.alignment();
  const auto [extents, axes] = read_axes(line);
  for (int i = 1; i <= 3; ++i) {
    if (i <= input_count(given.op)) {
      given.inputs.push_back(line.strided(stride_keys[i], extents));
    } else {
      forbid(line, name_of(given.op), {stride_keys[i]});
    }
  }

  std::vector<index_t> kept;
  if (line.has("segments")) {
    forbid(line, "segments", {"shape", "rows", "along"});
    kept = {line.count("segments")};
    given.segments = line.strided("offsets_strides", {core::checked_sum(kept[0], 1)});
    if (line.choice_or_first("offsets", {"i64", "i32"}) == 1) given.offset_type = dtype::i32;
  } else {
    forbid(line, "a reduction of axes; give segments", {"offsets", "offsets_strides"});
    given.axes = axes;
    for (int axis = 0; axis < std::min<int>(std::ssize(extents), max_rank); ++axis) {
      if (!given.axes.contains(axis)) kept.push_back(extents[axis]);
    }
  }
  given.out = line.strided(stride_keys[0], kept);
  return std::make_shared<const problem>(type, given);
}

core::problem_key problem::key() const {
  const form& f = form_;
  // An index counts through the reduced axes in the order in which they are listed.
  core::loops inner = f.inner.empty() ? core::loops{{1, {}}} : f.inner;
  if (gives_index(f.op)) std::ranges::stable_sort(inner, {}, [](const core::loop& one) { return one.stride[0]; });
  core::loops all(f.outer.rbegin(), f.outer.rend());
  all.insert(all.end(), inner.rbegin(), inner.rend());

  std::string sizes = cat(" n=", f.length());
  std::string rest = is_packed_along_slow(f) ? "" : strides_words(f, all, f.outer.size());
  if (f.segments) {
    sizes += cat(" segments=", f.results());
    rest = cat(" offsets=", core::name_of(f.segments->type), rest,
               f.segments->stride != 1 ? cat(" offsets_strides=", f.segments->stride) : "");
  } else if (f.outer.size() > 1 || inner.size() > 1) {
    std::vector<index_t> extents, axes;
    for (const core::loop& one : all) extents.push_back(one.extent);
    for (std::size_t axis = f.outer.size(); axis < all.size(); ++axis) axes.push_back(static_cast<index_t>(axis));
    sizes = "";
    rest = cat(" shape=", core::join(extents, "x"), " axes=", core::join(axes, ","), rest);
  } else if (!f.outer.empty()) {
    sizes += cat(" rows=", f.results());
    rest = cat(is_packed_along_slow(f) ? " along=slow" : " along=fast", rest);
  }
  const std::string head = cat("reduce op=", name_of(f.op), " type=", core::name_of(f.type));
  rest += cat(f.reproducible ? " reproducible=1" : "", core::alignment_word(f.alignment));
  return {head + sizes + rest, head + rest, position()};
}

/// The best lanes follow the length closely while it is short; the rest holds for an octave or two.
std::vector<double> problem::position() const {
  return {core::octaves(form_.length()), 3 * core::octaves(std::min<index_t>(form_.length(), 1024)),
          core::octaves(form_.results()) / 2};
}

}  // namespace warpnest::ops::reduce
