#include "host/support/json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <istream>

#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
namespace {

using event = json::parse_event_t;

/// A stream buffer for the parser, which tracks the line number of the last token read.
class counted_text : public std::streambuf {
 public:
  explicit counted_text(std::string_view text) : counted_(text.data()) {
    char* const begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }

  int line() {
    // The parser finds the end of a number by taking one more character.
    for (; gptr() - counted_ > 1; ++counted_) line_ += *counted_ == '\n' ? 1 : 0;
    return line_;
  }

 private:
  const char* counted_;
  int line_ = 1;
};

/// The parser's callback. It enforces the limits before the text uses much memory, and streams the list's elements.
class reader {
 public:
  reader(std::string_view text, json_file& file, std::string_view list, const json_visitor& visit)
      : text_(text), file_(file), list_(list), visit_(visit) {}

  void read() {
    std::istream stream(&text_);
    try {
      file_.top =
          json::parse(stream, [this](int depth, event what, json& value) { return follow(depth, what, value); });
    } catch (const json::exception& cause) {
      std::string_view message = cause.what();
      message = message.substr(0, message.find("; last read"));
      for (const std::string_view end_of_preamble : {"] ", ": "}) {
        if (const std::size_t at = message.find(end_of_preamble); at != std::string_view::npos)
          message.remove_prefix(at + end_of_preamble.size());
      }
      fail(errc::bad_file, formatted("this is not JSON: {}", message.substr(0, 200)));
    }
  }

 private:
  /// Returns whether the parser should keep the value.
  bool follow(int depth, event what, const json& value) {
    const bool opens = what == event::object_start || what == event::array_start;
    if (opens && depth >= max_json_depth)
      fail(errc::limit_exceeded, formatted("this is nested deeper than the limit of {}", max_json_depth));
    if (what == event::object_start) names_.at(depth + 1).clear();
    if (what == event::key) {
      take_name(depth, lower(value.get_ref<const std::string&>()));
      return true;
    }
    if (depth == 1) in_list_ = what == event::array_start && visit_ && !names_[1].empty() && names_[1].back() == list_;
    const bool is_element = in_list_ && depth == 2, starts = opens || what == event::value;
    if (is_element && starts) {
      element_line_ = text_.line();
      element_values_ = 0;
    }
    if (starts && ++(in_list_ && depth >= 2 ? element_values_ : other_values_) > max_json_values)
      fail(errc::limit_exceeded, formatted("one record has more values than the limit of {}", max_json_values));
    if (!is_element || opens) return true;
    visit_(value, element_line_);
    return false;
  }

  void take_name(int depth, std::string name) {
    if (std::ranges::count(names_.at(depth), name) > 0)
      fail(errc::bad_file, formatted("{} is given twice", quote(name)));
    if (depth == 1) file_.lines[name] = text_.line();
    names_.at(depth).push_back(std::move(name));
  }

  [[noreturn]] void fail(errc code, const std::string& why) {
    throw_error(code, "{}:{}: {}", file_.origin, text_.line(), why);
  }

  counted_text text_;
  json_file& file_;
  std::string_view list_;
  const json_visitor& visit_;
  std::array<std::vector<std::string>, max_json_depth + 1> names_;  ///< The keys of the open object at each depth.
  bool in_list_ = false;
  int element_line_ = 0;
  int element_values_ = 0;
  int other_values_ = 0;
};

const json* find_member(const json& object, const std::string& name) {
  for (auto each = object.begin(); object.is_object() && each != object.end(); ++each) {
    if (each.key() == name || lower(each.key()) == name) return &*each;
  }
  return nullptr;
}

const json& member(const json& object, const std::string& name) {
  if (const json* found = find_member(object, name)) return *found;
  throw field_error(name, "is missing");
}

[[noreturn]] void wrong_type(const std::string& name, const json& value, std::string_view expected) {
  const std::string found = value.is_number() ? value.dump() : formatted("of type {}", value.type_name());
  throw field_error(name, formatted("is {}, but must be {}", found, expected));
}

}  // namespace

field_error::field_error(const std::string& field, std::string_view why)
    : error(errc::bad_file, formatted("{} {}", quote(field), why)), name(field) {}

void json_file::fail(const field_error& cause, std::string_view should_be) const {
  const auto found = lines.find(cause.name);
  throw_error(errc::bad_file, "{}:{}: this is not {}: {}", origin, found == lines.end() ? 1 : found->second, should_be,
              cause.what());
}

json_file parse_json(std::string_view text, const std::string& origin, std::string_view list,
                     const json_visitor& visit) {
  require_text(text, origin);
  json_file file{origin, {}, {}};
  reader(text, file, list, visit).read();
  return file;
}

std::string format_with_list(const json& heading, std::string_view list, const std::vector<std::string>& elements) {
  std::string text = "{\n";
  for (const auto& each : heading.items())
    text += formatted("  {}: {},\n", json(each.key()).dump(), each.value().dump());
  return formatted("{}  \"{}\": [\n    {}\n  ]\n}}\n", text, list, join(elements, ",\n    "));
}

bool has_field(const json& object, const std::string& name) { return find_member(object, name) != nullptr; }

const json& field(const json& object, const std::string& name, json::value_t type) {
  const json& value = member(object, name);
  if (value.type() != type) wrong_type(name, value, formatted("of type {}", json(type).type_name()));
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

bool flag_field(const json& object, const std::string& name) {
  return has_field(object, name) && field(object, name, json::value_t::boolean).get<bool>();
}

int integer_field(const json& object, const std::string& name, int least, int most) {
  const json& value = member(object, name);
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < least || number > most || number != std::floor(number)) {
    wrong_type(name, value, formatted("a whole number from {} to {}", least, most));
  }
  return static_cast<int>(number);
}

}  // namespace warpnest::core
