#pragma once

#include "host/ops/gemm/unequal/batch.hpp"
#include "host/ops/gemm/unequal/mix.hpp"
#include "host/plan/descriptor.hpp"

namespace warpnest::ops::gemm {

struct unequal_form {
  dtype type;
  std::array<reading, 2> inputs;
  batch_summary summary;
  size_mix mix;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  /// The memory traffic if each product's inputs and each output are moved exactly once.
  [[nodiscard]] double bytes() const {
    return element_bytes() * (summary.elements[0] + summary.elements[1] + summary.elements[2]);
  }

  /// The lists come with the call, since batches with the same summary share a plan.
  template <class T>
  [[nodiscard]] kernels::unequal_args<T> bind(const core::call& args) const {
    return {args.constant<batch_data>().lists,
            static_cast<const T*>(args.data[0]),
            static_cast<const T*>(args.data[1]),
            static_cast<T*>(args.data[2]),
            core::typed<T>(args.alpha),
            core::typed<T>(args.beta),
            inputs[0].transposed,
            inputs[1].transposed,
            inputs[0].conjugated,
            inputs[1].conjugated,
            plain_lanes()};
  }

  /// The threads that share a piece in the precompiled kernels: about one for each element, up to a warp.
  [[nodiscard]] int plain_lanes() const {
    const double mean = summary.elements[2] / std::max(1.0, static_cast<double>(summary.pieces));
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp<double>(mean, 1, warp_lanes))));
  }
};

class unequal_problem final : public core::problem_with<unequal_form> {
 public:
  unequal_problem(core::specification given, const unequal_form& canonical)
      : problem_with(std::move(given), [&](auto& /*given*/) { return canonical; }) {}

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  [[nodiscard]] std::vector<core::constant_use> sample_constants(const context& ctx) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  /// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
  [[nodiscard]] double error_factor() const;
};

std::vector<core::solver> unequal_solvers();

}  // namespace warpnest::ops::gemm
