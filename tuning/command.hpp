/// What warpnest-tune and warpnest-bench share.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "tuning/progress.hpp"
#include "tuning/workload.hpp"

namespace warpnest::tuning {

/// A command line that names problems.
class command {
 public:
  command(const std::string& name, const std::string& description) : app(description, name) {
    CLI::Option* problems = app.add_option("PROBLEM", lines_, "A problem line, in quotes");
    app.add_option("--workload", file_, "A file of problem lines")->type_name("FILE")->excludes(problems);
  }

  [[nodiscard]] bool names_problems() const { return !lines_.empty() || app.count("--workload") > 0; }

  /// Skips, with a note, the problems whose kernels exist only in a user's program. WARPNEST_RECORD lists those too.
  [[nodiscard]] workload problems(const ops::operation_list& known = ops::operations()) const {
    workload all = gather_problems(lines_, file_, known);
    std::erase_if(all, [](const listed_problem& each) {
      if (!each.task->op().is_callers_own) return false;
      std::cout << core::formatted("\"{}\" is left out: it is a program's own code, which tuning::tune tunes there\n",
                                   each.line);
      return true;
    });
    return all;
  }

  /// Parses the arguments and runs `body`, which returns whether all went well. The status is 2 for a bad call, and 1
  /// for a failure.
  int run(int argc, char** argv, const std::function<bool()>& body) {
    try {
      app.parse(argc, argv);
      return body() ? 0 : 1;
    } catch (const CLI::ParseError& cause) {
      return app.exit(cause) == 0 ? 0 : 2;
    } catch (const std::exception& cause) {
      clear_progress();
      std::cerr << app.get_name() << ": " << cause.what() << '\n';
      const auto* ours = dynamic_cast<const error*>(&cause);
      const auto is = [ours](errc code) { return ours != nullptr && ours->code() == code; };
      return is(errc::invalid_argument) || is(errc::limit_exceeded) || is(errc::bad_file) ? 2 : 1;
    }
  }

  CLI::App app;

 private:
  std::vector<std::string> lines_;
  std::string file_;
};

}  // namespace warpnest::tuning
