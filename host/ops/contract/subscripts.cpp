#include "host/ops/contract/subscripts.hpp"

#include <algorithm>
#include <map>

#include "host/arrays/geometry.hpp"
#include "host/support/text.hpp"
#include "host/tables/problem_line.hpp"

namespace warpnest::ops::contract {
namespace {

using core::quote;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool has(std::string_view term, char index) { return term.find(index) != std::string_view::npos; }

/// NumPy's implicit output: the ellipsis, then the indices that appear exactly once, in ASCII order.
std::string implicit_output(const std::string& all_inputs) {
  std::string out = has(all_inputs, ellipsis) ? std::string{ellipsis} : "";
  for (char index = 'A'; index <= 'z'; ++index) {
    if (std::ranges::count(all_inputs, index) == 1) out += index;
  }
  return out;
}

/// The codes of the axes under an ellipsis, which count from its last axis as broadcasting does.
std::string ellipsis_codes(int axes) {
  std::string codes;
  for (int code = axes; code > 0; --code) codes += static_cast<char>(code);
  return codes;
}

/// An index for each axis.
std::string indices_of(const std::string& term, const layout& shape, int array) {
  const std::size_t dots = term.find(ellipsis);
  const int letters = static_cast<int>(term.size()) - (dots != std::string::npos ? 1 : 0);
  if (dots == std::string::npos ? letters != shape.rank() : letters > shape.rank()) {
    const std::string written = dots == std::string::npos ? term : std::string(term).insert(dots, "..");
    refuse("contract: {} has the subscripts {}, which name {}{}, but it has {} (it is {})", array_name(array),
           quote(written), letters, letters == 1 ? " axis" : " axes", shape.rank(), core::extents_text(shape));
  }
  if (dots == std::string::npos) return term;
  return std::string(term).replace(dots, 1, ellipsis_codes(shape.rank() - letters));
}

terms parse_for(std::string_view text, std::size_t given) {
  terms all = parse_subscripts(text);
  if (const std::size_t inputs = all.size() - 1; given != inputs)
    refuse("contract: {} has {}{}, but {} came", quote(text), inputs, inputs == 1 ? " input" : " inputs", given);
  return all;
}

std::string index_name(char index) {
  return is_letter(index) ? formatted("the index {}", index) : formatted("axis {} of the ellipsis", -index);
}

/// Collects each index's extent and strides from the operands, and checks that they agree.
class index_table {
 public:
  void add(char index, int array, int axis, const layout& shape) {
    const index_t extent = shape.extent(axis);
    const sighting here{extent, array, axis};
    if (array == 0 && !entries_.contains(index)) {
      refuse("contract: out is {}, which is more axes under the ellipsis than any input has",
             core::extents_text(shape));
    }
    entry& known =
        entries_
            .try_emplace(
                index,
                entry{
                    {extent, {}, is_letter(index) ? std::string{index} : std::to_string(index - 1), array}, here, here})
            .first->second;
    // An extent of 1 is broadcast between inputs, but not within one, nor into the output.
    if (known.last.array == array) agree(index, here, known.last);
    if (array == 0 || (extent != 1 && known.deciding.extent != 1)) agree(index, here, known.deciding);
    if (extent != 1 && known.deciding.extent == 1) {
      known.deciding = here;
      known.one.extent = extent;
      known.one.carrier = array;
    }
    // An empty array may have any strides. It gets 1, since a nonzero output stride is what marks a kept loop.
    if (extent != 1) known.one.stride[array] += shape.size() > 0 ? shape.stride(axis) : 1;
    known.last = here;
  }

  /// The axes under an ellipsis are never summed.
  void require_ellipsis_in(std::string_view output) const {
    for (const auto& [index, known] : entries_) {
      if (is_letter(index) || has(output, index)) continue;
      refuse("contract: {} is in {} but not in out; the output needs an ellipsis with all of those axes",
             index_name(index), array_name(known.last.array));
    }
  }

  [[nodiscard]] std::vector<loop> loops() const {
    std::vector<loop> all;
    for (const auto& [index, known] : entries_) all.push_back(known.one);
    return all;
  }

 private:
  struct sighting {
    index_t extent;
    int array, axis;
  };
  struct entry {
    loop one;
    sighting deciding, last;
  };

  static void agree(char index, const sighting& here, const sighting& before) {
    if (here.extent == before.extent) return;
    refuse("contract: {} has extent {} in {} (axis {}), but {} in {} (axis {})", index_name(index), here.extent,
           array_name(here.array), here.axis, before.extent, array_name(before.array), before.axis);
  }

  std::map<char, entry> entries_;
};

}  // namespace

std::string array_name(int array) { return array == 0 ? "out" : formatted("inputs[{}]", array - 1); }

terms parse_subscripts(std::string_view text) {
  if (text.size() > core::max_line_bytes) {
    core::throw_error(errc::limit_exceeded, "contract: the subscripts have {} bytes, and the limit is {}", text.size(),
                      core::max_line_bytes);
  }
  terms all(2);
  int array = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const auto fault = [&](std::string_view what) {
      refuse("contract: {} has {} at character {}, in the subscripts of {}", quote(text), what, at + 1,
             array_name(array));
    };
    if (is_letter(rest[0])) {
      if (array == 0 && has(all[0], rest[0])) fault(formatted("the index {} a second time", rest[0]));
      all[array] += rest[0];
    } else if (rest.starts_with("...")) {
      if (has(all[array], ellipsis)) fault("a second ellipsis");
      all[array] += ellipsis;
      at += 2;
    } else if (rest[0] == ',' && array != 0) {
      array = static_cast<int>(all.size());
      all.emplace_back();
    } else if (rest.starts_with("->") && array != 0) {
      array = 0;
      at += 1;
    } else if (rest[0] != ' ') {
      fault(quote(rest.substr(0, 1)) + ", where only a letter or an ellipsis can be,");
    }
  }
  if (std::ssize(all) > 1 + max_contract_inputs) {
    core::throw_error(errc::limit_exceeded, "contract: {} has {} inputs, and the limit is {}", quote(text),
                      all.size() - 1, max_contract_inputs);
  }
  const std::string inputs = core::join(std::span(all).subspan(1), "");
  if (array != 0) all[0] = implicit_output(inputs);
  for (const char index : all[0]) {
    if (index != ellipsis && !has(inputs, index))
      refuse("contract: {} has the index {} in out, but in no input", quote(text), index);
  }
  return all;
}

terms indices_by_axis(std::string_view text, std::span<const layout* const> inputs) {
  terms all = parse_for(text, inputs.size());
  int broadcast_axes = 0;
  for (int array = 1; array < std::ssize(all); ++array) {
    const int letters = static_cast<int>(std::ranges::count_if(all[array], is_letter));
    all[array] = indices_of(all[array], *inputs[array - 1], array);
    broadcast_axes = std::max(broadcast_axes, inputs[array - 1]->rank() - letters);
  }
  if (has(all[0], ellipsis)) all[0].replace(all[0].find(ellipsis), 1, ellipsis_codes(broadcast_axes));
  return all;
}

layout output_layout(std::string_view text, std::span<const layout* const> inputs) {
  const terms all = indices_by_axis(text, inputs);
  std::vector<index_t> extents(all[0].size(), 1);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    for (std::size_t input = 0; input < inputs.size() && extents[axis] == 1; ++input) {
      if (const std::size_t at = all[1 + input].find(all[0][axis]); at != std::string::npos)
        extents[axis] = inputs[input]->extent(static_cast<int>(at));
    }
  }
  return row_major(extents);
}

std::vector<loop> loops_of(const contract_problem& given) {
  const terms all = parse_for(given.subscripts, given.inputs.size());
  const int inputs = static_cast<int>(all.size()) - 1;
  index_table table;
  const auto add = [&](int array, const layout& shape) {
    std::string indices = indices_of(all[array], shape, array);
    for (int axis = 0; axis < shape.rank(); ++axis) table.add(indices[axis], array, axis, shape);
    return indices;
  };
  for (int array = 1; array <= inputs; ++array) add(array, given.inputs[array - 1]);
  if (!has(all[0], ellipsis)) table.require_ellipsis_in("");
  table.require_ellipsis_in(add(0, given.out));
  return table.loops();
}

}  // namespace warpnest::ops::contract
