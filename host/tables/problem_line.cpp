#include "host/tables/problem_line.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include "host/arrays/element_types.hpp"
#include "host/arrays/geometry.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

/// Splits a line at whitespace. It ignores a comma or semicolon after a word, and spaces around an equals sign or an
/// arrow, or after a comma within a value.
std::vector<std::string> words_of(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c == '\t' || c == '\r' || c == '\n' || c == ';'; }, ' ');
  std::vector<std::string> words;
  std::vector<std::string_view> pieces = split(spaced, ' ');
  std::erase(pieces, "");
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::string_view piece = pieces[i];
    const bool is_key =
        piece.find('=') != std::string_view::npos || (i + 1 < pieces.size() && pieces[i + 1].starts_with('='));
    const bool continues = !is_key && !words.empty() && words.back().find('=') != std::string::npos &&
                           (words.back().ends_with('=') || words.back().ends_with(',') ||
                            words.back().ends_with("->") || piece.starts_with("->"));
    if (continues || (!words.empty() && piece.starts_with('='))) {
      words.back() += piece;
    } else {
      words.emplace_back(piece);
    }
  }
  for (std::string& word : words) word.erase(word.find_last_not_of(',') + 1);
  std::erase(words, "");
  return words;
}

template <class Number>
std::optional<Number> parse_all(std::string_view text) {
  Number value{};
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), value);
  return failure == std::errc{} && stop == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<index_t> parse_integer(std::string_view text) {
  if (const auto exact = parse_all<index_t>(text)) return exact;
  // "1.000" is one to some writers and a thousand to others, so a point needs an exponent.
  if (text.find_first_of("eE") == std::string_view::npos) return std::nullopt;
  const auto real = parse_all<double>(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p63) return std::nullopt;
  return static_cast<index_t>(*real);
}

problem_line::problem_line(std::string_view text) {
  if (text.size() > max_line_bytes) {
    throw_error(errc::limit_exceeded, "a problem line has {} bytes, and the limit is {}", text.size(), max_line_bytes);
  }
  const std::vector<std::string> words = words_of(text);
  if (words.empty() || words.front().find('=') != std::string::npos) {
    refuse("a problem line starts with an operation's name, but this is {}", quote(text));
  }
  operation_ = lower(words.front());
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    if (equals == std::string::npos || equals + 1 == word->size()) {
      refuse("expected key=value, but found {} in {}", quote(*word), quote(text));
    }
    words_.emplace_back(word->substr(0, equals), word->substr(equals + 1));
  }
}

std::string problem_line::spelling(const std::string& key) const {
  return cased_letters_ && key.size() == 1 ? key : lower(key);
}

problem_line problem_line::with_cased_letters() const {
  problem_line copy = *this;
  copy.cased_letters_ = true;
  return copy;
}

bool problem_line::has(std::string_view key) const {
  return std::ranges::any_of(words_, [&](const auto& word) { return spelling(word.first) == key; });
}

void problem_line::allow_keys(const std::vector<std::string_view>& keys) const {
  std::set<std::string> seen;
  for (const auto& word : words_) {
    const std::string key = spelling(word.first);
    if (!seen.insert(key).second) refuse("{}: the key {} is given twice", operation_, quote(key));
    if (std::ranges::find(keys, key) == keys.end()) {
      refuse("{} has no key {}; its keys are {}", operation_, quote(key), join(keys, ", "));
    }
  }
}

const std::string& problem_line::text(std::string_view key) const {
  for (const auto& [name, value] : words_) {
    if (spelling(name) == key) return value;
  }
  refuse("{} needs the key {}", operation_, quote(key));
}

index_t problem_line::count(std::string_view key) const {
  const auto value = parse_integer(text(key));
  if (!value || *value < 0) {
    refuse("{}: {} is {}, but must be a whole number from 0 to 2^63 - 1, such as 1000 or 1e6", operation_, key,
           quote(text(key)));
  }
  return *value;
}

int problem_line::small_count(std::string_view key, int absent) const {
  const index_t value = count(key, absent);
  if (value > std::numeric_limits<int>::max()) refuse("{}: {} is {}, but must be below 2^31", operation_, key, value);
  return static_cast<int>(value);
}

std::vector<index_t> problem_line::list(std::string_view key, char separator) const {
  const std::string whole = lower(text(key));
  std::vector<index_t> values;
  for (const std::string_view part : split(whole, separator)) {
    const auto value = parse_integer(part);
    if (!value)
      refuse("{}: {} is {}, but must be whole numbers such as 4{}5{}6", operation_, key, quote(text(key)), separator,
             separator);
    values.push_back(*value);
  }
  return values;
}

layout problem_line::strided(std::string_view key, const std::vector<index_t>& extents) const {
  if (!has(key)) return row_major(extents);
  const std::vector<index_t> strides = integers(key);
  if (strides.size() != extents.size()) {
    refuse("{}: {} is {}, but must be {} whole numbers between commas", operation_, key, quote(text(key)),
           extents.size());
  }
  return {extents, strides};
}

std::vector<std::vector<index_t>> problem_line::strides_of_each(std::string_view key, std::size_t rank,
                                                                std::size_t count) const {
  const std::vector<index_t> given = integers(key);
  if (given.size() != rank && given.size() != rank * count)
    refuse("{0}: {1} is {2}, but must have {3} strides, or {3} for each array", operation_, key, quote(text(key)),
           rank);
  std::vector<std::vector<index_t>> all;
  for (std::size_t i = 0; i < count; ++i) {
    const auto mine = std::span(given).subspan(given.size() == rank ? 0 : i * rank, rank);
    all.emplace_back(mine.begin(), mine.end());
  }
  return all;
}

int problem_line::alignment() const {
  return has("align") ? 2 << choice("align", {"2", "4", "8", "16"}) : kernels::widest_access;
}

std::string alignment_word(int alignment) {
  return alignment < kernels::widest_access ? formatted(" align={}", alignment) : "";
}

std::string conjugation_word(unsigned inputs) {
  std::vector<int> positions;
  for (; inputs != 0; inputs &= inputs - 1) positions.push_back(std::countr_zero(inputs));
  return positions.empty() ? "" : formatted(" conjugate={}", join(positions, ","));
}

std::string strides_word(std::string_view key, const layout& shape, const layout& usual) {
  if (shape == usual) return "";
  std::vector<index_t> strides;
  for (int axis = 0; axis < shape.rank(); ++axis) strides.push_back(shape.stride(axis));
  return formatted(" {}={}", key, join(strides, ","));
}

std::string strides_word(std::string_view key, const layout& shape) {
  return strides_word(key, shape, row_major(extents_of(shape)));
}

std::string name_word(std::string_view op, std::string_view name) {
  constexpr std::size_t longest = 64;
  const std::string plain = lower(name.substr(0, longest));
  if (name.size() > longest ||
      plain.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.:/") != std::string::npos)
    refuse("{}: the name is {}, but must be at most {} letters, digits and the signs _-.:/", op, quote(name), longest);
  return name.empty() ? "" : " name=" + plain;
}

std::size_t problem_line::choice(std::string_view key, const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, lower(text(key)));
  if (found == choices.end()) {
    refuse("{}: {} is {}, but must be one of {}", operation_, key, quote(text(key)), join(choices, ", "));
  }
  return found - choices.begin();
}

bool problem_line::flag(std::string_view key, bool absent) const {
  const std::optional<bool> value = has(key) ? parse_switch(text(key)) : absent;
  if (!value) refuse("{}: {} is {}, but must be yes or no", operation_, key, quote(text(key)));
  return *value;
}

dtype problem_line::type(const std::vector<dtype>& types, std::string_view key) const {
  std::vector<std::string_view> names;
  for (const dtype type : types) names.push_back(name_of(type));
  return types[choice(key, names)];
}

}  // namespace warpnest::core
