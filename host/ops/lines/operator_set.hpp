#pragma once

#include <memory>
#include <vector>

#include "cuda/lines/args.hpp"
#include "host/ops/lines/system.hpp"
#include "host/plan/constants.hpp"

namespace warpnest::ops::lines {

/// What a `line_operator` holds: the distinct operators of an axis, on the host and on the context's GPU.
class operator_set : public core::constant_data {
 public:
  /// `found` must be large enough for all the operators, and `of_variable` has an entry for each variable.
  operator_set(const context& ctx, dtype element, const kernels::line_structure& found,
               std::vector<line_matrices> distinct, std::vector<int> of_variable);

  const kernels::line_structure pattern;
  const std::vector<line_matrices> operators;
  const std::vector<int> operator_of;

  template <class T>
  [[nodiscard]] kernels::line_tables<T> on_device() const {
    const auto& [of_variable, tables, starts, columns, values, ranks] = addresses_;
    return {of_variable, reinterpret_cast<const T*>(tables), starts, columns, values, ranks};
  }
  template <class T>
  [[nodiscard]] const T* chunk_tables() const {
    return static_cast<const T*>(chunk_tables_);
  }

 private:
  core::uploads memory_;
  kernels::line_tables<std::byte> addresses_{};
  const void* chunk_tables_ = nullptr;
};

/// Operators of this structure, to tune and test with.
std::shared_ptr<const operator_set> sample_operators(const context& ctx, dtype type, const kernels::line_structure& s,
                                                     int variables);

}  // namespace warpnest::ops::lines
