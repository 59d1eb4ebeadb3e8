#pragma once

#include <array>
#include <vector>

#include "cuda/conv/args.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/conv.hpp"

namespace warpnest::ops::conv {

/// What a `conv_filter` holds: a packed copy.
struct kept_filter : core::constant_values {
  kept_filter(const context& ctx, const layout& packed, std::vector<std::byte> values)
      : constant_values(ctx, dtype::f32, std::move(values)), shape(packed) {
    structure.append(core::bytes_of(shape.extent(0), shape.extent(1)));
  }

  const layout shape;
};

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
  /// Whether there is work, and ints can hold the offsets in the filter and in one image with a small halo.
  [[nodiscard]] bool has_int_offsets() const;
  [[nodiscard]] double input_bytes() const;
  [[nodiscard]] double output_bytes() const { return 4.0 * static_cast<double>(outputs()); }
  /// The memory traffic if each operand is moved exactly once.
  [[nodiscard]] double bytes() const;

  template <class T = float>
  [[nodiscard]] kernels::conv_args bind(const core::call& args) const {
    kernels::conv_args g = sizes;
    g.x.data = static_cast<const T*>(args.data[0]);
    g.w.data = static_cast<const T*>(kept ? args.constant<kept_filter>().values() : args.data[1]);
    g.y.data = static_cast<T*>(args.data[kept ? 1 : 2]);
    g.alpha = core::typed<T>(args.alpha);
    g.beta = core::typed<T>(args.beta);
    return g;
  }
};

/// Whether the channel axis of x or y is faster than its column axis, as in NHWC.
template <class T>
bool has_channels_fastest(const kernels::images<T>& array) {
  return array.stride[1] != 0 && (array.stride[3] == 0 || std::abs(array.stride[1]) < std::abs(array.stride[3]));
}

class problem final : public core::problem_with<form> {
 public:
  /// Throws if the layouts do not make a convolution that is supported. `w` is that operand or a kept filter.
  problem(core::specification given, const layout& w);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] std::vector<core::constant_use> sample_constants(const context& ctx) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

 private:
  layout w_;
};

/// The `c` of the bound `c * epsilon * sum of a filter's absolute values * largest input`.
inline double error_factor(conv_method method) { return method == conv_method::f4x4 ? 32 : 4; }

}  // namespace warpnest::ops::conv
