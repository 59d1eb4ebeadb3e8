/// `nest` and `transform_reduce` as operations: reductions whose kernels the caller's program holds.
#include "host/core/text.hpp"
#include "host/ops/reduce/solvers.hpp"

namespace warpnest::ops::reduce {
namespace {

using core::cat;

form form_of(const kernels::custom_reduction& code, const detail::custom_loops& loops) {
  if (loops.terms < 0) core::refuse("transform_reduce: the count is ", loops.terms, ", but cannot be negative");
  form f{.op = reduce_op::sum,
         .type = dtype::f64,
         .alignment = kernels::widest_access,
         .inner = {{loops.terms, {1, loops.results_adjacent ? loops.results : 1}}},
         .custom = code};
  // Array 1 stands for the memory that the caller's terms read.
  if (loops.results > 1) f.outer = {{loops.results, {1, loops.results_adjacent ? 1 : loops.terms, 1}}};
  return f;
}

std::vector<core::operand> operands_of(const kernels::custom_reduction& code) {
  if (code.result_bytes == 0) return {};
  return {{"out", dtype::byte, row_major(code.result_bytes), true}};
}

class custom final : public problem {
 public:
  custom(const kernels::custom_reduction& code, const detail::custom_loops& loops, std::string_view name)
      : problem(operands_of(code), form_of(code, loops)), name_word_(core::name_word(op().name, name)) {}

  [[nodiscard]] const core::operation& op() const override {
    return canonical().is_nest() ? nest_operation() : transform_reduce_operation();
  }

  [[nodiscard]] core::problem_key key() const override {
    const form& f = canonical();
    const std::string head = cat(op().name, name_word_);
    // One name may stand in a template, for terms of several types.
    const std::string tail = cat(f.along_fast() ? "" : " adjacent=outer", " bytes=", f.code().partial_bytes);
    const std::string sizes = f.is_nest() ? cat(" outer=", f.results(), " inner=", f.length()) : cat(" n=", f.length());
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

std::shared_ptr<const core::problem> parse_nest(const core::problem_line& line) {
  line.allow_keys({"name", "outer", "inner", "adjacent", "bytes"});
  const bool results_adjacent = line.choice_or_first("adjacent", {"inner", "outer"}) == 1;
  return custom_problem(without_kernels(line, 0), {line.count("outer"), line.count("inner"), results_adjacent},
                        line.name());
}

std::shared_ptr<const core::problem> parse_transform_reduce(const core::problem_line& line) {
  line.allow_keys({"name", "n", "bytes"});
  return custom_problem(without_kernels(line, 1), {1, line.count("n"), false}, line.name());
}

}  // namespace

std::shared_ptr<const core::problem> custom_problem(const kernels::custom_reduction& code,
                                                    const detail::custom_loops& loops, std::string_view name) {
  return std::make_shared<const custom>(code, loops, name);
}

const core::operation& nest_operation() {
  static const core::operation op{"nest", parse_nest, {brief_solver(), strided_solver(), plain_solver()}, true};
  return op;
}

const core::operation& transform_reduce_operation() {
  static const core::operation op{"transform_reduce", parse_transform_reduce, {strided_solver(), plain_solver()}, true};
  return op;
}

}  // namespace warpnest::ops::reduce
