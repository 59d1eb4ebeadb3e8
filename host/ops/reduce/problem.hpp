#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cuda/reduce/args.hpp"
#include "host/core/dtype.hpp"
#include "host/core/loops.hpp"
#include "host/core/operation.hpp"
#include "warpnest/detail/custom_reduce.hpp"
#include "warpnest/reduce.hpp"

namespace warpnest::ops::reduce {

const core::operation& operation();
const core::operation& nest_operation();
const core::operation& transform_reduce_operation();

/// In the order of `reduce_op`.
const std::vector<std::string_view>& op_names();
inline std::string_view name_of(reduce_op op) { return op_names().at(static_cast<std::size_t>(op)); }
inline int input_count(reduce_op op) { return op == reduce_op::weighted_dot ? 3 : op == reduce_op::dot ? 2 : 1; }
inline bool gives_index(reduce_op op) { return op == reduce_op::argmin || op == reduce_op::argmax; }
kernels::reduce_family family_of(reduce_op op);
kernels::extremum_mode mode_of(reduce_op op);

/// The canonical form, with the arrays of `reduce_geometry`. Only the reductions that give an index have strides for
/// it.
struct form {
  reduce_op op;
  dtype type;
  bool reproducible;  ///< False where the bits are fixed anyway.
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
  bool scaled = false;  ///< Whether it heeds a call's alpha and beta.

  [[nodiscard]] int inputs() const { return input_count(op); }
  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int result_bytes() const { return gives_index(op) ? 8 : element_bytes(); }
  [[nodiscard]] index_t results() const { return core::count_of(outer); }
  [[nodiscard]] index_t length() const { return core::count_of(inner); }
  [[nodiscard]] bool is_nest() const { return custom && custom->result_bytes == 0; }
  /// The operand after the inputs and the offsets.
  [[nodiscard]] int out_operand() const { return custom ? 0 : inputs() + (segments ? 1 : 0); }
  /// Whether neighbours in memory belong to one result, and not to adjacent ones.
  [[nodiscard]] bool along_fast() const;
  /// Each operand once.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] kernels::reducer_kernels code() const;

  [[nodiscard]] kernels::reduce_inputs bind_inputs(const core::call& args) const;
  /// All of `segment_geometry` that the problem fixes.
  [[nodiscard]] kernels::segment_geometry bind_segments(const core::call& args) const;
};

class problem : public core::problem {
 public:
  /// Throws if the layouts do not make this reduction. Only a floating-point sum or dot over axes can be `scaled`.
  problem(dtype type, const reduce_problem& given, bool scaled = false);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return form_.alignment; }
  [[nodiscard]] std::vector<index_t> sample_indices(std::size_t operand) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }

 protected:
  problem(std::vector<core::operand> operands, form canonical)
      : core::problem(std::move(operands)), form_(std::move(canonical)) {}

  /// The key's, which follows the sizes.
  [[nodiscard]] std::vector<double> position() const;

 private:
  form form_;
};

/// A `nest` or a `transform_reduce`.
std::shared_ptr<const core::problem> custom_problem(const kernels::custom_reduction& code,
                                                    const detail::custom_loops& loops, std::string_view name);

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

}  // namespace warpnest::ops::reduce
