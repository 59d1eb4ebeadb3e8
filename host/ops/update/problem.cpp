#include "host/ops/update/problem.hpp"

#include "cuda/update/args.hpp"
#include "host/core/call_checker.hpp"
#include "host/core/dtype.hpp"
#include "host/core/text.hpp"

namespace warpnest::ops::update {
namespace {

std::vector<index_t> read_extents(const core::problem_line& line) {
  if (line.has("shape") && line.has("n")) core::refuse(line.operation(), ": give n or shape, not both");
  return line.has("shape") ? line.extents("shape") : std::vector{line.count("n")};
}

std::shared_ptr<const core::problem> parse_fill(const core::problem_line& line) {
  line.allow_keys({"type", "n", "shape", "y_strides", "align"});
  const dtype type = line.type({dtype::f32, dtype::f64, dtype::i32, dtype::i64});
  return std::make_shared<const problem>(type, std::nullopt, line.strided("y_strides", read_extents(line)),
                                         line.alignment());
}

std::shared_ptr<const core::problem> parse_axpby(const core::problem_line& line) {
  line.allow_keys({"type", "n", "shape", "x_strides", "y_strides", "align"});
  const dtype type = line.type({dtype::f32, dtype::f64});
  const std::vector<index_t> extents = read_extents(line);
  return std::make_shared<const problem>(type, line.strided("x_strides", extents), line.strided("y_strides", extents),
                                         line.alignment());
}

template <class T>
void axpby_on_host(const core::loops& nest, const core::call& args) {
  const long double alpha = core::typed<T>(args.alpha).get();
  const long double beta = core::typed<T>(args.beta).get();
  core::for_each_place(nest, [&](const kernels::offsets& at) {
    T& y = static_cast<T*>(args.data[1])[at.of[0]];
    y = static_cast<T>((alpha != 0 ? alpha * static_cast<const T*>(args.data[0])[at.of[1]] : 0) +
                       (beta != 0 ? beta * y : 0));
  });
}

}  // namespace

problem::problem(dtype type, const std::optional<layout>& x, const layout& y, int alignment) {
  const std::string_view name = x ? "axpby" : "fill";
  if (x) core::require_real("axpby: x", type);
  if (x && !core::same_extents(*x, y))
    core::refuse("axpby: y is ", core::extents_text(y), ", but x is ", core::extents_text(*x));
  if (x) operands_.push_back({"x", type, *x});
  operands_.push_back({.name = "y", .type = type, .shape = y, .is_output = true, .in_place_of = x == y ? 1U : 0U});
  core::check_operands(name, operands_);
  alignment_ = core::checked_alignment(name, alignment, type);
  for (int axis = y.rank() - 1; axis >= 0; --axis)
    nest_.push_back({y.extent(axis), {y.stride(axis), x ? x->stride(axis) : 0}});
  nest_ = core::simplified(nest_, 0);
}

core::problem_key problem::key() const {
  std::vector<index_t> extents;
  std::array<std::vector<index_t>, 2> strides;
  for (auto one = nest_.rbegin(); one != nest_.rend(); ++one) {
    extents.push_back(one->extent);
    for (int i = 0; i < 2; ++i) strides[i].push_back(one->stride[i]);
  }
  std::string rest = extents.size() > 1 ? core::cat(" shape=", core::join(extents, "x")) : "";
  if (!is_fill()) rest += core::strides_word("x_strides", {extents, strides[1]});
  rest += core::strides_word("y_strides", {extents, strides[0]});
  rest += core::alignment_word(alignment_);
  const std::string head = core::cat(op().name, " type=", core::name_of(type()));
  const index_t count = core::count_of(nest_);
  return {core::cat(head, extents.size() > 1 ? "" : core::cat(" n=", count), rest),
          head + rest,
          {core::octaves(count) / 2}};
}

/// With the beta of 0 that the tuner and the benchmark use.
core::least_work problem::work() const {
  const double elements = core::distinct_elements(nest_, 0) + (is_fill() ? 0 : core::distinct_elements(nest_, 1));
  return {elements * core::size_of(type()), 0, type()};
}

bool problem::reads_inputs(const core::call& args) const { return !core::is_host_zero(type(), args.alpha); }

void problem::run_reference(const core::call& args) const {
  if (!is_fill()) {
    core::with_real_type(type(), [&]<class T>(T) { axpby_on_host<T>(nest_, args); });
    return;
  }
  core::with_type(type(), [&]<class T>(T) {
    const T value = core::typed<T>(args.alpha).get();
    core::for_each_place(nest_, [&](const kernels::offsets& at) { static_cast<T*>(args.data[0])[at.of[0]] = value; });
  });
}

void problem::enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const {
  core::with_type(type(), [&]<class T>(T) {
    const core::launch expected =
        core::launch_over(kernels::update_instances<T>::expected(), core::count_of(nest_), kernels::update_threads);
    const T* x = is_fill() ? nullptr : static_cast<const T*>(args.data[0]);
    expected(kernels::update_expected_args<T>{core::collapse(nest_), x, outputs[0].value, outputs[0].tolerance},
             args.stream);
  });
}

const core::operation& fill_operation() {
  static const core::operation op{"fill", parse_fill, solvers()};
  return op;
}

const core::operation& axpby_operation() {
  static const core::operation op{"axpby", parse_axpby, solvers()};
  return op;
}

}  // namespace warpnest::ops::update
