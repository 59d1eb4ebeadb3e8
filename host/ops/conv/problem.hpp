#pragma once

#include <array>
#include <vector>

#include "cuda/conv/args.hpp"
#include "host/core/dtype.hpp"
#include "host/core/operation.hpp"
#include "warpnest/conv.hpp"

namespace warpnest::ops::conv {

const core::operation& operation();

/// The canonical form, in which an axis of extent 1 has stride 0.
struct form {
  kernels::conv_args sizes;  ///< Without addresses and scalars.
  bool kept;                 ///< Whether the filter is constant data, in place of an operand.
  conv_method method;
  std::size_t workspace_limit;
  int alignment;

  [[nodiscard]] index_t outputs() const;
  /// Whether there is nothing to multiply, which only the plain kernel deals with.
  [[nodiscard]] bool is_trivial() const { return outputs() == 0 || sizes.channels == 0; }
  /// Whether it is not trivial, and ints hold the offsets in the filter and a little way round one image.
  [[nodiscard]] bool has_int_offsets() const;
  [[nodiscard]] double input_bytes() const;
  [[nodiscard]] double output_bytes() const { return 4.0 * static_cast<double>(outputs()); }
  /// Each operand once.
  [[nodiscard]] double bytes() const;

  template <class T = float>
  [[nodiscard]] kernels::conv_args bind(const core::call& args) const {
    kernels::conv_args g = sizes;
    g.x.data = static_cast<const T*>(args.data[0]);
    g.w.data = static_cast<const T*>(kept ? values_of(args.closure) : args.data[1]);
    g.y.data = static_cast<T*>(args.data[kept ? 1 : 2]);
    g.alpha = core::typed<T>(args.alpha);
    g.beta = core::typed<T>(args.beta);
    return g;
  }

  static const void* values_of(const void* filter) {
    return static_cast<const core::constant_values*>(static_cast<const core::constant_data*>(filter))->values();
  }
};

/// Whether the channels of x or y are nearer each other than its columns are.
template <class T>
bool has_channels_fastest(const kernels::images<T>& array) {
  return array.stride[1] != 0 && (array.stride[3] == 0 || std::abs(array.stride[1]) < std::abs(array.stride[3]));
}

/// Throws unless it is (k, c, 3, 3).
void check_filter(const layout& w);

class problem final : public core::problem {
 public:
  /// Throws if the layouts do not make a convolution that is supported. A `kept` filter must be packed.
  problem(const conv_problem& given, bool kept);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return form_.alignment; }
  [[nodiscard]] std::shared_ptr<const void> sample_constants(const context& where) const override;
  [[nodiscard]] std::vector<std::shared_ptr<const void>> constants_of(const core::call& args) const override {
    if (!form_.kept) return {};
    return {static_cast<const core::constant_data*>(args.closure)->shared_from_this()};
  }
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }

 private:
  conv_problem given_;
  form form_;
};

/// The `c` of the bound `c * epsilon * sum of a filter's absolute values * largest input`.
inline double error_factor(conv_method method) { return method == conv_method::f4x4 ? 32 : 4; }

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

}  // namespace warpnest::ops::conv
