#include "tests/support/properties.hpp"

#include <algorithm>
#include <stdexcept>

#include "host/model/launch_model.hpp"
#include "host/ops/contract/subscripts.hpp"
#include "host/ops/operations.hpp"
#include "host/plan/selection.hpp"
#include "host/support/text.hpp"

namespace test {
namespace {

namespace wn = warpnest;
namespace core = wn::core;

void require(bool holds, std::string_view property, std::string_view text) {
  if (!holds) throw std::logic_error(core::formatted("{} fails for: {}", property, text));
}

const core::device_info& device() {
  static const core::device_info h100 = core::read_device_file(WARPNEST_SOURCE_DIR "/configs/devices/h100.json");
  return h100;
}

void require_legal(const core::solution& candidate, std::string_view text) {
  for (const core::launch_spec& spec : candidate.steps.launches) {
    const int resident = core::resident_blocks(device(), core::resources_of(spec));
    const wn::index_t grid = core::grid_of(device(), spec, resident);
    require(resident > 0 && spec.shared_bytes >= 0 && grid >= 0 && grid <= core::max_grid,
            "a legal launch of " + candidate.name(), text);
  }
}

/// Sorted, since a tie in the model may fall either way. Nothing for a problem too large to plan.
std::vector<std::string> candidates_of(const core::problem& task, std::string_view text) try {
  std::vector<std::string> names;
  for (const core::solution& each : core::ranked_solutions(task, device())) {
    require_legal(each, text);
    names.push_back(each.name());
  }
  std::ranges::sort(names);
  return names;
} catch (const wn::error& cause) {
  require(cause.code() == wn::errc::limit_exceeded, cause.what(), text);
  return {};
}

}  // namespace

bool check_line(std::string_view text) {
  std::shared_ptr<const core::problem> given, again;
  try {
    given = wn::ops::parse_problem(text);
  } catch (const wn::error&) {
    return false;
  }
  const core::problem_key key = given->key();
  try {
    again = wn::ops::parse_problem(key.line);
  } catch (const wn::error& cause) {
    require(false, core::formatted("reading \"{}\" back ({})", key.line, cause.what()), text);
  }
  if (given->is_empty()) return true;  // It is neither recorded nor tuned.
  const core::problem_key key_again = again->key();
  require(key_again.line == key.line && key_again.kind == key.kind && key_again.position == key.position,
          core::formatted("the same key ({}, then {})", key.line, key_again.line), text);
  require(candidates_of(*given, text) == candidates_of(*again, text), "the same candidates as " + key.line, text);
  return true;
}

bool check_subscripts(std::string_view text) {
  namespace contract = wn::ops::contract;
  contract::terms given;
  try {
    given = contract::parse_subscripts(text);
  } catch (const wn::error&) {
    return false;
  }
  std::string spelt;
  for (const char c : core::formatted("{}->{}", core::join(std::span(given).subspan(1), ","), given.front()))
    spelt += c == contract::ellipsis ? "..." : std::string(1, c);
  require(spelt.size() > core::max_line_bytes || contract::parse_subscripts(spelt) == given, "the same terms", text);
  return true;
}

bool check_table(std::string_view text) {
  const auto lines = 1 + std::ranges::count(text, '\n');
  core::table table;
  try {
    table = core::parse_table(text, "t.json");
  } catch (const wn::error& cause) {
    const std::vector<std::string_view> parts = core::split(cause.what(), ':');
    const wn::index_t line = parts.size() > 2 && parts[0] == "t.json" ? core::parse_integer(parts[1]).value_or(0) : 0;
    require(line >= 1 && line <= lines, core::formatted("a file and a line in \"{}\"", cause.what()), text);
    return false;
  }
  for (const core::table_entry& entry : table.entries) {
    require(entry.line >= 1 && entry.line <= lines, "an entry's line", text);
    try {
      require_legal(core::solution_of(entry, *wn::ops::parse_problem(entry.problem), device()), text);
    } catch (const wn::error&) {
      continue;
    }
  }
  return true;
}

}  // namespace test
