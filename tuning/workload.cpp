#include "tuning/workload.hpp"

#include <unordered_map>

#include "host/support/files.hpp"
#include "host/support/text.hpp"

namespace warpnest::core {
std::span<const embedded_file> embedded_workloads();
std::span<const embedded_file> embedded_fit_workload();
}  // namespace warpnest::core

namespace warpnest::tuning {
namespace {

std::string_view without_comment(std::string_view line) { return core::trimmed(line.substr(0, line.find('#'))); }

}  // namespace

workload parse_workload(std::string_view text, const std::string& origin, const ops::operation_list& known) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  core::require_text(text, origin);
  workload problems;
  std::unordered_map<std::string_view, std::shared_ptr<const core::problem>> parsed;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(whole.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    const std::string_view line = without_comment(whole);
    try {
      if (line.empty()) continue;
      std::shared_ptr<const core::problem>& task = parsed[line];
      if (!task) task = ops::parse_problem(line, known);
      problems.push_back({std::string(line), task});
    } catch (const error& cause) {
      core::throw_error(cause.code(), "{}:{}: {}", origin, number, cause.what());
    }
  }
  return problems;
}

workload default_workload() {
  workload all;
  for (const core::embedded_file& file : core::embedded_workloads())
    std::ranges::move(parse_workload(file.text, file.name), std::back_inserter(all));
  return all;
}

workload fit_workload() {
  const core::embedded_file& file = core::embedded_fit_workload().front();
  return parse_workload(file.text, file.name);
}

workload gather_problems(const std::vector<std::string>& lines, const std::string& file,
                         const ops::operation_list& known) {
  workload problems = file.empty() ? workload{} : parse_workload(core::read_file(file), file, known);
  for (const std::string& given : lines) {
    const std::string_view line = without_comment(given);
    if (lines.size() > 1 && line.find_first_of(" \t") == std::string_view::npos) {
      core::refuse("{} is only one word of a problem; put each problem in quotes", core::quote(line));
    }
    problems.push_back({std::string(line), ops::parse_problem(line, known)});
  }
  if (!problems.empty()) return problems;
  if (!file.empty()) core::refuse("{} lists no problems", file);
  core::refuse("give a problem in quotes, such as \"gemm type=f64 m=8 n=8 k=8 batch=1e6\", or --workload FILE");
}

}  // namespace warpnest::tuning
