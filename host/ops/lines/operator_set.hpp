#pragma once

#include <memory>
#include <vector>

#include "cuda/lines/args.hpp"
#include "host/core/constants.hpp"
#include "host/ops/lines/system.hpp"

namespace warpnest::ops::lines {

/// What a `line_operator` holds: the distinct operators of an axis, on the host and on the context's GPU.
class operator_set : public core::constant_data {
 public:
  /// `structure` must hold the operators, and `operator_of` has an entry for each variable.
  operator_set(const context& where, dtype element, const kernels::line_structure& found,
               std::vector<line_matrices> distinct, std::vector<int> of_variable);

  const kernels::line_structure structure;
  const std::vector<line_matrices> operators;
  const std::vector<int> operator_of;

  template <class T>
  [[nodiscard]] kernels::line_tables<T> on_device() const {
    const auto& [of_variable, tables, starts, columns, values, ranks] = addresses_;
    return {of_variable, reinterpret_cast<const T*>(tables), starts, columns, values, ranks};
  }

 private:
  core::uploads memory_;
  kernels::line_tables<std::byte> addresses_{};
};

/// Operators of this structure, to tune and test with.
detail::line_operators sample_operators(const context& where, dtype type, const kernels::line_structure& s,
                                        int variables);

}  // namespace warpnest::ops::lines
