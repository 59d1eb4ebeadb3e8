#include "tests/support/properties.hpp"

#include <random>
#include <set>

#include "host/support/files.hpp"
#include "host/support/text.hpp"
#include "tests/support/support.hpp"
#include "tuning/workload.hpp"

namespace test {
namespace {

namespace core = wn::core;

/// Makes a few slips in a text. Most change a number, since nearly all others end at the first check.
class mutator {
 public:
  explicit mutator(unsigned seed) : random_(seed) {}

  std::string operator()(std::string text) {
    for (auto slips = 1 + below(3); slips > 0 && !text.empty(); --slips) {
      const std::size_t at = below(text.size()), length = 1 + below(8);
      const std::size_t digit = text.find_first_of("0123456789", text.find_first_of("=,x:", at));
      switch (below(digit == std::string::npos ? 3 : 12)) {
        case 0:
          text.erase(at, length);
          break;
        case 1:
          text.insert(below(text.size()), text.substr(at, length));
          break;
        case 2:
          text[at] = below(2) == 0 ? static_cast<char>(below(256)) : "=,x->.\"{}[]: \n#aij"[below(18)];
          break;
        default:
          text.replace(digit, text.find_first_not_of("0123456789", digit) - digit, number());
      }
    }
    return text;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

 private:
  std::string number() {
    if (below(3) > 0) return core::formatted("{}", static_cast<int>(below(20)) - 2);
    return core::formatted("{}", (std::uint64_t{1} << below(64)) + below(3) - 1);
  }

  std::mt19937_64 random_;
};

/// Checks mutations of the samples, of which some must be accepted and some refused.
void check_mutations(bool (*check)(std::string_view), const std::vector<std::string>& samples, int count) {
  mutator mutate(2026);
  int accepted = 0;
  for (int i = 0; i < count; ++i) {
    const std::string text = mutate(samples[i % samples.size()]);
    INFO(text);
    CHECK_NOTHROW(accepted += check(text) ? 1 : 0);
  }
  CHECK(accepted > count / 20);
  CHECK(accepted < count);
}

TEST_CASE("any text is refused as a problem line, or survives the trip through its own line") {
  std::vector<std::string> lines;
  for (const auto& each : wn::tuning::gather_problems({}, source_path("tests/fixtures/format-1/workload.txt"))) {
    CHECK(check_line(each.line));
    lines.push_back(each.line);
  }
  check_mutations(check_line, lines, 3000);
  check_mutations(check_line,
                  {"gather_scatter type=f64 n=8 box=4x5x6 components=3 mask=1 u_strides=2",
                   "gather_scatter type=f32 n=3 box=2x2x2 pack=300 components=2 message_strides=3",
                   "gather_scatter type=i32 n=4 box=1x9x2 unpack=40 combine=min",
                   "update type=f64 n=1000 steps=3 factors=0,2 dot=1 weight=1 y1_strides=2",
                   "update type=f32 shape=4x5x6 x0_strides=0,6,1 align=8"},
                  2000);
}

TEST_CASE("any text is refused as subscripts, or means what its explicit form does") {
  check_mutations(check_subscripts, {"eij,ej->ei", "ii", "...ij, ...jk", "aA,Ab,b...c -> c...a", "i,i,i,i,i,i,i,i->"},
                  20000);
}

TEST_CASE("any text is refused as a table with its line, or gives only legal launches") {
  const std::string fixture = core::read_file(source_path("tests/fixtures/format-1/table.json"));
  std::vector<std::string> tables{fixture};
  const std::string heading = fixture.substr(0, fixture.find('[') + 1);
  std::set<std::string> kernels;
  for (const std::string_view line : core::split(core::embedded_tables().front().text, '\n')) {
    const std::size_t kernel = line.find("\"kernel\"");
    if (kernel == std::string_view::npos) continue;
    if (kernels.insert(core::formatted("{}{}", line.substr(0, 21), line.substr(kernel, 16))).second)
      tables.push_back(core::formatted("{}{}]}}", heading, line.substr(0, line.rfind('}') + 1)));
  }
  REQUIRE(tables.size() > 20);
  check_mutations(check_table, tables, 10000);
}

}  // namespace
}  // namespace test
