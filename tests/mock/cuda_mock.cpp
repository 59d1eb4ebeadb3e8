#include "tests/mock/cuda_mock.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <string_view>

#include "host/model/device.hpp"

namespace test::mock {
namespace {

/// Memory, a kernel or a handle. Its address is all that the library sees.
struct alignas(256) object {
  int device;
  unsigned long long context_id;
};

std::deque<object>& objects() {
  static auto& all = *new std::deque<object>;
  return all;
}

unsigned long long last_id = 0;
std::vector<int> pushed;
int selected = 0;

/// The green context is on GPU 0.
constexpr int green = 2;

int current() { return pushed.empty() ? selected : pushed.back() % green; }
CUcontext handle_of(int device) { return reinterpret_cast<CUcontext>(state().gpus.data() + device); }
int device_of(CUcontext handle) { return static_cast<int>(reinterpret_cast<gpu_state*>(handle) - state().gpus.data()); }

void start(int device) {
  if (!state().gpus[device].has_context) state().gpus[device] = {true, ++last_id};
}

template <class Handle>
cudaError_t make(Handle* made) {
  start(current());
  *made = reinterpret_cast<Handle>(&objects().emplace_back(object{current(), state().gpus[current()].context_id}));
  return cudaSuccess;
}

const object* find(const void* address) {
  const auto found = std::ranges::find(objects(), address, [](const object& each) -> const void* { return &each; });
  return found != objects().end() ? &*found : nullptr;
}

cudaError_t use(const void* address) {
  start(current());
  const object* found = find(address);
  if (found != nullptr && found->context_id != state().gpus[found->device].context_id) ++state().stale_uses;
  return cudaSuccess;
}

template <class Lambda>
void* address_of(Lambda function) {
  return reinterpret_cast<void*>(+function);
}

void* driver_function(std::string_view name) {
  const std::map<std::string_view, void*> functions{
      {"cuDeviceGet", address_of([](CUdevice* card, int device) { return *card = device, CUDA_SUCCESS; })},
      {"cuDevicePrimaryCtxRetain",
       address_of([](CUcontext* made, CUdevice card) { return start(card), *made = handle_of(card), CUDA_SUCCESS; })},
      {"cuCtxGetCurrent", address_of([](CUcontext* found) { return *found = handle_of(current()), CUDA_SUCCESS; })},
      {"cuStreamGetCtx", address_of([](CUstream stream, CUcontext* found) {
         return *found = handle_of(stream == small_partition_stream() ? green : current()), CUDA_SUCCESS;
       })},
      {"cuCtxGetId", address_of([](CUcontext handle, unsigned long long* id) {
         const gpu_state& gpu = state().gpus[device_of(handle)];
         *id = gpu.context_id;
         return gpu.has_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
       })},
      {"cuTensorMapEncodeTiled",
       address_of([](CUtensorMap* map, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*, const cuuint64_t*,
                     const cuuint32_t*, const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
                     CUtensorMapL2promotion, CUtensorMapFloatOOBfill) { return *map = {}, CUDA_SUCCESS; })},
      {"cuCtxPushCurrent",
       address_of([](CUcontext handle) { return pushed.push_back(device_of(handle)), CUDA_SUCCESS; })},
      {"cuCtxPopCurrent", address_of([](CUcontext* /*popped*/) { return pushed.pop_back(), CUDA_SUCCESS; })}};
  return functions.at(name);
}

}  // namespace

machine& state() {
  static auto& one = *new machine;
  return one;
}

cudaStream_t small_partition_stream() { return reinterpret_cast<cudaStream_t>(&last_id); }

void restart() {
  state() = {};
  selected = 0;
}

void reset(int device) { state().gpus[device] = {}; }

}  // namespace test::mock

using namespace test::mock;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
cudaError_t cudaGetDeviceCount(int* count) { return *count = 2, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current(), cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return start(selected = device), cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return use(nullptr); }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return use(nullptr); }
cudaError_t cudaMalloc(void** memory, size_t) { return ++state().allocations, make(memory); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* all) { return *free = *all = size_t{80} << 30U, cudaSuccess; }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return state().has_pools ? make(pool) : cudaErrorNotSupported;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void*) { return use(pool); }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return use(pool); }
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  return *status = cudaStreamCaptureStatusNone, cudaSuccess;
}
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long*,
                                     cudaGraph_t*, const cudaGraphNode_t**,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData**,
#endif
                                     size_t*) {
  return cudaStreamIsCapturing(stream, status);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return make(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) { return use(event); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return use(event); }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t event, unsigned) { return ++state().event_waits, use(event); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return make(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return use(stream); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return use(stream); }
cudaError_t cudaMemcpyAsync(void* target, const void*, size_t, cudaMemcpyKind, cudaStream_t) { return use(target); }
cudaError_t cudaFree(void* memory) { return use(memory); }
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return use(library); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t, const char*) { return make(kernel); }
cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute, int) { return use(kernel); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*) {
  return *address = driver_function(name), cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int) {
  const warpnest::core::device_info like =
      warpnest::core::read_device_file(WARPNEST_SOURCE_DIR "/configs/devices/h100.json");
  *card = {};
  state().name.copy(card->name, sizeof card->name - 1);
  card->major = state().architecture / 10;
  card->multiProcessorCount = like.sm_count;
  card->maxThreadsPerMultiProcessor = like.threads_per_sm;
  card->maxBlocksPerMultiProcessor = like.blocks_per_sm;
  card->regsPerMultiprocessor = like.registers_per_sm;
  card->sharedMemPerMultiprocessor = like.shared_bytes_per_sm;
  card->sharedMemPerBlockOptin = like.shared_bytes_per_block;
  card->l2CacheSize = like.l2_bytes;
  card->memoryBusWidth = 5120;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = which == cudaDevAttrPageableMemoryAccess               ? static_cast<int>(state().reaches_pageable_memory)
           : which == cudaDevAttrMemoryPoolsSupported             ? static_cast<int>(state().has_pools)
           : which == cudaDevAttrSingleToDoublePrecisionPerfRatio ? 2
                                                                  : state().clock_khz;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* memory, const void* pointer) {
  *memory = {};
  if (const object* found = find(pointer)) *memory = {cudaMemoryTypeDevice, found->device, const_cast<void*>(pointer)};
  // As under HMM, where any host address is the device's too.
  if (state().reaches_pageable_memory) memory->devicePointer = const_cast<void*>(pointer);
  return use(pointer);
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  state().last_loaded = static_cast<const char*>(code);
  return make(library);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  *attributes = {.maxThreadsPerBlock = 1024, .numRegs = 32, .ptxVersion = state().kernels_compiled_for};
  return use(kernel);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int, size_t) {
  return *blocks = 2, use(kernel);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t*) {
  *clusters = static_cast<int>(state().fits_clusters && (pushed.empty() || pushed.back() != green));
  return use(kernel);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void**) {
  const auto has = [config](cudaLaunchAttributeID id) {
    return std::ranges::count(config->attrs, config->attrs + config->numAttrs, id, &cudaLaunchAttribute::id) > 0;
  };
  state().launches.push_back(
      {current(), has(cudaLaunchAttributeProgrammaticStreamSerialization), has(cudaLaunchAttributeClusterDimension)});
  return use(kernel);
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) { return make(handle), CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void*, size_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t, cublasOperation_t, int, int, int,
                                          const void*, const void*, cudaDataType, int, long long, const void*,
                                          cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                          long long, int, cublasComputeType_t, cublasGemmAlgo_t) {
  return ++state().vendor_calls, use(handle), CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
