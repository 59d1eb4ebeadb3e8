/// The libFuzzer target. Each input is tried as a problem line, as subscripts and as a table.
#include <cstddef>
#include <cstdint>

#include "tests/support/properties.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  test::check_line(text);
  test::check_subscripts(text);
  test::check_table(text);
  return 0;
}
