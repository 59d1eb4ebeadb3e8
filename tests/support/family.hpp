#pragma once

#include <string>
#include <vector>

#include "host/support/text.hpp"
#include "warpnest/layout.hpp"

namespace test {

/// A line whose count of independent pieces is left to the test.
struct family {
  std::string before, after;
  std::string shared_input;   ///< The words that give every piece the same first field.
  std::string shared_output;  ///< And the same result.

  [[nodiscard]] std::string line(warpnest::index_t count, const std::string& more = "") const {
    return warpnest::core::formatted("{}{}{} {}", before, count, after, more);
  }

  static std::vector<family>& all() {
    static std::vector<family> known;
    return known;
  }
};

/// An operation's own tests define one of these, which puts it through edge_cases_test.cpp.
struct edge_cases_for {
  explicit edge_cases_for(family lines) { family::all().push_back(std::move(lines)); }
};

}  // namespace test
