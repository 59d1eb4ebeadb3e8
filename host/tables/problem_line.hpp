#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "warpnest/view.hpp"

namespace warpnest::core {

inline constexpr std::size_t max_line_bytes = 4096;

/// The key by which a problem is looked up in a tuning table.
struct problem_key {
  std::string line;  ///< The problem line of the canonical form.
  std::string kind;  ///< What must match exactly for another problem's entry to apply.
  /// The logarithms of the sizes, each scaled so that a tuned choice applies up to an L1 distance of 1.
  std::vector<double> position;
};

inline double octaves(index_t size) { return std::log2(static_cast<double>(std::max<index_t>(size, 1))); }

/// A whole number, which may be written as 1e8.
std::optional<index_t> parse_integer(std::string_view text);

/// " align=N" for a problem line, or an empty string for the default.
std::string alignment_word(int alignment);

/// " conjugate=0,2" for the inputs whose bits are set, or an empty string for none.
std::string conjugation_word(unsigned inputs);

/// " key=strides" for `problem_line::strided` to read, or an empty string for the `usual` layout.
std::string strides_word(std::string_view key, const layout& shape, const layout& usual);
std::string strides_word(std::string_view key, const layout& shape);

/// " name=..." for a kernel that the caller named, or else an empty string. Rejects a name that a line cannot hold.
std::string name_word(std::string_view op, std::string_view name);

/// An operation's name and its `key=value` words. Each accessor throws an error that names the key.
class problem_line {
 public:
  explicit problem_line(std::string_view text);

  [[nodiscard]] const std::string& operation() const { return operation_; }
  [[nodiscard]] bool has(std::string_view key) const;

  /// A copy of the line in which one-letter keys are case-sensitive.
  [[nodiscard]] problem_line with_cased_letters() const;
  /// Refuses any other key, and one that is given twice.
  void allow_keys(const std::vector<std::string_view>& keys) const;

  /// The value as it was written.
  [[nodiscard]] const std::string& text(std::string_view key) const;
  /// A number that is not negative.
  [[nodiscard]] index_t count(std::string_view key) const;
  [[nodiscard]] index_t count(std::string_view key, index_t absent) const { return has(key) ? count(key) : absent; }
  /// The same, below 2^31.
  [[nodiscard]] int small_count(std::string_view key, int absent) const;
  /// Numbers between commas.
  [[nodiscard]] std::vector<index_t> integers(std::string_view key) const { return list(key, ','); }
  /// Such as 4x5x6.
  [[nodiscard]] std::vector<index_t> extents(std::string_view key) const { return list(key, 'x'); }
  /// These extents with the key's strides, or row-major without it.
  [[nodiscard]] layout strided(std::string_view key, const std::vector<index_t>& extents) const;
  /// The strides of `count` arrays of one rank. The key gives one set for them all, or a set for each in turn.
  [[nodiscard]] std::vector<std::vector<index_t>> strides_of_each(std::string_view key, std::size_t rank,
                                                                  std::size_t count) const;
  /// The value of `name`, or nothing.
  [[nodiscard]] std::string name() const { return has("name") ? text("name") : ""; }
  /// The value of `align`, in bytes.
  [[nodiscard]] int alignment() const;
  /// The position of the value among `choices`.
  [[nodiscard]] std::size_t choice(std::string_view key, const std::vector<std::string_view>& choices) const;
  /// The same for an optional key, which defaults to the first choice.
  [[nodiscard]] std::size_t choice_or_first(std::string_view key, const std::vector<std::string_view>& choices) const {
    return has(key) ? choice(key, choices) : 0;
  }
  /// Yes or no, 1 or 0, true or false, on or off.
  [[nodiscard]] bool flag(std::string_view key, bool absent = false) const;
  /// An element type, which must be one of `types`.
  [[nodiscard]] dtype type(const std::vector<dtype>& types, std::string_view key = "type") const;

 private:
  [[nodiscard]] std::vector<index_t> list(std::string_view key, char separator) const;

  [[nodiscard]] std::string spelling(const std::string& key) const;

  bool cased_letters_ = false;
  std::string operation_;
  std::vector<std::pair<std::string, std::string>> words_;
};

}  // namespace warpnest::core
