#pragma once

#include <array>
#include <vector>

#include "cuda/gemm/args.hpp"
#include "host/plan/descriptor.hpp"
#include "warpnest/gemm.hpp"

namespace warpnest::ops::gemm {

using strides = std::array<index_t, 3>;

enum class matrix { a, b, c };

/// The canonical form, with the axes of `gemm_args`. m is the faster axis of c, an axis of extent 1 has stride 0, and a
/// batch that merely extends m or n is merged into that axis.
struct form {
  dtype type;
  index_t batch, m, n, k;
  strides a, b, c;
  int alignment;
  bool swapped;  ///< Whether this is the transposed product, whose `a` is the caller's `b`.
  /// Whether the batches are pointer arrays. The batch strides are then placeholders that no kernel uses.
  bool by_pointers;
  gemm_precision precision;
  bool conjugate_a = false, conjugate_b = false;
  bool is_partial = false;  ///< Whether c holds the accumulators that split-K leaves.
  /// Only for a contraction whose axes are several loops, which `gemm_large` alone can run. The strides along the axes
  /// are then those of their fastest loops.
  std::shared_ptr<const kernels::product_maps> nest;

  [[nodiscard]] int element_bytes() const { return core::size_of(type); }
  [[nodiscard]] int sum_bytes() const { return core::size_of(core::accumulator_of(type)); }
  [[nodiscard]] int output_bytes() const { return is_partial ? sum_bytes() : element_bytes(); }
  [[nodiscard]] const strides& of(matrix which) const { return which == matrix::a ? a : which == matrix::b ? b : c; }
  /// A bit for a, and one for b.
  [[nodiscard]] unsigned conjugated() const { return (conjugate_a ? 1U : 0U) | (conjugate_b ? 2U : 0U); }
  [[nodiscard]] index_t outputs() const { return batch == 0 || m == 0 ? 0 : batch * m * n; }
  /// Whether there is nothing to multiply, which only the plain kernel deals with.
  [[nodiscard]] bool is_trivial() const { return outputs() == 0 || k == 0; }
  /// How many TF32 products may replace one FP32 product: 0 if strict, 3 for 3xTF32, and 1 for TF32.
  [[nodiscard]] double tf32_products() const { return std::array{0.0, 3.0, 1.0}[static_cast<std::size_t>(precision)]; }
  /// The memory traffic if each operand is moved exactly once.
  [[nodiscard]] double bytes() const;
  /// Becomes the transposed product, which writes the same elements.
  void transpose();
  /// Sets `nest`, and the sizes and strides that follow from it.
  void nest_by(const kernels::product_maps& maps);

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
            by_pointers,
            conjugate_a,
            conjugate_b};
  }
};

/// Whether k is the faster of an input's two matrix axes (a K-major input).
inline bool runs_along_k(const strides& input) {
  return input[2] != 0 && (input[1] == 0 || std::abs(input[2]) < std::abs(input[1]));
}

/// The widest aligned vector access, in elements, along axis 1 or 2 of an operand. That axis has length `extent`.
int access_width(const form& f, matrix which, int axis, index_t extent);

class problem final : public core::problem_with<form> {
 public:
  /// Throws if the layouts do not make a product.
  explicit problem(core::specification given);
  problem(dtype type, const gemm_problem& layouts)
      : problem(core::specify(detail::request_for(layouts), {{type, layouts.alignment}})) {}
  /// A contraction's product. It has no operands of its own.
  explicit problem(const form& part);

  [[nodiscard]] core::problem_key key() const override;
  [[nodiscard]] core::least_work work() const override;
  [[nodiscard]] bool reads_inputs(const core::call& args) const override;
  void run_reference(const core::call& args) const override;
  void enqueue_expected(const core::call& args, std::span<const core::expectation> outputs) const override;
};

/// The `c` of the bound `c * epsilon * sum of |terms|`, for k terms of mean 0. The epsilon is that of the sums.
double error_factor(dtype type, double k);
double error_factor(const form& f);

}  // namespace warpnest::ops::gemm
