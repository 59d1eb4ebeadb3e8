/// The descriptors of the terms, and their problem lines.
#include <cmath>

#include "host/arrays/geometry.hpp"
#include "host/ops/spectral/terms/problem.hpp"
#include "host/plan/line_reader.hpp"
#include "warpnest/spectral_terms.hpp"

namespace warpnest::ops::spectral::terms {
namespace {

using names = std::vector<std::string_view>;

/// In the order of `term_op`, and of `slot`.
constexpr std::array<std::string_view, 8> term_names{"helmholtz", "diagonal",    "geometry",     "advect",
                                                     "sum_2d",    "gradient_2d", "laplacian_2d", "interpolate_2d"};
constexpr std::array<std::string_view, 14> slot_names{"interpolation", "d",        "u",   "g",        "nodes",
                                                      "weights",       "corners",  "c",   "h1_field", "mass",
                                                      "h2_field",      "elements", "out", "dot"};
static_assert(static_cast<int>(warpnest::spectral::term::interpolate_2d) == static_cast<int>(term_op::interpolate_2d));

layout packed_output(const detail::request& inputs) {
  const auto first_of = [&](slot wanted) -> const layout* {
    for (std::size_t place = 0, number = 0; place < inputs.operands.declared;
         number += inputs.operands.counts[place++]) {
      if (slot_of(inputs.op.operands[place]) == wanted && inputs.operands.counts[place] > 0)
        return inputs.operands.views[number].shape;
    }
    return nullptr;
  };
  return row_major(sizes_of(inputs.op, first_of).extents_of(slot::out));
}

/// The number of elements is a run-time size, except in a call with a list of elements.
index_t run_time_size(const detail::request& call, std::size_t view, int axis) {
  const detail::any_view& array = call.operands.views[view];
  const bool has_list = std::ranges::count(call.operands.views, dtype::i32, &detail::any_view::type) > 0;
  return axis == 0 && array.shape->rank() > 2 && !has_list ? array.shape->extent(0) : 0;
}

std::vector<core::operand_spec> operands_of(term_op op) {
  using enum slot;
  const auto several = [op](slot which, std::size_t least, const names& members) {
    core::operand_spec spec{.name = slot_names[static_cast<std::size_t>(which)],
                            .access = which >= out ? core::role::out : core::role::in,
                            .rank = {4, 4, "(element, k, j, i)"},
                            .least = least,
                            .most = std::max<std::size_t>(members.size(), 1),
                            .members = members,
                            .alignment = core::alignment_rule::ignored,
                            .packed_for = which == out ? packed_output : nullptr};
    if (kernels::is_planar(op)) spec.rank = {3, 3, "(element, j, i)"};
    if (which == d || which == interpolation) spec.rank = {2, 2, "a matrix"};
    if (which == nodes || which == weights || which == elements) spec.rank = {1, 1, "a vector"};
    if (which == dot) spec.rank = {};
    if (which == elements) spec.types_with = [](dtype /*first*/) { return std::vector{dtype::i32}; };
    return spec;
  };
  const auto one = [&](slot which, std::size_t least = 1) { return several(which, least, {}); };
  const names factors{"rr", "rs", "rt", "ss", "st", "tt"}, position{"x", "y", "z"};
  const core::operand_spec fields = several(u, 1, {"u", "v", "w"}),
                           results = several(out, 1, {"out", "out_v", "out_w"});
  std::vector all{
      one(d),           several(g, 0, factors), one(nodes, 0),    one(weights, 0), several(corners, 0, position),
      one(h1_field, 0), one(mass, 0),           one(h2_field, 0), one(elements, 0)};
  switch (op) {
    case term_op::helmholtz:
      all.insert(all.begin() + 1, fields);
      all.insert(all.end(), {results, one(dot, 0)});
      return all;
    case term_op::diagonal:
      all.push_back(one(out));
      return all;
    case term_op::geometry:
      return {one(d), several(u, 3, position), one(weights),
              several(out, 7, {"rr", "rs", "rt", "ss", "st", "tt", "mass"})};
    case term_op::advect:
      return {one(interpolation), one(d), fields, several(c, 3, {"cr", "cs", "ct"}), results};
    case term_op::sum_2d:
      return {one(d), several(u, 2, {"u", "v"}), one(out)};
    case term_op::gradient_2d:
      return {one(d), one(u), several(out, 2, {"ur", "us"})};
    case term_op::laplacian_2d:
      return {one(d), one(u), several(g, 3, {"rr", "rs", "ss"}), one(out)};
    default:
      return {one(interpolation), one(u), one(out)};
  }
}

bool has_coefficients(term_op op) { return op == term_op::helmholtz || op == term_op::diagonal; }

/// Arrays are packed, but for the six factors, which are laid out as the Laplacian's.
layout usual_for(const sizes& of, slot which, bool interleaved) {
  return usual_layout(which == slot::g && has_coefficients(of.op), of.extents_of(which), interleaved);
}

names keys_of(term_op op) {
  names keys{"n", "elements", "dim"};
  if (op == term_op::advect || op == term_op::interpolate_2d) keys.emplace_back("q");
  if (op == term_op::advect || op == term_op::helmholtz) keys.emplace_back("components");
  if (op == term_op::helmholtz) keys.emplace_back("dot");
  if (has_coefficients(op))
    keys.insert(keys.end(), {"coefficient", "mass", "geometry", "listed", "factors", "g_strides"});
  return keys;
}

/// `coefficient=1` stands for both fields, and `h1` or `h2` for one.
std::size_t count_in(const core::problem_line& line, const core::operand_spec& spec, term_op op) {
  using enum slot;
  const bool is_trilinear = line.choice_or_first("geometry", {"stored", "trilinear"}) == 1;
  const std::size_t fields = line.choice_or_first("coefficient", {"0", "1", "h1", "h2"});
  const slot which = slot_of(spec);
  if (spec.least == spec.most) return spec.most;
  if (which == u || which == out)
    return op == term_op::diagonal ? 1 : std::min<index_t>(line.count("components", 1), 4);
  const bool is_there = which == g          ? !is_trilinear
                        : which == h1_field ? fields == 1 || fields == 2
                        : which == mass     ? line.flag("mass") && !is_trilinear
                        : which == h2_field ? (fields == 1 && line.flag("mass")) || fields == 3
                        : which == elements ? line.has("listed")
                        : which == dot      ? line.flag("dot")
                                            : is_trilinear;
  return is_there ? spec.most : 0;
}

std::shared_ptr<const core::problem> from_line(const core::operation& op, const core::problem_line& line) {
  const term_op which = op_of(op);
  core::line_reader reader(op, line, keys_of(which));
  const index_t n = line.count("n");
  const bool has_q = which == term_op::advect || which == term_op::interpolate_2d;
  const sizes of{which, n, has_q ? line.count("q") : n, line.count("elements")};
  if (line.count("dim", of.axes()) != of.axes())
    refuse("spectral: dim is {}, but {} is for {} dimensions", line.count("dim"), op.variant, of.axes());
  if (line.count("components", 1) > 3)
    refuse("spectral: components is {}, but must be 1, 2 or 3", line.count("components"));
  if (line.choice_or_first("geometry", {"stored", "trilinear"}) == 1 && (line.has("factors") || line.has("g_strides")))
    refuse("spectral: trilinear elements have no stored factors to give a layout");
  if (has_coefficients(which)) reader.options()[0] = line.flag("mass");
  for (const core::operand_spec& spec : op.operands) {
    const slot kind = slot_of(spec);
    const layout usual = kind == slot::elements                       ? row_major(line.count("listed", 0))
                         : kind == slot::g && has_coefficients(which) ? factors_in(line, of.extents_of(kind))
                                                                      : usual_for(of, kind, false);
    reader.add(std::vector(count_in(line, spec, which), usual));
  }
  return std::make_shared<const problem>(reader.specify());
}

core::operation describe(term_op op) {
  const std::string_view name = term_names[static_cast<std::size_t>(op)];
  core::operation made{.name = "spectral",
                       .variant = name,
                       .title = formatted("spectral {}", name),
                       .types = core::real_types::all(),
                       .operands = operands_of(op),
                       .from_call = core::construct<problem>,
                       .from_line = from_line,
                       .solvers = solvers(),
                       .run_time_size = run_time_size};
  if (has_coefficients(op) || op == term_op::advect) made.factors = core::alpha_and_beta();
  if (has_coefficients(op)) {
    made.more_factors = {{"h1", 1}, {"h2", 1}};
    made.options = {{.name = "has_h2"}};
  }
  return made;
}

}  // namespace

term_op op_of(const core::operation& op) {
  return static_cast<term_op>(std::ranges::find(term_names, op.variant) - term_names.begin());
}

slot slot_of(const core::operand_spec& spec) {
  return static_cast<slot>(std::ranges::find(slot_names, spec.name) - slot_names.begin());
}

std::shared_ptr<const core::problem> from_extended_line(spectral_op op, const core::problem_line& line) {
  using warpnest::spectral::term;
  const auto has = [&](std::string_view key) { return line.has(key); };
  if (line.choice_or_first("dim", {"3", "2"}) == 1)
    return from_line(detail::term_operation(static_cast<term>(static_cast<int>(term::sum_2d) + static_cast<int>(op))),
                     line);
  if (op == spectral_op::laplacian &&
      std::ranges::any_of(names{"coefficient", "components", "dot", "geometry", "listed"}, has))
    return from_line(detail::term_operation(term::helmholtz), line);
  return nullptr;
}

core::problem_key problem::key() const {
  const form& f = form_;
  const bool has_h1 = f.arrays[kernels::h1_role].has_value(), has_h2 = f.arrays[kernels::h2_role].has_value();
  std::string tail = f.components > 1 ? formatted(" components={}", f.components) : "";
  if (has_h1 || has_h2) tail += formatted(" coefficient={}", !has_h1 ? "h2" : has_h2 == f.has_mass_term ? "1" : "h1");
  tail += formatted("{}{}{}", f.has_mass_term ? " mass=1" : "", f.is_trilinear ? " geometry=trilinear" : "",
                    f.dot ? " dot=1" : "");
  for (std::size_t place = 0, number = 0; place < op().operands.size(); ++place) {
    const slot which = slot_of(op().operands[place]);
    for (const core::operand& each : std::span(operands()).subspan(number, given().counts[place])) {
      if (which == slot::dot) continue;
      const layout usual = which == slot::elements ? row_major(f.count) : usual_for(f, which, false);
      tail += core::strides_word(each.name + "_strides", each.shape, usual);
    }
    number += given().counts[place];
  }
  const bool has_q = f.arrays[kernels::interpolation_role].has_value();
  const std::string start = formatted("{} n={}{}", head(), f.n, has_q ? formatted(" q={}", f.q) : "");
  // The best launch is sensitive to the number of elements until they fill the GPU many times over.
  const double points = static_cast<double>(f.count) * std::pow(f.n, f.axes());
  return {formatted("{} elements={}{}{}", start, f.elements, f.list ? formatted(" listed={}", f.count) : "", tail),
          start + tail,
          {2 * core::octaves(static_cast<index_t>(std::min(points, 0x1p23)))}};
}

}  // namespace warpnest::ops::spectral::terms

const warpnest::core::operation& warpnest::detail::term_operation(spectral::term which) {
  namespace terms = ops::spectral::terms;
  static const std::vector<core::operation> all = [] {
    std::vector<core::operation> made;
    while (made.size() < terms::term_names.size())
      made.push_back(terms::describe(static_cast<kernels::term_op>(made.size())));
    return made;
  }();
  if (static_cast<std::size_t>(which) >= all.size())
    core::refuse("spectral: there is no term {}", static_cast<int>(which));
  return all[static_cast<std::size_t>(which)];
}

warpnest::detail::request warpnest::detail::term_request(spectral::term which, const any_term_arrays& a, bool has_h2) {
  request call{term_operation(which), {}, {has_h2}};
  const auto* name = ops::spectral::terms::slot_names.begin();
  const auto add = [&](const auto& arrays) {
    const std::size_t place = call.operands.declared;
    if (place < call.op.operands.size() && call.op.operands[place].name == *name) {
      call.operands.add(arrays);
    } else if (operand_list(arrays).size > 0) {
      core::refuse("{} takes no {}", call.op.title, *name);
    }
    ++name;
  };
  const auto add_all = [&](const auto&... each) { (add(each), ...); };
  add_all(a.interpolation, a.d, a.u, a.g, a.nodes, a.weights, a.corners, a.c, a.h1_field, a.mass, a.h2_field,
          a.elements, a.out, a.dot);
  return call;
}

void warpnest::detail::check_term_factors(const core::operation& op, dtype type, const any_options& given) {
  const auto require_one = [&](const any_scalar& factor, std::string_view name) {
    if (factor.pointer != nullptr || factor.bits != core::one_of(type).bits)
      core::refuse("{} takes no {}", op.title, name);
  };
  if (op.more_factors.empty()) require_one(given.more_factors[0], "h1");
  if (!op.factors.empty()) return;
  require_one(given.alpha, "alpha");
  if (!core::is_host_zero(type, given.beta)) core::refuse("{} takes no beta", op.title);
}
