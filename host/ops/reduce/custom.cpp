/// `nest` and `transform_reduce` as operations: reductions whose kernels are compiled into the caller's program.
#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {
namespace {

form form_of(const kernels::custom_reduction& code, const detail::custom_loops& loops) {
  if (loops.terms < 0) refuse("transform_reduce: the count is {}, but cannot be negative", loops.terms);
  form f{.op = reduce_op::sum,
         .type = dtype::f64,
         .alignment = widest_access,
         .inner = {{loops.terms, {1, loops.results_adjacent ? loops.results : 1}}},
         .custom = code};
  // Array 1 stands for the memory that the caller's terms read.
  if (loops.results > 1) f.outer = {{loops.results, {1, loops.results_adjacent ? 1 : loops.terms, 1}}};
  return f;
}

core::specification specification_of(const kernels::custom_reduction& code) {
  if (code.result_bytes == 0) return {&detail::nest_operation(), dtype::byte, widest_access};
  return {&detail::transform_reduce_operation(),
          dtype::byte,
          widest_access,
          {{"out", dtype::byte, row_major(code.result_bytes), core::role::out}}};
}

class custom final : public problem {
 public:
  custom(const kernels::custom_reduction& code, const detail::custom_loops& loops, std::string_view name)
      : problem(specification_of(code), form_of(code, loops)), name_word_(core::name_word(op().name, name)) {}

  [[nodiscard]] core::problem_key key() const override {
    const form& f = canonical();
    const std::string head = formatted("{}{}", op().name, name_word_);
    // A call in a template may use one name for several types, so the key also has the partial result's size.
    const std::string tail = formatted("{} bytes={}", f.along_fast() ? "" : " adjacent=outer", f.code().partial_bytes);
    const std::string sizes =
        f.is_nest() ? formatted(" outer={} inner={}", f.results(), f.length()) : formatted(" n={}", f.length());
    return {head + sizes + tail, head + tail, position()};
  }

  [[nodiscard]] bool has_kernels_of(const core::problem& other) const override {
    return static_cast<const custom&>(other).canonical().code().strided.code.function ==
           canonical().code().strided.code.function;
  }

 private:
  std::string name_word_;
};

kernels::custom_reduction without_kernels(const core::problem_line& line, int result_bytes) {
  return {.partial_bytes = line.small_count("bytes", 8), .result_bytes = result_bytes};
}

std::shared_ptr<const core::problem> parse_nest(const core::operation& /*op*/, const core::problem_line& line) {
  line.allow_keys({"name", "outer", "inner", "adjacent", "bytes"});
  const bool results_adjacent = line.choice_or_first("adjacent", {"inner", "outer"}) == 1;
  return custom_problem(without_kernels(line, 0), {line.count("outer"), line.count("inner"), results_adjacent},
                        line.name());
}

std::shared_ptr<const core::problem> parse_transform_reduce(const core::operation& /*op*/,
                                                            const core::problem_line& line) {
  line.allow_keys({"name", "n", "bytes"});
  return custom_problem(without_kernels(line, 1), {1, line.count("n"), false}, line.name());
}

}  // namespace

std::shared_ptr<const core::problem> custom_problem(const kernels::custom_reduction& code,
                                                    const detail::custom_loops& loops, std::string_view name) {
  return std::make_shared<const custom>(code, loops, name);
}

}  // namespace warpnest::ops::reduce

const warpnest::core::operation& warpnest::detail::nest_operation() {
  using namespace ops::reduce;
  static const core::operation op{.name = "nest",
                                  .options = {{"kernels"},
                                              {.name = "results", .is_run_time_size = true},
                                              {.name = "terms", .is_run_time_size = true},
                                              {"results_adjacent"}},
                                  .from_line = parse_nest,
                                  .solvers = {brief_solver(), strided_solver(), plain_solver()},
                                  .is_callers_own = true};
  return op;
}

const warpnest::core::operation& warpnest::detail::transform_reduce_operation() {
  using namespace ops::reduce;
  static const core::operation op{.name = "transform_reduce",
                                  .operands = {{"out", core::role::out}},
                                  .options = nest_operation().options,
                                  .from_line = parse_transform_reduce,
                                  .solvers = {strided_solver(), plain_solver()},
                                  .is_callers_own = true};
  return op;
}
