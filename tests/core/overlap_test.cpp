#include "host/arrays/overlap.hpp"

#include <random>
#include <set>

#include "tests/support/oracle.hpp"
#include "tests/support/support.hpp"

namespace test {
namespace {

using wn::layout;
using wn::core::overlap_test;
using wn::core::self_overlap;

layout random_layout(std::mt19937& generator) {
  const auto from = [&](int least, int most) { return std::uniform_int_distribution(least, most)(generator); };
  std::vector<index_t> extents, strides;
  const int widest = from(0, 1) == 0 ? 8 : 40;
  for (int axes = from(0, 4); axes > 0; --axes) {
    extents.push_back(from(1, 5));
    strides.push_back(from(-widest, widest));
  }
  return {static_cast<int>(extents.size()), extents.data(), strides.data()};
}

TEST_CASE("a layout overlaps itself exactly when two of its offsets are equal") {
  CHECK(!self_overlap(layout{{2, 2, 2}, {5, 3, 2}}).empty());
  CHECK(self_overlap(layout{{2, 3}, {3, 2}}).empty());
  CHECK(self_overlap(layout{{1, 3}, {0, -1}}).empty());
  std::mt19937 generator(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const layout shape = random_layout(generator);
    const std::vector<index_t> offsets = offsets_of(shape);
    INFO(to_string(shape));
    REQUIRE(self_overlap(shape).empty() == (std::set(offsets.begin(), offsets.end()).size() == offsets.size()));
  }
}

TEST_CASE("two arrays meet exactly when they share a byte") {
  std::mt19937 generator(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const layout x = random_layout(generator), y = random_layout(generator);
    const int x_bytes = trial % 2 == 0 ? 4 : 8, y_bytes = trial % 3 == 0 ? 4 : 8;
    std::set<index_t> words;
    for (const index_t offset : offsets_of(x)) words.insert({offset * x_bytes, (offset + 1) * x_bytes - 4});
    const std::vector<index_t> of_y = offsets_of(y);
    const overlap_test both(x, x_bytes, y, y_bytes);
    int wrong = 0;
    for (index_t distance = -120; distance <= 120; distance += 4) {
      const bool meet = std::ranges::any_of(of_y, [&](index_t offset) {
        return words.contains(distance + offset * y_bytes) || words.contains(distance + (offset + 1) * y_bytes - 4);
      });
      wrong += both.elements_meet(distance) == meet ? 0 : 1;
    }
    INFO(to_string(x) << " and " << to_string(y));
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("slices of a huge array are decided within the limit on steps") {
  constexpr index_t n = 100000;
  const layout even{{n / 2, n / 2, n / 2}, {2 * n * n, 2 * n, 2}}, thirds{{n / 3, n / 2, n / 3}, {3 * n * n, 2 * n, 3}};
  CHECK(!overlap_test(even, 8, even, 8).elements_meet(8 * n));
  CHECK(overlap_test(even, 8, even, 8).elements_meet(8 * (2 * n + 2)));
  CHECK(!overlap_test(even, 8, thirds, 8).elements_meet(8 * n));
  CHECK(overlap_test(even, 8, thirds, 8).elements_meet(8 * (n * n + 1)));
}

}  // namespace
}  // namespace test
