#include "host/plan/line_reader.hpp"

#include "host/arrays/geometry.hpp"

namespace warpnest::core {
namespace {

/// An operand's `NAME_strides` keys. A list whose arrays have no names has none.
std::vector<std::string> stride_keys(const operand_spec& spec) {
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < spec.most && (spec.most == 1 || !spec.members.empty()); ++i)
    keys.push_back(spec.name_of(i) + "_strides");
  return keys;
}

std::string type_key(const operand_spec& spec) { return formatted("{}_type", spec.name); }

}  // namespace

line_reader::line_reader(const operation& op, const problem_line& line, std::vector<std::string_view> own_keys)
    : line_(line), call_{op, {}} {
  std::vector<std::string_view> keys = std::move(own_keys);
  keys.insert(keys.begin(), "type");
  if (!op.variant.empty()) keys.insert(keys.begin(), "op");
  for (const option_spec& spec : op.options) {
    if (!spec.key.empty()) keys.push_back(spec.key);
  }
  std::deque<std::string> of_arrays;
  for (const operand_spec& spec : op.operands) {
    for (const std::string& key : stride_keys(spec)) keys.emplace_back(of_arrays.emplace_back(key));
    if (spec.types_with != nullptr) keys.emplace_back(of_arrays.emplace_back(type_key(spec)));
  }
  if (std::ranges::count(op.operands, alignment_rule::ignored, &operand_spec::alignment) < std::ssize(op.operands))
    keys.emplace_back("align");
  line.allow_keys(keys);

  elements_ = {line.type(op.types), line.alignment()};
  for (std::size_t i = 0; i < op.options.size(); ++i) {
    const option_spec& spec = op.options[i];
    call_.options[i] = spec.key.empty() || !line.has(spec.key) ? spec.by_default
                       : spec.choices.empty() ? line.count(spec.key)
                                              : static_cast<index_t>(line.choice(spec.key, spec.choices));
  }
}

void line_reader::add(std::vector<layout> usual, dtype type, bool by_pointers) {
  const operand_spec& spec = call_.op.operands[call_.operands.declared];
  const std::vector<std::string> keys = stride_keys(spec);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!line_.has(keys[i])) continue;
    if (i >= usual.size()) refuse("{}: there are {}, but the problem has no {}", call_.op.name, keys[i], spec.name);
    usual[i] = line_.strided(keys[i], extents_of(usual[i]));
  }
  if (spec.types_with != nullptr && line_.has(type_key(spec)))
    type = line_.type(spec.types_with(elements_.type), type_key(spec));
  add_as_given(usual, type, by_pointers);
}

void line_reader::add_as_given(const std::vector<layout>& arrays, dtype type, bool by_pointers) {
  std::vector<detail::any_view> views;
  for (const layout& shape : arrays) views.emplace_back(nullptr, type, layouts_.emplace_back(shape), by_pointers);
  call_.operands.add(views);
}

specification line_reader::specify() const {
  if (!line_.has("conjugate")) return core::specify(call_, elements_);
  std::vector<int> inputs;
  for (const index_t input : line_.integers("conjugate"))
    inputs.push_back(static_cast<int>(std::clamp<index_t>(input, -1 << 30, 1 << 30)));
  return core::specify(detail::conjugating(call_, inputs), elements_);
}

}  // namespace warpnest::core
