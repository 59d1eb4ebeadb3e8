#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cuda/reduce/args.hpp"
#include "host/arrays/loops.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/reduce.hpp"

namespace warpnest::ops::reduce {

inline int input_count(reduce_op op) { return op == reduce_op::weighted_dot ? 3 : op == reduce_op::dot ? 2 : 1; }
inline bool conjugates_first(reduce_op op) { return input_count(op) > 1; }
inline bool gives_index(reduce_op op) { return op == reduce_op::argmin || op == reduce_op::argmax; }
inline constexpr std::array<std::string_view, 9> op_names{"sum", "dot",     "weighted_dot", "norm2", "min",
                                                          "max", "max_abs", "argmin",       "argmax"};

kernels::reduce_family family_of(reduce_op op);
kernels::extremum_mode mode_of(reduce_op op);

/// The canonical form, with the arrays of `reduce_geometry`. In `inner`, only argmin and argmax have index strides.
struct form {
  reduce_op op;
  dtype type;
  bool reproducible;  ///< False where the result is bitwise reproducible anyway.
  int alignment;
  core::loops outer, inner;

  struct segmentation {
    dtype type;
    index_t stride;
  };
  /// With segments, `outer` is the loop over them and `inner` the one over all elements, even if their extents are 1.
  std::optional<segmentation> segments;
  /// The caller's kernels, for `transform_reduce` and `nest`.
  std::optional<kernels::custom_reduction> custom;
  bool scaled = false;  ///< Whether a call's alpha and beta are applied.
  dtype out_type = type;
  unsigned conjugated = 0;  ///< A bit for each input that a term has the conjugate of, as a dot's first by default.

  [[nodiscard]] int inputs() const { return input_count(op); }
  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int result_bytes() const { return core::size_of(out_type); }
  [[nodiscard]] index_t results() const { return core::count_of(outer); }
  [[nodiscard]] index_t length() const { return core::count_of(inner); }
  [[nodiscard]] bool is_nest() const { return custom && custom->result_bytes == 0; }
  /// The output's position among the operands, after the inputs and any offsets.
  [[nodiscard]] int out_operand() const { return custom ? 0 : inputs() + (segments ? 1 : 0); }
  /// Whether the reduction runs along the fastest axis, so that adjacent elements belong to the same result.
  [[nodiscard]] bool along_fast() const;
  /// The memory traffic if each operand is moved exactly once.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] kernels::reducer_kernels code() const;

  [[nodiscard]] kernels::converted_inputs bind_inputs(const core::call& args) const;
  /// The part of `segment_geometry` that comes from the problem and the call, and not from the solver.
  [[nodiscard]] kernels::segment_geometry bind_segments(const core::call& args) const;
};

class problem : public core::problem_with<form> {
 public:
  /// Throws if the layouts do not make this reduction. Only a floating-point sum or dot over axes can be `scaled`.
  explicit problem(core::specification given, bool scaled = false);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

 protected:
  problem(core::specification given, const form& canonical)
      : problem_with(std::move(given), [&](auto& /*given*/) { return canonical; }) {}

  /// The key's coordinates, by which the nearest tuned problem is found.
  [[nodiscard]] std::vector<double> position() const;
};

/// A `nest` or a `transform_reduce`.
std::shared_ptr<const core::problem> custom_problem(const kernels::custom_reduction& code,
                                                    const detail::custom_loops& loops, std::string_view name);

}  // namespace warpnest::ops::reduce
