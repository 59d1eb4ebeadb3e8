#include "host/ops/linalg/problem.hpp"

#include "cuda/linalg/trial.hpp"
#include "host/arrays/batch_axes.hpp"
#include "host/arrays/geometry.hpp"
#include "warpnest/linalg.hpp"

namespace warpnest::ops::linalg {
namespace {

using core::extents_text;

/// Checks every operand's extents against the first's.
class shape_checker {
 public:
  explicit shape_checker(const core::specification& given) : given_(given) {
    const std::vector<argument>& all = arguments_of(op_of(*given.op));
    const auto b = std::ranges::find(all, b_part, &argument::is);
    const layout* sides = b != all.end() ? &given.operands[b - all.begin()].shape : nullptr;
    std::vector<std::pair<const layout*, int>> inputs;
    for (const core::operand& each : given.operands) {
      inner.push_back(inner_rank(all[inner.size()], a(), sides, given.options));
      if (each.shape.rank() < inner.back()) fault(each, formatted("have at least {} axes", inner.back()));
      if (!each.is_output()) inputs.emplace_back(&each.shape, inner.back());
    }
    n = a().extent(a().rank() - 1);
    if (a().extent(a().rank() - 2) != n)
      refuse("{}: {} is {}, but its matrices must be square", given.op->title, given.operands[0].name,
             extents_text(a()));
    if (sides != nullptr) columns_of_b = inner[b - all.begin()] == 2 ? sides->extent(sides->rank() - 1) : 1;
    batch = batch_extents(inputs);
    for (std::size_t i = 0; i < given.operands.size(); ++i) check(given.operands[i], inner[i], all[i].holds);
  }

  std::vector<int> inner;
  std::vector<index_t> batch;
  index_t n, columns_of_b = 0;

 private:
  [[nodiscard]] const layout& a() const { return given_.operands.front().shape; }

  [[noreturn]] void fault(const core::operand& each, const std::string& wanted) const {
    refuse("{}: {} is {}, but must {} ({} is {})", given_.op->title, each.name, extents_text(each.shape), wanted,
           given_.operands[0].name, extents_text(a()));
  }

  /// An input may leave out leading axes of the batch, or have an extent of 1 along any.
  void check(const core::operand& each, int own_axes, element holds) const {
    std::vector<index_t> wanted = batch;
    if (own_axes > 0) wanted.push_back(n);
    if (own_axes > 1) wanted.push_back(holds == element::sides ? columns_of_b : n);
    const int rank = each.shape.rank(), missing = static_cast<int>(wanted.size()) - rank;
    bool fits = each.is_output() ? missing == 0 : missing >= 0;
    for (int axis = 0; axis < rank && fits; ++axis) {
      const bool may_broadcast = !each.is_output() && axis < rank - own_axes;
      fits = each.shape.extent(axis) == wanted[missing + axis] || (may_broadcast && each.shape.extent(axis) == 1);
    }
    if (!fits) fault(each, "be " + extents_text(layout(wanted, std::vector<index_t>(wanted.size()))));
  }

  const core::specification& given_;
};

/// The fastest first.
std::vector<core::batch_axis> batch_of(const core::specification& given, const shape_checker& shapes) {
  std::vector<core::batch_axis> axes;
  for (int back = 1; back <= std::ssize(shapes.batch); ++back) {
    core::batch_axis& one = axes.emplace_back(core::batch_axis{shapes.batch[shapes.batch.size() - back], {}});
    for (const core::operand& each : given.operands)
      one.stride.push_back(
          core::broadcast_stride(each.shape, each.shape.rank() - shapes.inner[one.stride.size()], back));
  }
  return core::merged_batch(axes, given.operands.size(), given.operands.size() - 1);
}

}  // namespace

int inner_rank(const argument& one, const layout& a, const layout* b, const detail::option_list& options) {
  if (one.holds != element::sides) return static_cast<int>(one.holds);
  if (const index_t stated = options[1].value; stated == 1 || stated == 2) return static_cast<int>(stated);
  return b->rank() == 1 || b->rank() == a.rank() - 1 ? 1 : 2;
}

std::vector<index_t> batch_extents(const std::vector<std::pair<const layout*, int>>& inputs) {
  std::vector<index_t> reversed;
  for (const auto& [shape, inner] : inputs) {
    for (int back = 0; back < shape->rank() - inner; ++back) {
      if (back == std::ssize(reversed)) reversed.push_back(1);
      if (reversed[back] == 1) reversed[back] = shape->extent(shape->rank() - inner - 1 - back);
    }
  }
  return {reversed.rbegin(), reversed.rend()};
}

form::form(const core::specification& given)
    : op(op_of(*given.op)), type(given.type), conjugate_a(given.operands[0].conjugated) {
  const shape_checker shapes(given);
  const std::vector<core::batch_axis> axes = batch_of(given, shapes);
  if (shapes.n > warpnest::linalg::max_order) {
    core::throw_error(errc::limit_exceeded, "{}: the matrices have {} rows, and the limit is {}", given.op->title,
                      shapes.n, warpnest::linalg::max_order);
  }
  if (axes.size() > kernels::batch_loops) {
    core::throw_error(errc::limit_exceeded,
                      "{}: the batch has {} axes after merging those that are contiguous, and the limit is {}",
                      given.op->title, axes.size(), kernels::batch_loops);
  }
  n = static_cast<int>(shapes.n);
  sides = shapes.columns_of_b;
  batch = {.count = 1, .loops = static_cast<int>(axes.size())};
  for (int loop = 0; loop < batch.loops; ++loop)
    batch.count = core::checked_product(batch.count, batch.extent[loop] = axes[loop].extent);

  // The upper triangle is the lower one of the transpose, which is the conjugate. So is its Cholesky factor's.
  const bool is_upper = given.options[0].value != 0;
  if (is_upper && !is_symmetric(op)) refuse("{}: it reads the whole matrix, so it takes no triangle", given.op->title);
  if (is_upper && op != linalg_op::cholesky) conjugate_a = core::is_complex(type) && !conjugate_a;
  for (std::size_t i = 0; i < given.operands.size(); ++i) {
    const argument& one = arguments_of(op)[i];
    const layout& shape = given.operands[i].shape;
    const int inner = shapes.inner[i], first = shape.rank() - inner;
    const std::vector<index_t> strides = core::strides_of(shape);
    array& made = parts[one.is].emplace(array{i,
                                              {},
                                              inner > 0 ? strides[first] : 0,
                                              inner > 1 ? strides[first + 1] : 0,
                                              inner > 0 ? n : 1,
                                              inner > 1 ? shape.extent(first + 1) : 1});
    for (int loop = 0; loop < batch.loops; ++loop) made.step[loop] = axes[loop].stride[i];
    if (is_upper && (i == 0 || op == linalg_op::cholesky)) std::swap(made.row, made.column);
    if (one.is == b_part) conjugate_b = given.operands[i].conjugated;
  }
}

double form::products() const {
  const double square = static_cast<double>(n) * n, cube = square * n;
  if (is_eigenproblem(op)) return op == linalg_op::eigh ? 4.5 * cube : 2 * cube / 3;
  if (op == linalg_op::inverse) return cube;
  return (factors_by_lu(op) ? cube / 3 : factors_by_cholesky(op) ? cube / 6 : 0) + square * static_cast<double>(sides);
}

problem::problem(core::specification given)
    : problem_with(std::move(given), [](const core::specification& checked) { return form(checked); }) {
  // A result may replace the input of its own shape, since each matrix is read whole before any of it is written.
  const auto &out = form_.parts[out_part], &replaced = form_.parts[has_sides(form_.op) ? b_part : a_part];
  if (out && replaced && given_.operands[out->operand].shape == given_.operands[replaced->operand].shape)
    given_.operands[out->operand].in_place_of = 1U << replaced->operand;
}

/// A symmetric matrix counts whole, since its two triangles share their sectors.
core::least_work problem::work() const {
  double bytes = 0;
  for (const core::operand& each : operands())
    bytes +=
        static_cast<double>(std::min(each.shape.size(), core::range_of(each.shape).size())) * core::size_of(each.type);
  return {bytes, 2 * form_.products() * core::products_in(type()) * static_cast<double>(form_.batch.count), type()};
}

/// An eigensolver's time depends on the data, so it keeps the random matrices.
void problem::enqueue_samples(const core::call& args) const {
  if (is_eigenproblem(form_.op)) return;
  matrix_types::dispatch(type(), [&]<class T>(T) {
    core::launch_over(kernels::linalg_trial_instances<T>::samples(), form_.batch.count * form_.n, 4 * warp_lanes)(
        form_.bind<T>(args), args.stream);
  });
}

core::residual_check problem::check_by_residual() const {
  return matrix_types::dispatch(type(), [&]<class T>(T) -> core::residual_check {
    return [f = form_](const core::call& args, double leniency, unsigned long long* wrong) {
      const kernels::linalg_args<T> g = f.bind<T>(args);
      core::launch_over(kernels::linalg_trial_instances<T>::check(), f.batch.count * f.n, 4 * warp_lanes)
          .with_addresses({&g, &leniency, static_cast<const void*>(&wrong)}, args.stream);
    };
  });
}

}  // namespace warpnest::ops::linalg
