/// The arithmetic of the reference context, which is in long double for every type.
#pragma once

#include <cstring>

#include "host/arrays/element_types.hpp"

namespace warpnest::core {

template <class T>
using precise = kernels::with_parts<T, long double>;

/// These two take an address that is aligned only for a part of `T`, as that of a `std::complex` may be.
template <class T>
T stored_at(const void* address) {
  T value{};
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}
template <class T>
void store_at(void* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

template <class T>
precise<T> read_precisely(const T* element, bool conjugated = false) {
  return kernels::conjugate_if(conjugated, kernels::converted<precise<T>>(stored_at<T>(element)));
}

/// A factor's value, where its addresses are the host's.
template <class T>
T value_on_host(const kernels::scalar_arg<T>& factor) {
  if (factor.pointer == nullptr) return factor.value;
  const T numerator = stored_at<T>(factor.pointer),
          divisor = factor.divisor != nullptr ? stored_at<T>(factor.divisor) : T{};
  return kernels::scalar_arg<T>{factor.value, &numerator, factor.divisor != nullptr ? &divisor : nullptr}.get();
}

/// `out = alpha * sum + beta * out`, rounded once, for factors of type `Factor`. One that is 0 discards its operand.
template <class Factor>
class host_epilogue {
 public:
  using number = precise<Factor>;

  /// Without any terms, alpha counts as 0.
  host_epilogue(const kernels::scalar_arg<Factor>& alpha, const kernels::scalar_arg<Factor>& beta,
                bool has_terms = true)
      : alpha_(has_terms ? kernels::converted<number>(value_on_host(alpha)) : number{}),
        beta_(kernels::converted<number>(value_on_host(beta))) {}

  [[nodiscard]] bool reads_inputs() const { return alpha_ != number{}; }

  template <class T>
  void store(T* out, const number& sum) const {
    number result = reads_inputs() ? kernels::scaled_by(alpha_, sum) : number{};
    if (beta_ != number{}) result += kernels::scaled_by(beta_, read_precisely(out));
    store_at(out, kernels::converted<T>(result));
  }

 private:
  number alpha_, beta_;
};

}  // namespace warpnest::core
