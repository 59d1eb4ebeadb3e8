/// The plain kernel, for any size and layout. A block takes one matrix at a time, and keeps it in shared memory, or in
/// the workspace if it does not fit there. Bound by the latency of its barriers.
#include "cuda/linalg/steps.cuh"

namespace warpnest::kernels {

template <class T>
class block_team {
 public:
  static constexpr int unrolled = 1;

  __device__ block_team(const linalg_args<T>& g, index_t number)
      : op_(g.op), n_(g.n), number_(number), m_(memory_of(g)) {}

  [[nodiscard]] __device__ linalg_op op() const { return op_; }
  [[nodiscard]] __device__ int n() const { return n_; }
  static __device__ bool has_matrix() { return true; }
  static __device__ int rank() { return static_cast<int>(threadIdx.x); }
  static __device__ int size() { return static_cast<int>(blockDim.x); }
  static __device__ void sync() { __syncthreads(); }
  static __device__ void sync_all() { __syncthreads(); }
  static __device__ bool any(bool mine) { return __syncthreads_or(mine ? 1 : 0) != 0; }

  template <class Element>
  [[nodiscard]] __device__ matrix_at<Element> mine_of(const linalg_args<T>& g, const matrices<Element>& all) const {
    return g.batch.of(all, number_);
  }

  /// Shares out the elements whose row and column are both at least `from`.
  template <class Action>
  __device__ void for_elements(int from, const Action& action) const {
    const int side = n_ - from;
#pragma unroll 1
    for (int element = rank(); element < side * side; element += size())
      action(from + element / side, from + element % side);
  }

  [[nodiscard]] __device__ scratch<T> load(const linalg_args<T>& g) const {
    const matrix_at<const T> a = mine_of(g, g.a);
    for_elements(0, [&](int i, int j) { m_(i, j) = a(i, j); });
    sync();
    return m_;
  }

  template <class Write>
  __device__ void store(const linalg_args<T>& g, const Write& write) const {
    const matrix_at<T> out = g.batch.of(g.out, number_);
    for_elements(0, [&](int i, int j) { write(m_, i, j, out(i, j)); });
  }

  __device__ void store_tile(const linalg_args<T>& g, bool lower_only) const {
    store(g, [&](const scratch<T>& m, int i, int j, T& out) {
      if (j <= i || !lower_only) out = m(i, j);
    });
  }

  template <class Element, class Value>
  __device__ void store_vector(const linalg_args<T>& g, const matrices<Element>& to, const Value& value) const {
    for_my_indices(*this, [&](int i) { g.batch.of(to, number_)(i) = value(m_, i); });
  }

  /// With many right-hand sides, a thread takes whole columns, and works in x itself.
  template <class Side>
  __device__ void substitute(const scratch<T>& m, index_t sides, const Side& side, const matrix_at<T>& x) const {
    if (8 * sides <= n_) return substitute_by_rows(*this, m, sides, side, x);
    const bool is_pivoted = !is_symmetric(op_);
#pragma unroll 1
    for (index_t column = rank(); column < sides; column += size()) {
      const matrix_at<T> y{&x(0, column), x.row, 0};
      for_rows([&](int i) { y(i) = m.status() != 0 ? not_a_number<T>() : side(i, column); });
      if (m.status() != 0) continue;
      for_rows([&](int i) {
        const int other = is_pivoted ? m.pivot(i) - 1 : i;
        const T upper = y(i);
        y(i) = y(other);
        y(other) = upper;
      });
      const auto remainder = [&](int i, int from, int to) {
        T rest = y(i);
#pragma unroll 1
        for (int k = from; k < to; ++k) rest = less_product(rest, m(i, k), y(k));
        return rest;
      };
      for_rows([&](int i) { y(i) = remainder(i, 0, i); });
      if (op_ == linalg_op::cholesky_solve) for_rows([&](int i) { y(i) = y(i) / m(i, i); });
      for_rows([&](int up) { y(n_ - 1 - up) = remainder(n_ - 1 - up, n_ - up, n_) / m(n_ - 1 - up, n_ - 1 - up); });
    }
  }

  __device__ void invert(const linalg_args<T>& g, const scratch<T>& m) const {
    substitute(m, n_, [](int i, index_t j) { return i == j ? T{1} : T{}; }, g.batch.of(g.out, number_));
  }

 private:
  static __device__ scratch<T> memory_of(const linalg_args<T>& g) {
    const scratch_sizes sizes = scratch_sizes::of(g.op, g.n, warp_lanes, 1);
    char* const memory =
        g.workspace != nullptr ? g.workspace + blockIdx.x * index_t{sizes.bytes(1, sizeof(T))} : dynamic_shared<char>();
    return {memory, sizes, g.n, 1, 0};
  }

  template <class Action>
  __device__ void for_rows(const Action& action) const {
#pragma unroll 1
    for (int i = 0; i < n_; ++i) action(i);
  }

  linalg_op op_;
  int n_;
  index_t number_;
  scratch<T> m_;
};

template <class T>
__global__ void __maxnreg__(linalg_plain_registers) linalg_plain(const __grid_constant__ linalg_args<T> g) {
  for (index_t number = blockIdx.x; number < g.batch.count; number += gridDim.x) {
    const block_team<T> team(g, number);
    const scratch<T> m = load_matrix(g, team);
    const int status = factorise(g, team, m);
    if (team.rank() == 0) m.status() = status;
    __syncthreads();
    write_results(g, team, m);
    write_status(g, team, m);
    __syncthreads();  // The next matrix overwrites the scratch memory.
  }
}

template <class T>
instance linalg_instances<T>::plain() {
  return instance_of(linalg_plain<T>, linalg_plain_registers);
}

template struct linalg_instances<float>;
template struct linalg_instances<double>;
template struct linalg_instances<complex<float>>;
template struct linalg_instances<complex<double>>;

}  // namespace warpnest::kernels
