/// The precompiled kernels for batches of unequal sizes.
#include "cuda/common/exact_sum.cuh"
#include "cuda/common/policies.cuh"
#include "cuda/gemm/unequal/args.hpp"

namespace warpnest::kernels {
namespace {

/// Calls `action` with an output, and the row and column of each element of it that is this thread's. `lanes` adjacent
/// threads share a piece, and take its elements in turn, down the columns.
template <class T, class Action>
__device__ void for_my_elements(const unequal_args<T>& g, const Action& action) {
  for (index_t thread = global_thread(); thread < g.lists.piece_count * g.lanes; thread += grid_threads()) {
    const unequal_region mine = g.region_of(thread / g.lanes);
    for (int element = static_cast<int>(thread % g.lanes); element < mine.rows * mine.columns; element += g.lanes)
      action(mine.output, index_t{mine.row + element % mine.rows}, index_t{mine.column + element / mine.rows});
  }
}

/// Any batch. A thread computes one element at a time from global memory. Bound by load throughput.
template <class T, class Load = plain_load<T>, class Store = scaled_store<T>>
__global__ void __maxnreg__(unequal_plain_registers) gemm_unequal_plain(const __grid_constant__ unequal_args<T> g) {
  for_my_elements(g, [&](const unequal_output& output, index_t i, index_t j) {
    const Store epilogue(g, output.terms > 0);
    accumulator<T> sum{};
    if (epilogue.reads_inputs()) {
      g.for_each_term(output, i, j, [&](const T* a, const T* b) {
        sum = fma(conjugate_if(g.conjugate_a, Load::from(*a)), conjugate_if(g.conjugate_b, Load::from(*b)), sum);
      });
    }
    epilogue.store(g.c + output.c + i + j * output.ldc, sum);
  });
}

/// The products to double precision, and the error that a correct result may have. Its speed does not matter.
template <class T>
__global__ void gemm_unequal_expected(const __grid_constant__ unequal_args<T> g, unequal_expectation to) {
  for_my_elements(g, [&](const unequal_output& output, index_t i, index_t j) {
    exact_parts<T> sum;
    g.for_each_term(output, i, j, [&](const T* a, const T* b) {
      sum.add(sum.widened(*a, g.conjugate_a), sum.widened(*b, g.conjugate_b));
    });
    sum.expect(to.value, to.tolerance, output.c + i + j * output.ldc, to.relative_tolerance * sum.magnitude());
  });
}

}  // namespace

template <class T>
instance unequal_instances<T>::plain() {
  return instance_of(gemm_unequal_plain<T>, unequal_plain_registers);
}

template <class T>
instance unequal_instances<T>::expected() {
  return instance_of(gemm_unequal_expected<T>);
}

template struct unequal_instances<float>;
template struct unequal_instances<double>;
template struct unequal_instances<complex<float>>;
template struct unequal_instances<complex<double>>;
template struct unequal_instances<float16>;
template struct unequal_instances<bfloat16>;

}  // namespace warpnest::kernels
