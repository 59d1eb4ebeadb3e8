#include "host/core/operation.hpp"

#include "host/core/text.hpp"

namespace warpnest::core {

bool problem::is_empty() const {
  const auto has_results = [](const operand& each) { return each.is_output && each.shape.size() > 0; };
  return !operands().empty() && std::ranges::none_of(operands(), has_results);
}

const operation& find_operation(const problem_line& line, const operation_list& known) {
  for (const operation* op : known) {
    if (op->name == line.operation()) return *op;
  }
  std::vector<std::string_view> names;
  for (const operation* op : known) names.push_back(op->name);
  refuse("there is no operation ", quote(line.operation()), "; the operations are ", join(names, ", "));
}

}  // namespace warpnest::core
