/// What must hold for any text at all. The seeded tests and the fuzzer share it.
#pragma once

#include <string_view>

namespace test {

// Each returns whether the text was accepted. A refusal must be a `warpnest::error`, and a broken property throws
// `std::logic_error`.

/// The problem's own line gives the same problem, with the same candidates.
bool check_line(std::string_view text);
/// The terms, spelt out with an explicit output, give the same terms.
bool check_subscripts(std::string_view text);
/// A refusal names the file and a line of it, and each entry is either stale or a legal launch.
bool check_table(std::string_view text);

}  // namespace test
