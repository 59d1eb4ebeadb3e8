/// JSON with the library's limits and errors.
#pragma once

#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace warpnest::core {

using json = nlohmann::ordered_json;

inline constexpr int max_json_depth = 16;

/// `origin` names the text in messages.
json parse_json(std::string_view text, const std::string& origin);

/// Each throws `errc::bad_file`, naming the field, when it is missing or of another type.
const json& field(const json& object, const std::string& name, json::value_t type);
std::string text_field(const json& object, const std::string& name);
double number_field(const json& object, const std::string& name);
int integer_field(const json& object, const std::string& name, int least = 0,
                  int most = std::numeric_limits<int>::max());

}  // namespace warpnest::core
