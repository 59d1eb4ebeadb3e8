#include "host/support/capture.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "host/support/background.hpp"
#include "host/support/cuda.hpp"

namespace warpnest::core {
namespace {

struct capture {
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;  ///< Null unless a capture is under way and still valid.
};

capture capture_of(cudaStream_t stream) {
  capture found;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamGetCaptureInfo(stream, &status, &found.id, &found.graph), "asking about a stream's capture");
  return status == cudaStreamCaptureStatusActive ? found : capture{};
}

/// The objects that each graph keeps alive, by capture id. A graph has one CUDA user object for all its calls.
struct graph_needs {
  std::mutex mutex;
  std::map<unsigned long long, std::set<std::shared_ptr<const void>>> by_capture;
};

graph_needs& needs() {
  static auto& all = *new graph_needs;  // Never destroyed, since a graph may outlive static objects.
  return all;
}

void drop_needs(unsigned long long id) {
  std::unique_lock lock(needs().mutex);
  const auto dropped = needs().by_capture.extract(id);
  lock.unlock();
}

/// A user object's destructor must not call CUDA, but freeing a plan does, so that happens on another thread.
void CUDART_CB when_graph_is_gone(void* id) {
  run_in_background([id] { drop_needs(reinterpret_cast<std::uintptr_t>(id)); });
}

void attach_user_object(const capture& to) {
  constexpr std::string_view doing = "tying a plan to a graph";
  prepare_background();
  cudaUserObject_t object = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the id is all that the callback needs.
  check(cudaUserObjectCreate(&object, reinterpret_cast<void*>(to.id), when_graph_is_gone, 1,
                             cudaUserObjectNoDestructorSync),
        doing);
  const cudaError_t status = cudaGraphRetainUserObject(to.graph, object, 1, cudaGraphUserObjectMove);
  if (status != cudaSuccess) cudaUserObjectRelease(object, 1);
  check(status, doing);
}

}  // namespace

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "asking whether a stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

unsigned long long capture_id(cudaStream_t stream) { return capture_of(stream).id; }

void keep_with_graph(cudaStream_t stream, const std::vector<std::shared_ptr<const void>>& needed) {
  const capture found = capture_of(stream);
  if (found.graph == nullptr) return;
  const std::scoped_lock lock(needs().mutex);
  if (!needs().by_capture.contains(found.id)) attach_user_object(found);
  needs().by_capture[found.id].insert(needed.begin(), needed.end());
}

bool is_allocated_in_capture(cudaStream_t stream, const void* address) {
  if (stream == nullptr) return false;
  const capture found = capture_of(stream);
  if (found.graph == nullptr) return false;
  constexpr std::string_view doing = "looking for a graph's allocations";
  std::size_t count = 0;
  check(cudaGraphGetNodes(found.graph, nullptr, &count), doing);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) check(cudaGraphGetNodes(found.graph, nodes.data(), &count), doing);
  return std::ranges::any_of(nodes | std::views::reverse, [&](cudaGraphNode_t node) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    check(cudaGraphNodeGetType(node, &type), doing);
    if (type != cudaGraphNodeTypeMemAlloc) return false;
    cudaMemAllocNodeParams allocation{};
    check(cudaGraphMemAllocNodeGetParams(node, &allocation), doing);
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(allocation.dptr) <
           allocation.bytesize;
  });
}

}  // namespace warpnest::core
