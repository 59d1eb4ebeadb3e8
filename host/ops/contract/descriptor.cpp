/// The descriptor of contract, and its problem line.
#include <algorithm>

#include "host/ops/contract/solvers.hpp"
#include "host/ops/contract/subscripts.hpp"
#include "host/plan/line_reader.hpp"

namespace warpnest::ops::contract {
namespace {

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

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& any_case) {
  const core::problem_line line = any_case.with_cased_letters();
  const terms all = parse_subscripts(line.text("spec"));
  const std::string indices = core::join(all, "");
  std::vector<std::string_view> keys{"spec", "conjugate"};
  for (const char& letter : letters) {
    if (indices.find(letter) != std::string::npos) keys.emplace_back(&letter, 1);
  }
  if (indices.find(ellipsis) != std::string::npos) keys.emplace_back("...");
  keys.insert(keys.end(), stride_keys.begin() + 1, stride_keys.begin() + std::ssize(all));
  core::line_reader reader(op, line, keys);

  std::vector<layout> inputs;
  for (int array = 1; array < std::ssize(all); ++array) inputs.push_back(layout_of(line, all[array], array));
  reader.add_as_given(inputs);
  reader.add_as_given({layout_of(line, all[0], 0)});
  return std::make_shared<const problem>(reader.specify(), line.text("spec"));
}

/// With three or more inputs, makes a solver that reports no contraction order say that it runs one fused loop.
void name_fused_order(core::solver& method) {
  method.recipe_for = [recipe_for = method.recipe_for](const core::problem& task, const core::device_info& device,
                                                       const core::parameters& values) {
    std::optional<core::recipe> made = recipe_for(task, device, values);
    const form& f = static_cast<const problem&>(task);
    if (made && made->order.empty() && f.inputs > 2) made->order = spelt(f, fused_order(f)) + " as one fused loop";
    return made;
  };
}

std::vector<core::solver> solvers() {
  std::vector<core::solver> all = borrowed_solvers();
  const std::vector<core::solver> general = core::precompiled(all);
  all.insert(all.end(), {staged_solver(general), chained_solver()});
  all.insert(all.end(), {pairwise_solver(true, all), pairwise_solver(false, general), transposed_solver(all)});
  all.insert(all.end(), {widened_solver(all), modes_solver(), plain_solver()});
  std::ranges::for_each(all, name_fused_order);
  return all;
}

/// Kernels gain from knowing the extents of a product, so with several inputs only a leading batch index counts, and
/// one that is far longer than the rest. With one input, every long index does.
index_t run_time_size(const detail::request& call, std::size_t view, int axis) {
  const index_t extent = core::every_extent(call, view, axis);
  if (call.operands.counts[0] == 1) return extent >= 64 ? extent : 0;
  const layout& first = *call.operands.views[0].shape;
  if (first.rank() > 0 && extent == first.extent(0) && std::ranges::count(call.text, call.text.front()) >= 3)
    return extent;
  for (const detail::any_view& each : std::span(call.operands.views).first(call.operands.size)) {
    int rivals = 0;
    for (int other = 0; other < each.shape->rank(); ++other) {
      if (each.shape->extent(other) > extent / 4) rivals += each.shape->extent(other) == extent ? 1 : 2;
    }
    if (rivals > 1) return 0;
  }
  return extent;
}

}  // namespace

core::problem_key problem::key() const {
  const form& f = form_;
  // Indices are renamed in order of first appearance, so the key does not depend on the caller's letters.
  std::vector<int> lettered;
  std::string spec, strides_words;
  std::vector<int> axes;
  std::vector<index_t> extents, strides;
  for (int turn = 1; turn <= f.inputs + 1; ++turn) {
    const int array = turn % (f.inputs + 1);
    spec += turn == 1 ? "" : array == 0 ? "->" : ",";
    axes.clear();
    for (int i = static_cast<int>(f.loops.size()) - 1; i >= 0; --i) {
      if (f.loops[i].belongs_to(array)) axes.push_back(i);
    }
    std::ranges::stable_sort(axes, std::greater{}, [&](int i) { return std::abs(f.loops[i].stride[array]); });
    extents.clear();
    strides.clear();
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
    sizes += formatted(" {}={}", letters[n], extent);
    // Tuned parameters carry over a tenth of an octave in a short loop's extent, and three octaves in a long one's.
    position.push_back(10 * core::octaves(std::min<index_t>(extent, 512)) + core::octaves(extent) / 3);
  }
  const std::string head = formatted("contract type={} spec={}", core::name_of(f.type), spec);
  const std::string tail = strides_words + core::conjugation_word(f.conjugated) + core::alignment_word(f.alignment);
  return {head + sizes + tail, head + tail, position};
}

}  // namespace warpnest::ops::contract

const warpnest::core::operation& warpnest::detail::contract_operation() {
  using namespace ops::contract;
  static const core::operation op{
      .name = "contract",
      .types = core::inexact_types::all(),
      .operands = {{.name = "inputs", .least = 0, .most = max_contract_inputs},
                   {.name = "out",
                    .access = core::role::out,
                    .packed_for =
                        [](const request& inputs) {
                          std::vector<const layout*> shapes(inputs.operands.size);
                          std::ranges::transform(std::span(inputs.operands.views).first(shapes.size()), shapes.begin(),
                                                 &any_view::shape);
                          return output_layout(inputs.text, shapes);
                        }}},
      .factors = core::alpha_and_beta(),
      .from_call = [](core::specification given, const request& call) -> std::shared_ptr<const core::problem> {
        return std::make_shared<const problem>(std::move(given), call.text);
      },
      .from_line = from_line,
      .solvers = solvers(),
      .run_time_size = run_time_size};
  return op;
}
