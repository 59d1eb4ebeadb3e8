#include "host/ops/spectral/terms/problem.hpp"

#include <cmath>

#include "host/arrays/geometry.hpp"
#include "warpnest/spectral_terms.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using core::extents_text;
using warpnest::spectral::max_term_points;

/// Calls `action(slot, member, number)` for each of a specification's arrays.
template <class Action>
void for_each_array(const core::specification& given, const Action& action) {
  for (std::size_t place = 0, number = 0; place < given.op->operands.size(); ++place) {
    for (int member = 0; std::cmp_less(member, given.counts[place]); ++member)
      action(slot_of(given.op->operands[place]), member, number++);
  }
}

std::size_t count_of(const core::specification& given, slot wanted) {
  std::size_t count = 0;
  for_each_array(given, [&](slot which, int /*member*/, std::size_t /*number*/) { count += which == wanted ? 1 : 0; });
  return count;
}

const core::operand* first_of(const core::specification& given, slot wanted) {
  const core::operand* found = nullptr;
  for_each_array(given, [&](slot which, int member, std::size_t number) {
    if (which == wanted && member == 0) found = &given.operands[number];
  });
  return found;
}

void check_geometry(const core::specification& given) {
  const auto count = [&](slot which) { return count_of(given, which); };
  const std::string_view title = given.op->title;
  const bool is_stored = count(slot::g) == kernels::factor_count && count(slot::corners) == 0;
  const bool is_trilinear = count(slot::g) == 0 && count(slot::corners) == 3;
  if ((!is_stored && !is_trilinear) || count(slot::nodes) + count(slot::weights) != (is_trilinear ? 2 : 0))
    refuse("{}: it takes either the 6 factors g, or the nodes, the weights and the 3 coordinates of the corners",
           title);
  if (is_trilinear && count(slot::mass) > 0) refuse("{}: a mass came, but trilinear elements have their own", title);
  if (is_stored && count(slot::mass) == 0 && (count(slot::h2_field) > 0 || given.options[0].value != 0))
    refuse("{}: h2 multiplies the mass, so pass mass too", title);
}

sizes checked_sizes(const core::specification& given) {
  const std::string_view title = given.op->title;
  const term_op op = op_of(*given.op);
  if (op == term_op::helmholtz || op == term_op::diagonal) check_geometry(given);
  if ((op == term_op::helmholtz || op == term_op::advect) && count_of(given, slot::out) != count_of(given, slot::u))
    refuse("{}: u has {} components, but out has {}", title, count_of(given, slot::u), count_of(given, slot::out));
  const sizes found = sizes_of(*given.op, [&](slot which) {
    const core::operand* first = first_of(given, which);
    return first != nullptr ? &first->shape : nullptr;
  });
  const core::operand* const interpolation = first_of(given, slot::interpolation);
  const core::operand& matrix = interpolation != nullptr ? *interpolation : *first_of(given, slot::d);
  const std::string cause = formatted("{} is {}", matrix.name, extents_text(matrix.shape));
  if (const int least = op == term_op::geometry ? 2 : 1; std::min(found.n, found.q) < least)
    refuse("{}: {}, but an axis needs at least {}", title, cause, least == 1 ? "1 point" : "2 points");
  if (std::max(found.n, found.q) > max_term_points)
    core::throw_error(errc::limit_exceeded, "{}: {}, but an axis has at most {} points", title, cause, max_term_points);
  for_each_array(given, [&](slot which, int /*member*/, std::size_t number) {
    const core::operand& each = given.operands[number];
    if (which == slot::dot && each.shape.size() != 1)
      refuse("{}: dot is {}, but must be one number", title, extents_text(each.shape));
    if (which == slot::elements && each.shape.size() > found.elements)
      refuse("{}: elements lists {}, but the fields have {}", title, each.shape.size(), found.elements);
    if (which == slot::dot || which == slot::elements || core::extents_of(each.shape) == found.extents_of(which))
      return;
    refuse("{}: {} is {}, but must be {}, since {} and there are {} elements", title, each.name,
           extents_text(each.shape), core::join(found.extents_of(which), "x"), cause, found.elements);
  });
  return found;
}

int role_of(slot which) {
  using namespace kernels;
  constexpr std::array<int, 13> roles{
      interpolation_role, d_role,  u_role,     g_role,  nodes_role, weights_role, g_role, g_role, h1_role,
      mass_role,          h2_role, role_count, out_role};
  return roles[static_cast<std::size_t>(which)];
}

form::array array_of(const form& f, slot which, const layout& shape, std::size_t operand) {
  form::array made{operand, {}, static_cast<double>(f.element_bytes())};
  const std::vector<index_t> given = core::strides_of(shape);
  const bool is_field = shape.rank() > 2;
  std::ranges::copy(given, made.stride.end() - shape.rank());
  if (shape.rank() == 3) std::swap(made.stride[0], made.stride[1]);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const index_t extent = is_field && axis == 0 ? f.count : shape.extent(axis);
    made.bytes *= static_cast<double>(given[axis] != 0 ? extent : std::min<index_t>(extent, 1));
  }
  if (which == slot::elements) made.bytes = 4.0 * static_cast<double>(shape.size());
  return made;
}

}  // namespace

std::vector<index_t> sizes::extents_of(slot which) const {
  if (which == slot::dot) return {};
  if (which == slot::nodes || which == slot::weights) return {n};
  if (which == slot::interpolation) return {q, n};
  if (which == slot::d) return {q, q};
  const bool is_fine = which == slot::c || (which == slot::out && op == term_op::interpolate_2d);
  std::vector<index_t> extents(1 + axes(), which == slot::corners ? 2 : is_fine ? q : n);
  extents[0] = elements;
  return extents;
}

sizes sizes_of(const core::operation& op, const std::function<const layout*(slot)>& first_of) {
  const layout& matrix = *first_of(first_of(slot::interpolation) != nullptr ? slot::interpolation : slot::d);
  sizes found{op_of(op), matrix.extent(1), matrix.extent(first_of(slot::interpolation) != nullptr ? 0 : 1), 0};
  for (const slot which : {slot::corners, slot::g, slot::u}) {
    if (const layout* field = first_of(which)) found.elements = field->extent(0);
  }
  return found;
}

form::form(const core::specification& given)
    : sizes(checked_sizes(given)), type(given.type), title(given.op->title), count(elements) {
  if (const core::operand* numbers = first_of(given, slot::elements)) count = numbers->shape.size();
  for_each_array(given, [&](slot which, int member, std::size_t number) {
    const layout& shape = given.operands[number].shape;
    (which == slot::dot        ? dot
     : which == slot::elements ? list
                               : arrays[role_of(which) + member]) =
        array_of(*this, which, which == slot::dot ? layout() : shape, number);
  });
  has_coefficients = op == term_op::helmholtz || op == term_op::diagonal;
  is_scaled = has_coefficients || op == term_op::advect;
  is_trilinear = count_of(given, slot::corners) > 0;
  has_mass_term =
      has_coefficients && (arrays[kernels::mass_role] || arrays[kernels::h2_role] || given.options[0].value != 0);
  if (op == term_op::helmholtz || op == term_op::advect) components = static_cast<int>(count_of(given, slot::u));
}

double form::bytes() const {
  double all = list ? list->bytes : 0;
  for (const std::optional<array>& each : arrays) all += each ? each->bytes : 0;
  return all;
}

double form::products() const {
  const auto from = static_cast<double>(n), to = static_cast<double>(q), points = std::pow(from, axes());
  const double along_k = from * to * to * to;
  if (op == term_op::advect) return 3 * points * to + 4 * along_k * from / to + 4 * along_k;
  if (op == term_op::interpolate_2d) return from * to * (from + to);
  const double sweeps = op == term_op::geometry ? 3 : op == term_op::helmholtz || op == term_op::laplacian_2d ? 2 : 1;
  return points * (sweeps * axes() * from + (is_trilinear ? 40 : 0));
}

template <class T>
kernels::term_args<T> form::bind(const core::call& args) const {
  constexpr kernels::scalar_arg<T> zero{}, one{1};
  kernels::term_args<T> g{.op = op,
                          .n = static_cast<int>(n),
                          .q = static_cast<int>(q),
                          .components = components,
                          .trilinear = is_trilinear ? 1 : 0,
                          .elements = elements,
                          .count = count,
                          .alpha = one,
                          .beta = zero,
                          .h1 = one,
                          .h2 = one,
                          .has_mass_term = has_mass_term ? 1 : 0};
  for (int role = 0; role < kernels::role_count; ++role) {
    const std::optional<array>& given = arrays[role];
    if (!given) continue;
    g.array[role].data = static_cast<T*>(args.data[given->operand]);
    std::ranges::copy(given->stride, g.array[role].stride);
  }
  if (list) g.list = static_cast<const int*>(args.data[list->operand]);
  if (list) g.list_stride = list->stride[3];
  if (dot) g.dot = static_cast<T*>(args.data[dot->operand]);
  if (is_scaled) g.alpha = core::typed<T>(args.alpha);
  if (is_scaled) g.beta = core::typed<T>(args.beta);
  if (has_coefficients && args.more_factors != nullptr) {
    g.h1 = core::typed<T>(args.more_factors[0]);
    g.h2 = core::typed<T>(args.more_factors[1]);
  }
  return g;
}

template kernels::term_args<float> form::bind(const core::call&) const;
template kernels::term_args<double> form::bind(const core::call&) const;

problem::problem(core::specification given)
    : problem_with(std::move(given), [](const core::specification& checked) { return form(checked); }) {
  if (!form_.has_coefficients || form_.is_trilinear) return;
  const auto first = static_cast<std::size_t>(first_of(given_, slot::g) - given_.operands.data());
  std::vector<strides> factors;
  for (const auto& each : std::span(form_.arrays).subspan(kernels::g_role, kernels::factor_count)) {
    if (each) factors.push_back(each->stride);
  }
  for (int c = 1; c < kernels::factor_count; ++c)
    given_.operands[first + c].after_previous = factor_spacing(factors, static_cast<int>(form_.n));
}

core::least_work problem::work() const {
  return {form_.bytes(), 2 * form_.products() * form_.components * static_cast<double>(form_.count), type()};
}

}  // namespace warpnest::ops::spectral::terms
