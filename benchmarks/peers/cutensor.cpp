/// cuTENSOR as a peer for contractions of two inputs, where the build has found it.
#ifdef WARPNEST_HAS_CUTENSOR
#include <cutensor.h>

#include "benchmarks/peers/peers.hpp"
#include "host/ops/contract/problem.hpp"
#include "host/ops/gemm/solvers/cublas.hpp"
#include "tuning/timer.hpp"

namespace warpnest::bench {
namespace {

using ops::contract::form;

template <class Handle>
using owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Null if cuTENSOR turns the arguments down.
template <class Handle, class Create>
owner<Handle> created(cutensorStatus_t (*destroy)(Handle), const Create& create) {
  Handle made = nullptr;
  return create(&made) == CUTENSOR_STATUS_SUCCESS ? owner<Handle>(made, destroy) : nullptr;
}

struct tensor {
  std::vector<std::int32_t> modes;
  owner<cutensorTensorDescriptor_t> descriptor;
  cutensorOperator_t read_as;

  tensor(cutensorHandle_t handle, const form& f, int array)
      : read_as(f.is_conjugated(array) ? CUTENSOR_OP_CONJ : CUTENSOR_OP_IDENTITY) {
    for (int i = 0; i < std::ssize(f.loops); ++i) {
      if (f.loops[i].belongs_to(array)) modes.push_back(i);
    }
    std::ranges::sort(modes, {}, [&](int i) { return f.loops[i].stride[array]; });
    std::vector<index_t> extents, strides;
    for (const int i : modes) {
      extents.push_back(f.loops[i].extent);
      strides.push_back(f.loops[i].stride[array]);
    }
    constexpr int alignment_of_a_trial = 256;
    descriptor = created(cutensorDestroyTensorDescriptor, [&](auto* made) {
      return cutensorCreateTensorDescriptor(handle, made, modes.size(), extents.data(), strides.data(),
                                            ops::gemm::cuda_type_of(f.type),
                                            f.alignment == kernels::widest_access ? alignment_of_a_trial : f.alignment);
    });
  }
};

/// The run of one algorithm, or an empty function if it does not apply.
std::function<void()> planned(const context& gpu, const owner<cutensorHandle_t>& handle,
                              cutensorOperationDescriptor_t operation, cutensorAlgo_t algorithm,
                              const core::call& args) {
  const auto preference = created(cutensorDestroyPlanPreference, [&](auto* made) {
    return cutensorCreatePlanPreference(handle.get(), made, algorithm, CUTENSOR_JIT_MODE_NONE);
  });
  std::uint64_t bytes = 0;
  if (!preference || cutensorEstimateWorkspaceSize(handle.get(), operation, preference.get(), CUTENSOR_WORKSPACE_MAX,
                                                   &bytes) != CUTENSOR_STATUS_SUCCESS)
    return {};
  const auto plan = created(cutensorDestroyPlan, [&](auto* made) {
    return cutensorCreatePlan(handle.get(), made, operation, preference.get(), bytes);
  });
  if (!plan) return {};
  return [handle, plan, args, workspace = std::make_shared<buffer<std::byte>>(gpu, bytes)] {
    const cutensorStatus_t status = cutensorContract(handle.get(), plan.get(), args.alpha.bits.data(), args.data[0],
                                                     args.data[1], args.beta.bits.data(), args.data[2], args.data[2],
                                                     workspace->data(), workspace->size(), args.stream);
    if (status != CUTENSOR_STATUS_SUCCESS)
      core::throw_vendor_error(core::formatted("cuTENSOR failed: {}", cutensorGetErrorString(status)), false);
  };
}

std::vector<peer> cutensor_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const form& f = dynamic_cast<const ops::contract::problem&>(task).canonical();
  if (f.inputs != 2 || f.is_trivial()) return {};
  const auto handle = created(cutensorDestroy, cutensorCreate);
  if (!handle) return {};
  const tensor out(handle.get(), f, 0), a(handle.get(), f, 1), b(handle.get(), f, 2);
  if (!out.descriptor || !a.descriptor || !b.descriptor) return {};
  const auto operation = created(cutensorDestroyOperationDescriptor, [&](auto* made) {
    return cutensorCreateContraction(
        handle.get(), made, a.descriptor.get(), a.modes.data(), a.read_as, b.descriptor.get(), b.modes.data(),
        b.read_as, out.descriptor.get(), out.modes.data(), out.read_as, out.descriptor.get(), out.modes.data(),
        core::part_of(f.type) == dtype::f64 ? CUTENSOR_COMPUTE_DESC_64F : CUTENSOR_COMPUTE_DESC_32F);
  });
  if (!operation) return {};

  std::vector<peer> fastest;
  double least = std::numeric_limits<double>::infinity();
  for (const cutensorAlgo_t algorithm : {CUTENSOR_ALGO_DEFAULT, CUTENSOR_ALGO_DEFAULT_PATIENT, CUTENSOR_ALGO_GETT,
                                         CUTENSOR_ALGO_TGETT, CUTENSOR_ALGO_TTGT}) {
    const std::function<void()> run = planned(gpu, handle, operation.get(), algorithm, args);
    if (const double time = run ? tuning::time_microseconds(args.stream, run, 3) : least; time < least) {
      least = time;
      fastest = {{"cutensor", run}};
    }
  }
  return fastest;
}

const peer_source source("contract", cutensor_peers);

}  // namespace
}  // namespace warpnest::bench
#endif
