/// A valid problem of any operation, and one run of it.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cuda/common/expectation.hpp"
#include "host/arrays/element_types.hpp"
#include "host/support/text.hpp"
#include "host/tables/problem_line.hpp"
#include "warpnest/detail/portable.hpp"
#include "warpnest/plan.hpp"

namespace warpnest::detail {
struct callers_objects;
}

namespace warpnest::core {

using detail::constant_use;
using detail::max_operands;

/// An `in_out` array is an output whose old values are read.
enum class role { in, out, in_out };

/// The most of an operation's `more_factors`.
inline constexpr std::size_t max_more_factors = 8;

/// What an operand's elements are. That decides its type, and what valid sample data is.
enum class content {
  values,     ///< Any numbers of the problem's type.
  positions,  ///< 64-bit indices.
  offsets,    ///< 32- or 64-bit indices into the first operand, which never decrease.
};

/// One array of a problem.
struct operand {
  std::string name;
  dtype type;
  layout shape;
  role access = role::in;
  content holds = content::values;
  /// Whether a call gives an array of pointers, one for each index of the first axis, whose stride then means nothing.
  bool by_pointers = false;
  /// For an output: a bit mask of the arrays that may start at the same address. Running in place is safe there, since
  /// each result overwrites an element that no other result needs.
  unsigned in_place_of = 0;
  /// If above 0, this input usually lies in the same array as the previous one, and starts this many elements later.
  index_t after_previous = 0;
  bool conjugated = false;  ///< Never for a real type.

  [[nodiscard]] bool is_output() const { return access != role::in; }
};

/// A request that has passed its descriptor's checks, without its addresses.
struct specification {
  const operation* op;
  dtype type;
  int alignment;  ///< The bytes that its pointers are expected to be aligned to.
  std::vector<operand> operands;
  std::array<std::size_t, max_operands> counts{};  ///< The number of arrays in each of the descriptor's operands.
  detail::option_list options{};
  std::size_t more_factors = 0;  ///< How many of the descriptor's a call has.

  /// A bit for each operand that is conjugated.
  [[nodiscard]] unsigned conjugated() const;
  /// The type of alpha and beta.
  [[nodiscard]] dtype factor_type() const {
    const bool writes_values = !operands.empty() && operands.back().holds == content::values;
    return factor_type_of(type, writes_values ? operands.back().type : type);
  }
};

/// One run: the address of each operand, in the problem's order, and the options.
struct call : detail::any_options {
  std::array<void*, max_operands> data{};
  std::span<const constant_use> constants;
  const detail::callers_objects* lambdas = nullptr;  ///< For kernels that are compiled into the caller's program.
  std::array<const void*, 2> derived{};              ///< The recipe's derived arrays, in device memory.

  /// The cast is unchecked: each public function accepts only its own operation's kind of constant data.
  template <class Data>
  [[nodiscard]] const Data& constant(std::size_t number = 0) const {
    return static_cast<const Data&>(*constants[number].data);
  }
};

/// The work that no kernel can avoid, from which the roofline follows.
struct least_work {
  double bytes = 0;
  double flops = 0;
  dtype precision = dtype::f64;
  bool only_reads = false;  ///< Whether the read bandwidth applies, rather than the copy bandwidth.
  /// How many TF32 products may replace one FP32 product. An FP16 product counts half. 0 forbids both.
  double tf32_products = 0;
};

using kernels::expectation;

/// Enqueues a kernel that adds the wrong results of a call to a count in device memory. `leniency` multiplies its
/// bound.
using residual_check = std::function<void(const call&, double leniency, unsigned long long* wrong)>;

class problem {
 public:
  virtual ~problem() = default;

  [[nodiscard]] const specification& given() const { return given_; }
  [[nodiscard]] const operation& op() const { return *given_.op; }
  [[nodiscard]] dtype type() const { return given_.type; }
  [[nodiscard]] int alignment() const { return given_.alignment; }
  [[nodiscard]] const std::vector<operand>& operands() const { return given_.operands; }
  [[nodiscard]] index_t option(std::size_t number) const { return given_.options[number].value; }
  /// Whether it has outputs and all of them are empty.
  [[nodiscard]] bool is_empty() const;
  /// Valid values to tune and test with, for an operand that holds offsets. Nothing for one that may hold any numbers.
  [[nodiscard]] std::vector<index_t> sample_indices(std::size_t operand) const;

  [[nodiscard]] virtual problem_key key() const = 0;
  [[nodiscard]] virtual least_work work() const = 0;
  /// For the caller's own code: whether another problem of the same line also has the same kernels.
  [[nodiscard]] virtual bool has_kernels_of(const problem& /*other*/) const { return true; }
  /// False if this call is sure not to touch its inputs, which may then be null.
  [[nodiscard]] virtual bool reads_inputs(const call& /*args*/) const { return true; }
  /// Constant data of this problem's structure, to tune and test with.
  [[nodiscard]] virtual std::vector<constant_use> sample_constants(const context& /*ctx*/) const { return {}; }
  /// Plain loops on host memory.
  virtual void run_reference(const call& args) const = 0;
  /// Enqueues the computation of each output's expectation, assuming random inputs of mean 0, alpha = 1 and beta = 0.
  virtual void enqueue_expected(const call& /*args*/, std::span<const expectation> /*outputs*/) const {}
  /// Not empty if results are checked this way instead, as where several are right.
  [[nodiscard]] virtual residual_check check_by_residual() const { return {}; }
  /// Replaces random inputs by valid ones, for an operation that cannot take just any numbers.
  virtual void enqueue_samples(const call& /*args*/) const {}

 protected:
  explicit problem(specification given) : given_(std::move(given)) {}
  problem(const problem&) = default;
  problem& operator=(const problem&) = default;

  /// The start of its line, such as "reduce op=sum type=f32".
  [[nodiscard]] std::string head() const;
  /// An option as " key=value" for a problem line, or an empty string if it has its default value.
  [[nodiscard]] std::string option_word(std::size_t number) const;
  /// Likewise " NAME_type=f32" for an output whose type is not the usual one.
  [[nodiscard]] std::string output_type_word() const;

  specification given_;
};

/// A problem with a canonical form. It converts to that form, so that a solver's functions may take either.
template <class Form>
class problem_with : public problem {
 public:
  [[nodiscard]] const Form& canonical() const { return form_; }
  operator const Form&() const { return form_; }

 protected:
  template <class MakeForm>
  problem_with(specification given, const MakeForm& make) : problem(std::move(given)), form_(make(given_)) {}

  Form form_;
};

}  // namespace warpnest::core

/// Names that every operation uses.
namespace warpnest::ops {
using core::formatted, core::refuse;
using kernels::ceil_div, kernels::round_up, kernels::warp_lanes, kernels::widest_access;
}  // namespace warpnest::ops
