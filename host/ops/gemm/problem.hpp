#pragma once

#include <array>
#include <vector>

#include "cuda/gemm/args.hpp"
#include "host/core/dtype.hpp"
#include "host/core/operation.hpp"
#include "warpnest/gemm.hpp"

namespace warpnest::ops::gemm {

const core::operation& operation();

using strides = std::array<index_t, 3>;

/// The canonical form, with the axes of `gemm_args`. m is the faster axis of c, an axis of extent 1 has stride 0, and a
/// batch that only continues m or n has joined it.
struct form {
  dtype type;
  index_t batch, m, n, k;
  strides a, b, c;
  int alignment;
  bool swapped;  ///< Whether this is the transposed product, whose `a` is the caller's `b`.
  /// The batch strides are then those of matrices that follow each other, and no kernel uses them.
  bool by_pointers;
  gemm_precision precision;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] index_t outputs() const { return batch == 0 || m == 0 ? 0 : batch * m * n; }
  /// Whether there is nothing to multiply, which only the plain kernel deals with.
  [[nodiscard]] bool is_trivial() const { return outputs() == 0 || k == 0; }
  /// The TF32 products that may stand in for one.
  [[nodiscard]] int tf32_products() const { return std::array{0, 3, 1}[static_cast<std::size_t>(precision)]; }
  /// Each operand once.
  [[nodiscard]] double bytes() const;

  template <class T>
  [[nodiscard]] kernels::gemm_args<T> bind(const core::call& args) const {
    return {{static_cast<const T*>(args.data[swapped ? 1 : 0]), {a[0], a[1], a[2]}},
            {static_cast<const T*>(args.data[swapped ? 0 : 1]), {b[0], b[1], b[2]}},
            {static_cast<T*>(args.data[2]), {c[0], c[1], c[2]}},
            batch,
            m,
            n,
            k,
            core::typed<T>(args.alpha),
            core::typed<T>(args.beta),
            by_pointers};
  }
};

/// Whether an input's terms are nearer each other than its rows are.
inline bool runs_along_k(const strides& input) {
  return input[2] != 0 && (input[1] == 0 || std::abs(input[2]) < std::abs(input[1]));
}

/// The elements of the widest access along axis 1 or 2 of an operand, which has `extent` of them.
int access_width(const form& f, const strides& stride, int axis, index_t extent);

class problem final : public core::problem {
 public:
  /// Throws if the layouts do not make a product.
  problem(dtype type, const gemm_problem& layouts);

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] int alignment() const override { return form_.alignment; }
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;

  [[nodiscard]] const form& canonical() const { return form_; }

 private:
  form form_;
};

/// The `c` of the bound `c * epsilon * sum of |terms|`, for terms of mean 0.
double error_factor(const form& f);

std::shared_ptr<const core::problem> parse(const core::problem_line& line);

}  // namespace warpnest::ops::gemm
