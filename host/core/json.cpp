#include "host/core/json.hpp"

#include <cmath>

#include "host/core/text.hpp"

namespace warpnest::core {
namespace {

/// Reads a text without keeping it, so that one nested too deep is refused before it takes any memory.
class depth_check : public nlohmann::json_sax<json> {
 public:
  explicit depth_check(std::string origin) : origin_(std::move(origin)) {}

  bool start_object(std::size_t /*size*/) override { return descend(); }
  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const json::exception& cause) override {
    const std::string_view message = cause.what();
    const std::string_view after_id = message.substr(message.find("] ") + 2);
    throw error(errc::bad_file, cat(origin_, " is not JSON: ", after_id.substr(0, after_id.find("; last read"))));
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*name*/) override { return true; }

 private:
  bool descend() {
    if (++depth_ <= max_json_depth) return true;
    throw error(errc::limit_exceeded, cat(origin_, " is nested deeper than the limit of ", max_json_depth));
  }

  std::string origin_;
  int depth_ = 0;
};

const json& member(const json& object, const std::string& name) {
  if (!object.is_object() || !object.contains(name)) throw error(errc::bad_file, cat(quote(name), " is missing"));
  return object[name];
}

[[noreturn]] void wrong_type(const std::string& name, const json& value, std::string_view expected) {
  const std::string found = value.is_number() ? value.dump() : cat("of type ", value.type_name());
  throw error(errc::bad_file, cat(quote(name), " is ", found, ", but must be ", expected));
}

}  // namespace

json parse_json(std::string_view text, const std::string& origin) {
  depth_check check(origin);
  json::sax_parse(text, &check);
  return json::parse(text);
}

const json& field(const json& object, const std::string& name, json::value_t type) {
  const json& value = member(object, name);
  if (value.type() != type) wrong_type(name, value, cat("of type ", json(type).type_name()));
  return value;
}

std::string text_field(const json& object, const std::string& name) {
  return field(object, name, json::value_t::string).get<std::string>();
}

double number_field(const json& object, const std::string& name) {
  const json& value = member(object, name);
  if (!value.is_number() || value.get<double>() <= 0) wrong_type(name, value, "a positive number");
  return value.get<double>();
}

int integer_field(const json& object, const std::string& name, int least, int most) {
  const json& value = member(object, name);
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < least || number > most || number != std::floor(number)) {
    wrong_type(name, value, cat("a whole number from ", least, " to ", most));
  }
  return static_cast<int>(number);
}

}  // namespace warpnest::core
