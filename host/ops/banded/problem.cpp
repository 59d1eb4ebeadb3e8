#include "host/ops/banded/problem.hpp"
#include "host/arrays/places.hpp"

#include <limits>

#include "host/arrays/geometry.hpp"
#include "warpnest/banded.hpp"

namespace warpnest::ops::banded {
namespace {

using core::extents_text;

static_assert(max_off_diagonals == kernels::most_off_diagonals);

kernels::band_pattern band_of(const core::specification& given) {
  const auto count = static_cast<index_t>(given.counts[0]);
  index_t lower = given.options[lower_option].value;
  if (lower == detail::option::unset) {
    if (count % 2 == 0) refuse("banded: {} diagonals came, so lower must say how many lie below the main one", count);
    lower = count / 2;
  }
  if (lower < 0 || lower >= count)
    refuse("banded: lower is {}, but with {} diagonals it must be from 0 to {}", lower, count, count - 1);
  if (std::max(lower, count - 1 - lower) > max_off_diagonals) {
    core::throw_error(errc::limit_exceeded,
                      "banded: {} diagonals lie below the main one and {} above, and the limit is {}", lower,
                      count - 1 - lower, max_off_diagonals);
  }
  return {static_cast<int>(lower), static_cast<int>(count - 1 - lower),
          given.options[periodic_option].value != 0 ? 1 : 0};
}

bool broadcasts_to(const layout& shape, const layout& whole) {
  const int missing = whole.rank() - shape.rank();
  for (int axis = 0; axis < shape.rank() && missing >= 0; ++axis) {
    if (shape.extent(axis) != 1 && shape.extent(axis) != whole.extent(missing + axis)) return false;
  }
  return missing >= 0;
}

void check_extents(const core::specification& given, index_t axis) {
  const std::size_t count = given.counts[0];
  const layout &b = given.operands[count].shape, &x = given.operands[count + 1].shape;
  if (axis < 0 || axis >= b.rank())
    refuse("banded: the axis is {}, but b is {}, whose axes count from 0 to {}", axis, extents_text(b), b.rank() - 1);
  for (const core::operand& each : std::span(given.operands).first(count)) {
    if (!broadcasts_to(each.shape, b))
      refuse("banded: {} is {}, but must have the extents of b, which is {}, or broadcast to them", each.name,
             extents_text(each.shape), extents_text(b));
  }
  if (!core::same_extents(x, b)) refuse("banded: x is {}, but b is {}", extents_text(x), extents_text(b));
  const std::vector<index_t> lines = extents_across(b, axis);
  if (const layout& status = given.operands.back().shape; given.counts[3] > 0 && core::extents_of(status) != lines)
    refuse("banded: status is {}, but must be {}, with an element for each line of b", extents_text(status),
           extents_text(row_major(lines)));
  if (b.extent(static_cast<int>(axis)) > longest_line)
    core::throw_error(errc::limit_exceeded, "banded: the lines have {} points, and the limit is {}",
                      b.extent(static_cast<int>(axis)), longest_line);
}

}  // namespace

std::vector<index_t> extents_across(const layout& b, index_t axis) {
  std::vector<index_t> extents = core::extents_of(b);
  extents.erase(extents.begin() + axis);
  return extents;
}

form::form(const core::specification& given) : type(given.type), band(band_of(given)), conjugated(given.conjugated()) {
  const index_t axis = given.options[axis_option].value;
  check_extents(given, axis);
  const layout& whole = given.operands[b()].shape;
  const int line_back = whole.rank() - static_cast<int>(axis);
  for (int back = 1; back <= whole.rank(); ++back) {
    core::batch_axis& one = back == line_back ? along : across.emplace_back();
    one.extent = whole.extent(whole.rank() - back);
    for (const core::operand& each : std::span(given.operands).first(x() + 1))
      one.stride.push_back(core::broadcast_stride(each.shape, each.shape.rank(), back));
    if (given.counts[3] == 0) continue;
    const layout& status = given.operands.back().shape;
    one.stride.push_back(
        back == line_back ? 0 : core::broadcast_stride(status, status.rank(), back > line_back ? back - 1 : back));
  }
  across = core::merged_batch(across, given.operands.size(), x());
  if (across.size() > kernels::across_loops) {
    core::throw_error(
        errc::limit_exceeded,
        "banded: {} axes lie across the lines after merging those that are contiguous, and the limit is {}",
        across.size(), kernels::across_loops);
  }
  for (const core::batch_axis& one : across) core::add_loop(lines, one.extent);
}

double form::bytes_of(std::size_t operand) const {
  const auto distinct = [operand](const core::batch_axis& one) {
    return static_cast<double>(one.stride[operand] != 0 ? one.extent : std::min<index_t>(one.extent, 1));
  };
  double bytes = element_bytes() * distinct(along);
  for (const core::batch_axis& one : across) bytes *= distinct(one);
  return bytes;
}

problem::problem(core::specification given, bool samples_need_pivots)
    : problem_with(std::move(given), [](const core::specification& checked) { return form(checked); }),
      samples_need_pivots_(samples_need_pivots) {
  if (operands()[form_.x()].shape == operands()[form_.b()].shape)
    given_.operands[form_.x()].in_place_of = 1U << form_.b();
  if (!samples_need_pivots) return;
  const auto nearest = std::span(form_.along.stride).subspan(std::max(form_.band.lower - 1, 0)).first(3);
  if (std::min(form_.band.lower, form_.band.upper) == 0 ||
      (form_.length() > 1 && std::ranges::count(nearest, 0) > 0 && form_.lines.count > 0))
    refuse("banded: values=general needs a diagonal on each side of the main one, and entries that vary along a line");
}

core::least_work problem::work() const {
  const kernels::band_pattern& band = form_.band;
  core::least_work all{.precision = type()};
  for (std::size_t operand = 0; operand <= form_.x(); ++operand) all.bytes += form_.bytes_of(operand);
  all.flops = 2.0 * band.diagonals() * core::products_in(type()) * form_.bytes_of(form_.x()) / form_.element_bytes();
  return all;
}

void problem::enqueue_samples(const core::call& args) const {
  number_types::dispatch(type(), [&]<class T>(T) {
    const kernels::banded_args<T> g = form_.bind<T>(args);
    const int needs_pivots = samples_need_pivots_ ? 1 : 0;
    core::launch_over(kernels::banded_instances<T>::samples(), g.lines.count * g.length, 4 * warp_lanes)
        .with_addresses({&g, &needs_pivots}, args.stream);
  });
}

core::residual_check problem::check_by_residual() const {
  return number_types::dispatch(type(), [&]<class T>(T) -> core::residual_check {
    return [f = form_](const core::call& args, double leniency, unsigned long long* wrong) {
      const kernels::banded_args<T> g = f.bind<T>(args);
      const double bound = leniency * error_factor * std::numeric_limits<kernels::part_of<T>>::epsilon();
      core::launch_over(kernels::banded_instances<T>::check(), g.lines.count * g.length, 4 * warp_lanes)
          .with_addresses({&g, &bound, static_cast<const void*>(&wrong)}, args.stream);
    };
  });
}

}  // namespace warpnest::ops::banded
