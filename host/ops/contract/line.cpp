/// A contraction to and from its problem line.
#include <algorithm>

#include "host/core/text.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/contract/subscripts.hpp"

namespace warpnest::ops::contract {
namespace {

using core::cat;

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::array<std::string_view, kernels::contract_arrays> stride_keys{
    "out_strides", "strides0", "strides1", "strides2", "strides3", "strides4", "strides5", "strides6", "strides7"};

layout layout_of(const core::problem_line& line, const std::string& term, int array) {
  std::vector<index_t> extents;
  for (const char& index : term) {
    if (index != ellipsis) {
      extents.push_back(line.count({&index, 1}));
      continue;
    }
    for (const index_t extent : line.extents("...")) extents.push_back(extent);
  }
  return line.strided(stride_keys[array], extents);
}

}  // namespace

std::shared_ptr<const core::problem> parse(const core::problem_line& any_case) {
  const core::problem_line line = any_case.with_cased_letters();
  const terms all = parse_subscripts(line.text("spec"));
  const std::string indices = core::join(all, "");
  std::vector<std::string_view> keys{"type", "spec"};
  for (const char& letter : letters) {
    if (indices.find(letter) != std::string::npos) keys.emplace_back(&letter, 1);
  }
  if (indices.find(ellipsis) != std::string::npos) keys.emplace_back("...");
  keys.insert(keys.end(), stride_keys.begin(), stride_keys.begin() + std::ssize(all));
  keys.emplace_back("align");
  line.allow_keys(keys);

  contract_problem given{.subscripts = line.text("spec"), .alignment = line.alignment()};
  for (int array = 1; array < std::ssize(all); ++array) given.inputs.push_back(layout_of(line, all[array], array));
  given.out = layout_of(line, all[0], 0);
  return std::make_shared<const problem>(line.type({dtype::f32, dtype::f64}), given);
}

core::problem_key problem::key() const {
  const form& f = form_;
  // The loops get their letters as they first appear, so the caller's choice of them does not matter.
  std::vector<int> lettered;
  std::string spec, strides_words;
  for (int turn = 1; turn <= f.inputs + 1; ++turn) {
    const int array = turn % (f.inputs + 1);
    spec += turn == 1 ? "" : array == 0 ? "->" : ",";
    std::vector<int> axes;
    for (int i = static_cast<int>(f.loops.size()) - 1; i >= 0; --i) {
      if (f.loops[i].belongs_to(array)) axes.push_back(i);
    }
    std::ranges::stable_sort(axes, std::greater{}, [&](int i) { return std::abs(f.loops[i].stride[array]); });
    std::vector<index_t> extents, strides;
    for (const int i : axes) {
      if (std::ranges::count(lettered, i) == 0) lettered.push_back(i);
      spec += letters[std::ranges::find(lettered, i) - lettered.begin()];
      extents.push_back(f.loops[i].extent);
      strides.push_back(f.loops[i].stride[array]);
    }
    strides_words += core::strides_word(stride_keys[array], {extents, strides});
  }

  std::string sizes;
  std::vector<double> position;
  for (std::size_t n = 0; n < lettered.size(); ++n) {
    const index_t extent = f.loops[lettered[n]].extent;
    sizes += cat(' ', letters[n], '=', extent);
    // Parameters hold for a tenth of an octave in a short loop, and for three octaves in a long one.
    position.push_back(10 * core::octaves(std::min<index_t>(extent, 512)) + core::octaves(extent) / 3);
  }
  const std::string head = cat("contract type=", core::name_of(f.type), " spec=", spec);
  const std::string tail = strides_words + core::alignment_word(f.alignment);
  return {head + sizes + tail, head + tail, position};
}

}  // namespace warpnest::ops::contract
