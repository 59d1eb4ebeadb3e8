#include "host/support/text.hpp"

#include <algorithm>

namespace warpnest::core {

std::string vformatted(fmt::string_view pattern, fmt::format_args values) { return fmt::vformat(pattern, values); }

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lower(text);
  if (word == "yes" || word == "1" || word == "true" || word == "on") return true;
  if (word == "no" || word == "0" || word == "false" || word == "off") return false;
  return std::nullopt;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 120;
  std::string result = "\"";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    result += byte >= ' ' && byte <= '~' ? std::string(1, c) : formatted("\\x{:02x}", byte);
  }
  return result + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace warpnest::core
