/// Support for stream capture into CUDA graphs.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

namespace warpnest::core {

bool is_capturing(cudaStream_t stream);
/// Unique within this process. 0 unless a valid capture is under way.
unsigned long long capture_id(cudaStream_t stream);

/// Keeps these alive until the graph that the stream is being captured into is destroyed, with every copy of it and
/// every executable graph made from it, and their launches have ended.
void keep_with_graph(cudaStream_t stream, const std::vector<std::shared_ptr<const void>>& needed);

/// Whether an address lies in memory that the capture itself has allocated. CUDA maps that only when the graph runs.
bool is_allocated_in_capture(cudaStream_t stream, const void* address);

}  // namespace warpnest::core
