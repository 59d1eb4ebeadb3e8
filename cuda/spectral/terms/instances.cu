/// The precompiled kernels for `term_op`.
#include "cuda/common/arithmetic.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/common/split_mix.hpp"
#include "cuda/spectral/sized_number.cuh"
#include "cuda/spectral/terms/dot.cuh"
#include "cuda/spectral/terms/formulas.hpp"
#include "warpnest/detail/dependent_launch.cuh"

namespace warpnest::kernels {
namespace {

struct block_of_threads {
  template <class Action>
  __device__ void each(int count, const Action& action) const {
    for (int at = static_cast<int>(threadIdx.x); at < count; at += term_threads) action(at);
    __syncthreads();
  }
};

template <class T>
struct storing_block : block_of_threads {
  scaled_store<T> epilogue;

  __device__ void store(int /*output*/, T* address, T value) const { epilogue.store(address, value); }
  static __device__ T positive(T value) { return value > 0 && is_finite(value) ? value : not_a_number<T>(); }
};

template <class T>
struct expecting_block : block_of_threads {
  const term_args<T>& g;
  const term_expectation& to;

  __device__ void store(int output, T* address, sized_number result) const {
    const index_t offset = address - g.array[out_role + output].data;
    to.of[output].set(offset, result.value, to.relative_tolerance * result.magnitude);
  }
  static __device__ sized_number positive(sized_number value) { return value; }
};

/// Returns this thread's part of the dot product.
template <class Number, class T, class Team>
__device__ Number run_my_elements(const term_args<T>& g, const Team& team) {
  Number* const scratch = g.scratch == nullptr
                              ? dynamic_shared<Number>()
                              : static_cast<Number*>(g.scratch) + index_t{blockIdx.x} * term_scratch(g.op, g.n, g.q);
  Number dot{};
  for (index_t place = blockIdx.x; place < g.count; place += gridDim.x) {
    const index_t element = g.element_at(place);
    dot = dot + (element < 0 ? Number(not_a_number<T>())
                             : element_formulas<Number, T, Team>(g, element, scratch, team).run());
  }
  return dot;
}

/// Any of the operators at any size. A block takes one element after another, with a thread for each point. Bound by
/// load throughput.
template <class T>
__global__ void __maxnreg__(term_registers) term_plain(const __grid_constant__ term_args<T> g) {
  __shared__ double parts[term_threads / warp_lanes];
  const double dot = block_sum(run_my_elements<T>(g, storing_block<T>{{}, scaled_store<T>(g)}), parts);
  if (g.dot != nullptr && threadIdx.x == 0) g.partial_dots[blockIdx.x] = dot;
}

template <class T>
__global__ void __maxnreg__(term_registers) term_finish_dot(const __grid_constant__ term_args<T> g) {
  __shared__ double parts[term_threads / warp_lanes];
  wait_for_previous_kernel();
  double sum = 0;
  // The loads are predicated, so that all 32 are in flight at once. A remainder loop would wait for each in turn.
  constexpr int loads = 32;
  for (index_t first = threadIdx.x; first < g.blocks; first += index_t{loads} * term_threads) {
    double loaded[loads];
#pragma unroll
    for (int k = 0; k < loads; ++k) {
      const index_t block = first + index_t{k} * term_threads;
      loaded[k] = block < g.blocks ? g.partial_dots[block] : 0;
    }
#pragma unroll
    for (const double each : loaded) sum += each;
  }
  sum = block_sum(sum, parts);
  if (threadIdx.x == 0) *g.dot = static_cast<T>(sum);
}

/// The dot product's value and tolerance must start as 0.
template <class T>
__global__ void __launch_bounds__(term_threads)
    term_expected(const __grid_constant__ term_args<T> g, const __grid_constant__ term_expectation to) {
  const auto dot = run_my_elements<sized_number>(g, expecting_block<T>{{}, g, to});
  if (g.dot == nullptr) return;
  atomicAdd(to.dot.value, dot.value);
  atomicAdd(to.dot.tolerance, to.relative_tolerance * dot.magnitude);
}

/// Positions become those of a unit grid, a little moved. They follow from their offsets alone, so that elements which
/// share their memory agree. Coordinates get differences of neighbours for their `d`, and a list runs backward.
template <class T>
__global__ void term_samples(const __grid_constant__ term_args<T> g) {
  const bool are_points = g.op == term_op::geometry;
  const int side = are_points ? g.n : 2, points = are_points || g.trilinear != 0 ? side * side * side : 0;
  for (index_t at = global_thread(); at < 3 * g.elements * points; at += grid_threads()) {
    const int axis = static_cast<int>(at % 3), point = static_cast<int>(at / 3 % points);
    const indices p{point % side, point / side % side, point / side / side};
    const auto& view = g.array[(are_points ? u_role : g_role) + axis];
    T& position = view.at(at / 3 / points, p.of[2], p.of[1], p.of[0]);
    position =
        static_cast<T>(p.of[axis] + static_cast<double>(split_mix(3 * (&position - view.data) + axis)) * 0x1p-67);
  }
  for (int at = static_cast<int>(global_thread()); are_points && at < g.n * g.n;
       at += static_cast<int>(grid_threads())) {
    const int low = lesser(at / g.n, g.n - 2);
    g.array[d_role].at(0, 0, at / g.n, at % g.n) =
        static_cast<T>((at % g.n == low + 1 ? 1 : 0) - (at % g.n == low ? 1 : 0));
  }
  for (index_t place = global_thread(); g.list != nullptr && place < g.count; place += grid_threads())
    const_cast<int*>(g.list)[place * g.list_stride] = static_cast<int>(g.elements - 1 - place * (g.elements / g.count));
}

}  // namespace

template <class T>
instance term_instances<T>::plain() {
  return instance_of(term_plain<T>, term_registers, line_bytes);
}

template <class T>
instance term_instances<T>::finish_dot() {
  return instance_of(term_finish_dot<T>, term_registers, line_bytes);
}

template <class T>
instance term_instances<T>::expected() {
  return instance_of(term_expected<T>);
}

template <class T>
instance term_instances<T>::samples() {
  return instance_of(term_samples<T>);
}

template struct term_instances<float>;
template struct term_instances<double>;

}  // namespace warpnest::kernels
