#include <limits>
#include <random>

#include "host/plan/descriptor.hpp"

namespace warpnest::core {

unsigned specification::conjugated() const {
  unsigned bits = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) bits |= operands[i].conjugated ? 1U << i : 0;
  return bits;
}

bool problem::is_empty() const {
  const auto has_results = [](const operand& each) { return each.is_output() && each.shape.size() > 0; };
  return !operands().empty() && std::ranges::none_of(operands(), has_results);
}

std::vector<index_t> problem::sample_indices(std::size_t operand) const {
  const core::operand& offsets = operands()[operand];
  if (offsets.holds != content::offsets) return {};
  // Cuts at random places: the lengths are exponential, so some segments are empty and some are long.
  const index_t length = operands().front().shape.size();
  const index_t last = offsets.type == dtype::i32 ? std::min<index_t>(length, std::numeric_limits<int>::max()) : length;
  std::mt19937_64 generator(last);
  std::vector<index_t> bounds(offsets.shape.size());
  for (index_t& bound : bounds) bound = static_cast<index_t>(generator() % (last + 1));
  std::ranges::sort(bounds);
  bounds.front() = 0;
  bounds.back() = last;
  return bounds;
}

std::string problem::head() const {
  return formatted("{}{}{} type={}", op().name, op().variant.empty() ? "" : " op=", op().variant, name_of(type()));
}

std::string problem::option_word(std::size_t number) const {
  const option_spec& spec = op().options[number];
  if (option(number) == spec.by_default) return "";
  return spec.choices.empty() ? formatted(" {}={}", spec.key, option(number))
                              : formatted(" {}={}", spec.key, spec.choices[option(number)]);
}

std::string problem::output_type_word() const {
  const operand_spec& spec = op().operands.back();
  const dtype given = operands().back().type;
  return given == spec.allowed_types(type()).front() ? "" : formatted(" {}_type={}", spec.name, name_of(given));
}

}  // namespace warpnest::core
