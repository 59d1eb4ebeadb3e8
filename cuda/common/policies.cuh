/// Load policies convert input elements, and store policies are the epilogue. A kernel takes them as template
/// arguments, so a conversion or the handling of `alpha` and `beta` is written once. `T` is the storage type, and sums
/// are of type `accumulator<T>`.
#pragma once

#include "cuda/common/numbers.hpp"
#include "warpnest/detail/portable.hpp"

namespace warpnest::kernels {

/// A load policy is applied to each input element as it enters a register. `cp.async` copies the stored bits unchanged.
/// `Conjugated` has a bit for each input. A kernel whose inputs may differ in that reads each through `of_input`.
template <class T, unsigned Conjugated = 0>
struct plain_load {
  template <int Input>
  using of_input = plain_load<T, (Conjugated >> Input & 1U)>;

  static WARPNEST_HD accumulator<T> from(T stored) { return conjugate_if<accumulator<T>>(Conjugated != 0, stored); }
};

/// The load policy of values that stay as they are stored, as the 16-bit operands of tensor cores do.
template <class T>
struct raw_load {
  static WARPNEST_HD T from(T stored) { return stored; }
};

/// The store policy for `alpha * sum + beta * old`, by the rules of BLAS: a factor of 0 discards its operand, even a
/// NaN. It computes in `Sum`, which the factors have too, and rounds once to `T`.
template <class T, class Sum = accumulator<T>>
class scaled_store {
 public:
  using sum_type = Sum;

  /// Reads the arguments' `alpha` and `beta`, which may be in device memory. Without any terms, alpha counts as 0.
  template <class Args>
  __device__ explicit scaled_store(const Args& args, bool has_terms = true)
      : alpha_(has_terms ? args.alpha.get() : sum_type{}), beta_(args.beta.get()) {}

  /// The epilogue of the split-K reduction, whose partial sums are already scaled by alpha.
  [[nodiscard]] __device__ scaled_store after_split() const {
    scaled_store rest = *this;
    rest.alpha_ = sum_type{1};
    return rest;
  }

  [[nodiscard]] __device__ sum_type alpha() const { return alpha_; }
  [[nodiscard]] __device__ bool reads_inputs() const { return alpha_ != sum_type{}; }
  [[nodiscard]] __device__ bool reads_output() const { return beta_ != sum_type{}; }

  /// The value to store when beta is 0.
  /// `SkippedInputs` saves a select in a kernel whose sums are 0 unless `reads_inputs`.
  template <bool SkippedInputs = false>
  [[nodiscard]] __device__ T value(sum_type sum) const {
    return converted<T>(scaled<SkippedInputs>(sum));
  }
  /// The value to store for any beta. `old` is the previous output, and must be 0 unless `reads_output`.
  template <bool SkippedInputs = false>
  [[nodiscard]] __device__ T value(sum_type sum, T old) const {
    if constexpr (is_complex<T>) {
      return converted<T>(scaled_by(beta_, converted<sum_type>(old)) + scaled<SkippedInputs>(sum));
    } else {
      return converted<T>(fma(beta_, converted<sum_type>(old), scaled<SkippedInputs>(sum)));
    }
  }

  __device__ void store(T* out, sum_type sum) const { *out = reads_output() ? value(sum, *out) : value(sum); }

 private:
  template <bool SkippedInputs>
  [[nodiscard]] __device__ sum_type scaled(sum_type sum) const {
    return SkippedInputs || reads_inputs() ? scaled_by(alpha_, sum) : sum_type{};
  }

  sum_type alpha_, beta_;
};

/// The store policy of an operation that has no alpha or beta.
template <class T>
struct plain_store {
  static __device__ bool reads_output() { return false; }
  static __device__ T value(accumulator<T> sum, T /*old*/) { return sum; }
};

}  // namespace warpnest::kernels
