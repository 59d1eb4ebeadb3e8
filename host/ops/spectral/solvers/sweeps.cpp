/// The solver for elements too large for a block: one tensor contraction over all elements for each sum along an axis.
#include <cmath>

#include "host/ops/contract/problem.hpp"
#include "host/ops/spectral/solvers.hpp"
#include "host/plan/composition.hpp"

namespace warpnest::ops::spectral {
namespace {

/// Below this size the solver is not offered, so that the usual sizes run as one kernel with no workspace.
constexpr int least_points = 17;
constexpr double most_points_in_all = 0x1p48;

/// Along i, j and k. The matrix's rows are the result's points.
constexpr std::array<std::string_view, 3> along{"il,ekjl->ekji", "jl,ekli->ekji", "kl,elji->ekji"};
constexpr std::array<std::string_view, 3> transposed_along{"li,ekjl->ekji", "lj,ekli->ekji", "lk,elji->ekji"};

struct array {
  layout shape;
  core::location at;
};

class sweeps {
 public:
  sweeps(const problem& task, const core::device_info& device)
      : task_(task), form_(task.canonical()), device_(device) {}

  [[nodiscard]] array field(int number) const { return {task_.operands()[1 + number].shape, {1 + number}}; }

  /// A packed array of its own in the workspace.
  array allocate(index_t planes, index_t lines, index_t points) {
    const array made{row_major(form_.elements, planes, lines, points), {core::location::in_workspace, passed_bytes_}};
    passed_bytes_ += core::aligned_bytes(made.shape.size() * form_.element_bytes());
    return made;
  }

  void contract(std::string_view subscripts, const array& from, const array& to, bool adds = false) {
    // The problem's alignment holds for neither the matrix nor a field with gaps.
    const contract_problem sum{
        std::string(subscripts), {task_.operands()[0].shape, from.shape}, to.shape, form_.element_bytes()};
    std::optional<core::recipe> best = core::favourites(device_, true)(contract::problem(form_.type, sum));
    failed_ = failed_ || !best;
    if (best) steps_.push_back({core::unscaled(std::move(*best), form_.type, adds), {{0}, from.at, to.at}});
  }

  /// Applies the geometric factors to the three derivatives, which must be the first arrays in the workspace.
  void multiply_by_factors(const array& second_derivative) {
    constexpr int threads = kernels::spectral_general_threads;
    const index_t points = second_derivative.shape.size();
    const double bytes = (form_.mass ? 15.0 : 12.0) * form_.element_bytes();
    core::real_types::dispatch(form_.type, [&]<class T>(T) {
      const auto stride = static_cast<index_t>(second_derivative.at.bytes / sizeof(T));
      steps_.push_back(
          {{.launches = {{.source = kernels::spectral_instances<T>::fluxes(),
                          .threads = threads,
                          .pieces = ceil_div<index_t>(points, threads),
                          .grid_stride = true,
                          .counts = {.bytes = bytes * threads,
                                     .unit = core::unit_of(form_.type),
                                     .products = 9.0 * threads,
                                     .events = {{"spectral.fluxes.block", 1}, {"spectral.fluxes.point", threads}}},
                          .memory_bytes = bytes * static_cast<double>(points)}},
            .enqueue =
                [f = form_, stride](std::span<const core::launch> launches, const core::call& args) {
                  const kernels::spectral_args<T> g = f.bind<T>(args);
                  const kernels::packed_gradient<T> gradient{static_cast<T*>(args.workspace), stride};
                  launches[0].with_addresses({&g, &gradient}, args.stream);
                }},
           {}});
    });
  }

  [[nodiscard]] std::optional<core::recipe> recipe() const {
    return failed_ ? std::nullopt : std::optional(core::in_sequence(steps_, form_.type, passed_bytes_));
  }

 private:
  const problem& task_;
  const form& form_;
  const core::device_info& device_;
  std::vector<core::step> steps_;
  std::size_t passed_bytes_ = 0;
  bool failed_ = false;
};

void add_laplacian(sweeps& all, const form& f) {
  std::vector<array> fluxes;
  for (const std::string_view axis : along)
    all.contract(axis, all.field(0), fluxes.emplace_back(all.allocate(f.n, f.n, f.n)));
  all.multiply_by_factors(fluxes[1]);
  for (int axis = 0; axis < 3; ++axis)
    all.contract(transposed_along[axis], fluxes[axis], all.field(f.first_output()), f.mass || axis > 0);
}

void add_interpolation(sweeps& all, const form& f) {
  const array first = all.allocate(f.n, f.n, f.q), second = all.allocate(f.n, f.q, f.q);
  all.contract(along[0], all.field(0), first);
  all.contract(along[1], first, second);
  all.contract(along[2], second, all.field(1));
}

bool is_legal(const form& f, const core::device_info& /*device*/) {
  const int points = std::max(f.n, f.q);
  return f.elements > 0 && points >= least_points &&
         static_cast<double>(f.elements) * std::pow(points, 3) <= most_points_in_all;
}

std::optional<core::recipe> recipe_of(const problem& task, const core::device_info& device) {
  const form& f = task;
  sweeps all(task, device);
  if (f.op == spectral_op::laplacian) add_laplacian(all, f);
  if (f.op == spectral_op::interpolate) add_interpolation(all, f);
  for (int axis = 0; axis < 3; ++axis) {
    if (f.op == spectral_op::sum) all.contract(along[axis], all.field(axis), all.field(3), axis > 0);
    if (f.op == spectral_op::gradient) all.contract(along[axis], all.field(0), all.field(1 + axis));
  }
  return all.recipe();
}

}  // namespace

core::solver sweeps_solver() {
  return core::untuned_solver<problem>{.name = "sweeps",
                                       .sort = kernel_sort::specialised,
                                       .nested = detail::contract_operation().solvers,
                                       .is_legal = is_legal,
                                       .recipe = recipe_of};
}

}  // namespace warpnest::ops::spectral
