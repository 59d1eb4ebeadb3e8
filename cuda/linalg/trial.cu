#include "cuda/common/split_mix.hpp"
#include "cuda/linalg/residual.hpp"
#include "cuda/linalg/trial.hpp"

namespace warpnest::kernels {
namespace {

/// A sample is a function of its matrix's offset, so that matrices which share their memory agree.
template <class T>
class sample_matrix {
 public:
  __device__ sample_matrix(const linalg_args<T>& g, index_t number)
      : seed_(g.batch.of(g.a, number).data - g.a.first.data), n_(g.n) {}

  /// It is well conditioned, so that none of millions is singular by chance. Where the operation pivots, its rows are
  /// rotated. For a determinant it is I + u v', whose determinant is 1 + v'u.
  [[nodiscard]] __device__ T entry(linalg_op op, int i, int j) const {
    const int row = factors_by_lu(op) ? (i + rotation()) % n_ : i;
    const with_parts<T, double> small = is_determinant(op) ? uniform(row, -1) * uniform(-1, j) : uniform(row, j);
    return converted<T>(small * (0.25 / n_) + with_parts<T, double>{row == j ? 1.0 : 0.0});
  }

  [[nodiscard]] __device__ with_parts<T, double> determinant() const {
    with_parts<T, double> sum{1};
    for (int k = 0; k < n_; ++k) sum += uniform(k, -1) * uniform(-1, k) * (0.25 / n_);
    return sum * (rotation() * (n_ - 1) % 2 == 0 ? 1.0 : -1.0);
  }

 private:
  [[nodiscard]] __device__ unsigned long long bits(index_t place) const {
    return split_mix(seed_ * 0x2545f491ULL + place);
  }

  [[nodiscard]] __device__ int rotation() const { return static_cast<int>(bits(-1) % n_); }

  [[nodiscard]] __device__ with_parts<T, double> uniform(int i, int j) const {
    const unsigned long long both = bits(index_t{i + 1} * (n_ + 1) + j + 1);
    const double real = static_cast<int>(both) * 0x1p-31;
    if constexpr (is_complex<T>) {
      return {real, static_cast<int>(both >> 32U) * 0x1p-31};
    } else {
      return real;
    }
  }

  index_t seed_;
  int n_;
};

template <class T>
__global__ void make_samples(const __grid_constant__ linalg_args<T> g) {
  for (index_t row = global_thread(); row < g.batch.count * g.n; row += grid_threads()) {
    const index_t number = row / g.n;
    const int i = static_cast<int>(row % g.n);
    const sample_matrix<T> sample(g, number);
    const matrix_at<const T> a = g.batch.of(g.a, number);
    for (int j = 0; j < g.n; ++j) const_cast<T&>(a(i, j)) = conjugate_if(g.conjugate_a, sample.entry(g.op, i, j));
    if (g.op == linalg_op::lu_solve) g.batch.of(g.pivots, number)(i) = i + 1 + (7 * i + 3) % (g.n - i);
  }
}

template <class T>
__device__ double determinant_ratio(const linalg_args<T>& g, index_t number) {
  using exact = with_parts<T, double>;
  exact found = converted<exact>(g.batch.of(g.out, number)(0));
  if (g.op == linalg_op::slogdet) found = found * exp(double{g.batch.of(g.reals, number)(0)});
  const complex<double> error{found - sample_matrix<T>(g, number).determinant()};
  return hypot(error.re, error.im) / ((4 * g.n + 8) * (sizeof(part_of<T>) == 4 ? 0x1p-23 : 0x1p-52));
}

template <class T>
__global__ void count_wrong_rows(const __grid_constant__ linalg_args<T> g, double leniency, unsigned long long* wrong) {
  for (index_t row = global_thread(); row < g.batch.count * g.n; row += grid_threads()) {
    const index_t number = row / g.n;
    const double ratio = is_determinant(g.op) ? determinant_ratio(g, number)
                                              : residuals<T, double>(g, number).of_row(static_cast<int>(row % g.n));
    const bool has_failed = g.status.first.data != nullptr && g.batch.of(g.status, number)(0) != 0;
    if (!(ratio <= leniency) || has_failed) atomicAdd(wrong, 1ULL);
  }
}

}  // namespace

template <class T>
instance linalg_trial_instances<T>::samples() {
  return instance_of(make_samples<T>);
}

template <class T>
instance linalg_trial_instances<T>::check() {
  return instance_of(count_wrong_rows<T>);
}

template struct linalg_trial_instances<float>;
template struct linalg_trial_instances<double>;
template struct linalg_trial_instances<complex<float>>;
template struct linalg_trial_instances<complex<double>>;

}  // namespace warpnest::kernels
