/// JSON with the library's limits and errors. The letter case of a field's name does not matter.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "warpnest/error.hpp"

namespace warpnest::core {

using json = nlohmann::ordered_json;

inline constexpr int max_json_depth = 16;
/// This limit applies to each element of a file's list, and to the rest of the file as a whole.
inline constexpr int max_json_values = 1024;

struct field_error : error {
  field_error(const std::string& field, std::string_view why);

  std::string name;
};

struct json_file {
  std::string origin;  ///< Names the text in messages.
  json top;
  std::map<std::string, int> lines;  ///< The line number of each field of `top`.

  /// Reports a field of `top` with its line. `should_be` completes "this is not ...".
  [[noreturn]] void fail(const field_error& cause, std::string_view should_be) const;
};

using json_visitor = std::function<void(const json& element, int line)>;

/// The elements of the array in the field `list` go to `visit` one at a time, and are not kept.
json_file parse_json(std::string_view text, const std::string& origin, std::string_view list = {},
                     const json_visitor& visit = {});

/// The text of `heading` with one more field, a list. Each element takes one line, to be easy to read and to diff.
std::string format_with_list(const json& heading, std::string_view list, const std::vector<std::string>& elements);

bool has_field(const json& object, const std::string& name);
/// Each throws a `field_error` when the field is missing or of another type.
const json& field(const json& object, const std::string& name, json::value_t type);
std::string text_field(const json& object, const std::string& name);
double number_field(const json& object, const std::string& name);
/// False if it is missing.
bool flag_field(const json& object, const std::string& name);
int integer_field(const json& object, const std::string& name, int least = 0,
                  int most = std::numeric_limits<int>::max());

}  // namespace warpnest::core
