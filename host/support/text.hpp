/// Formatting and splitting text. None of it depends on the locale.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpnest/error.hpp"

namespace warpnest::core {

std::string vformatted(fmt::string_view pattern, fmt::format_args values);

/// `fmt::format`. fmt is used header-only, and this keeps its formatter from being compiled in every file.
template <class... Values>
std::string formatted(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return vformatted(pattern.get(), fmt::make_format_args(values...));
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

template <class... Values>
[[noreturn]] void throw_error(errc code, fmt::format_string<const Values&...> pattern, const Values&... values) {
  throw error(code, formatted(pattern, values...));
}

/// Throws `errc::invalid_argument`.
template <class... Values>
[[noreturn]] void refuse(fmt::format_string<const Values&...> pattern, const Values&... values) {
  throw_error(errc::invalid_argument, pattern, values...);
}

std::string lower(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Yes or no, 1 or 0, true or false, on or off, in any letter case. Nothing for any other text.
std::optional<bool> parse_switch(std::string_view text);

/// A user's text in quotes, for a message: shortened, and with unprintable bytes escaped.
std::string quote(std::string_view text);

}  // namespace warpnest::core
