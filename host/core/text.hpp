/// Building and cutting text, in no locale.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpnest/error.hpp"

namespace warpnest::core {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
template <std::integral Integer>
void append(std::string& text, Integer part) {
  text += std::to_string(part);
}

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& part : parts) {
    append(text, before);
    append(text, part);
    before = separator;
  }
  return text;
}

/// Throws `errc::invalid_argument`.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw error(errc::invalid_argument, cat(parts...));
}

std::string fixed(double value, int decimals);
std::string lower(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Yes or no, 1 or 0, true or false, on or off, in any letter case. Nothing for any other text.
std::optional<bool> parse_switch(std::string_view text);

/// A user's text in quotes, for a message: shortened, and with unprintable bytes spelt out.
std::string quote(std::string_view text);

}  // namespace warpnest::core
