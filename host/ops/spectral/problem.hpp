#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "cuda/spectral/args.hpp"
#include "host/core/dtype.hpp"
#include "host/core/operation.hpp"
#include "warpnest/spectral.hpp"

namespace warpnest::ops::spectral {

using detail::spectral_op;
using strides = std::array<index_t, 4>;

const core::operation& operation();

/// In the order of `spectral_op`.
const std::vector<std::string_view>& op_names();
/// The matrix, then the fields.
std::vector<std::string_view> operand_names(spectral_op op, bool mass);

/// The canonical form. An axis of extent 1 has stride 0.
struct form {
  dtype type;
  spectral_op op;
  int n, q;
  bool mass;
  index_t elements;
  int alignment;
  std::array<index_t, 2> matrix;
  std::vector<strides> fields;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int first_output() const {
    return op == spectral_op::gradient ? 1 : static_cast<int>(fields.size()) - 1;
  }
  [[nodiscard]] int points_along(int field) const { return field < first_output() ? n : q; }
  /// Whether the six factors have strides that would let them lie side by side.
  [[nodiscard]] bool may_interleave() const;
  /// Each field once.
  [[nodiscard]] double bytes_of_an_element() const;
  [[nodiscard]] double bytes() const;
  /// The multiply-adds of the sums along the axes.
  [[nodiscard]] double products_of_an_element() const;

  template <class T>
  [[nodiscard]] kernels::spectral_args<T> bind(const core::call& args) const;
};

class problem final : public core::problem {
 public:
  /// Throws if the layouts, which are those of `operand_names`, do not make this operator.
  problem(dtype type, spectral_op op, const std::vector<layout>& layouts, int alignment);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return form_.alignment; }
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }

 private:
  form form_;
};

/// Of the fields that are contiguous along i. Only they gain from it, and interleaved factors would always spoil it.
int alignment_of(std::span<const detail::any_view> operands);

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

/// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
inline constexpr double error_factor = 8;

}  // namespace warpnest::ops::spectral
