/// A type-erased call. Every operation's public functions make one, and hand it to the same two entry points.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "warpnest/context.hpp"
#include "warpnest/scalar.hpp"
#include "warpnest/view.hpp"

namespace warpnest::core {
class constant_data;
struct operation;
}  // namespace warpnest::core

namespace warpnest::detail {

inline constexpr std::size_t max_operands = 20;

/// The arrays of a call, with an argument for each operand that the operation's descriptor declares. An argument is a
/// view, an optional one or a list of them. For a plan, layouts stand in for the views.
struct operand_list {
  template <class... Operands>
  operand_list(const Operands&... operands) {
    (add(operands), ...);
  }

  template <class Operand>
  void add(const Operand& operand) {
    append(operand);
    ++declared;
  }

  std::array<any_view, max_operands> views{};      ///< Extra views are dropped, and `counts` then fails validation.
  std::array<std::size_t, max_operands> counts{};  ///< The arrays of each operand.
  std::size_t size = 0, declared = 0;

 private:
  void append(const any_view& array) {
    if (size < max_operands) views[size++] = array;
    ++counts[declared];
  }
  void append(std::nullopt_t /*absent*/) {}
  template <class Array>
  void append(const std::optional<Array>& array) {
    if (array) append(*array);
  }
  template <class List, class = decltype(std::declval<const List&>().begin())>
  void append(const List& arrays) {
    for (const auto& array : arrays) append(array);
  }
};

/// An option of any integer or enumerated type.
struct option {
  static constexpr index_t unset = index_t{1} << 62;  ///< For an option that may have no value.

  option() = default;
  template <class Value>
  option(Value given) : value(static_cast<index_t>(given)) {}

  index_t value = 0;
};

using option_list = std::array<option, 6>;

/// Constant data as a call uses it. Only a line operator has an axis.
struct constant_use {
  std::shared_ptr<const core::constant_data> data;
  int axis = 0;
};

/// All that a plan depends on.
struct request {
  const core::operation& op;
  operand_list operands;
  option_list options{};  ///< In the descriptor's order.
  std::vector<constant_use> constants{};
  std::string_view text{};  ///< Such as the subscripts of a contraction.
};

/// The request with the input arrays at these positions conjugated. Throws if there is no such array.
request conjugating(request call, const std::vector<int>& inputs);

/// The element type and the alignment that a typed plan assumes, since it has layouts but no views.
struct element_promise {
  dtype type;
  int alignment = 16;
};

/// What may differ between the runs of one plan.
struct any_options {
  any_scalar alpha{};
  any_scalar beta{};
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  /// For an operation that has more factors than those two. Null makes them all 1.
  const any_scalar* more_factors = nullptr;
};

/// Enqueues a call, with the plan that the context caches for it.
void run(const context& ctx, const request& call, const any_options& options);

}  // namespace warpnest::detail
