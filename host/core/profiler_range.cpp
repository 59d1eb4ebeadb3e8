#include "host/core/profiler_range.hpp"

#include <nvtx3/nvToolsExt.h>

namespace warpnest::core {
namespace {

nvtxDomainHandle_t domain() {
  static const nvtxDomainHandle_t ours = nvtxDomainCreateA("warpnest");
  return ours;
}

}  // namespace

profiler_range::profiler_range(const std::string& name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name.c_str();
  nvtxDomainRangePushEx(domain(), &range);
}

profiler_range::~profiler_range() { nvtxDomainRangePop(domain()); }

}  // namespace warpnest::core
