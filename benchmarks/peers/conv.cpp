/// cuDNN's fastest algorithm in true FP32, where the build found cuDNN.
#include "benchmarks/peers/peers.hpp"

#ifdef WARPNEST_HAS_CUDNN
#include <cudnn.h>

#include "host/ops/conv/problem.hpp"
#include "host/support/text.hpp"

namespace warpnest::bench {
namespace {

constexpr std::size_t search_bytes = std::size_t{8} << 30U;

void check_cudnn(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw error(errc::cuda_failure, core::formatted("cuDNN failed: {}", cudnnGetErrorString(status)));
}

template <class Object>
std::shared_ptr<Object> make(cudnnStatus_t (*create)(Object**), cudnnStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  check_cudnn(create(&object));
  return {object, destroy};
}

/// Nothing unless the layout is packed as NCHW or as NHWC.
std::optional<cudnnTensorFormat_t> format_of(const layout& shape) {
  const auto [n, c, h, w] = std::array{shape.extent(0), shape.extent(1), shape.extent(2), shape.extent(3)};
  if (shape == row_major(n, c, h, w)) return CUDNN_TENSOR_NCHW;
  return shape == row_major(n, h, w, c).permuted({0, 3, 1, 2}) ? std::optional(CUDNN_TENSOR_NHWC) : std::nullopt;
}

template <class Descriptor>
std::shared_ptr<Descriptor> described(std::shared_ptr<Descriptor> descriptor, const layout& shape) {
  const auto extent = [&](int axis) { return static_cast<int>(shape.extent(axis)); };
  const cudnnTensorFormat_t format = format_of(shape).value_or(CUDNN_TENSOR_NCHW);
  if constexpr (std::is_same_v<Descriptor*, cudnnFilterDescriptor_t>) {
    check_cudnn(cudnnSetFilter4dDescriptor(descriptor.get(), CUDNN_DATA_FLOAT, format, extent(0), extent(1), 3, 3));
  } else {
    check_cudnn(cudnnSetTensor4dDescriptor(descriptor.get(), format, CUDNN_DATA_FLOAT, extent(0), extent(1), extent(2),
                                           extent(3)));
  }
  return descriptor;
}

std::vector<peer> conv_peers(const context& gpu, const core::problem& task, const core::call& args) {
  const ops::conv::form& f = dynamic_cast<const ops::conv::problem&>(task).canonical();
  const kernels::conv_args g = f.bind(args);
  const std::vector<core::operand>& operands = task.operands();
  if (f.is_trivial() || f.alignment < kernels::widest_access || !fits_ints(task) ||
      !std::ranges::all_of(operands, [](const core::operand& each) { return format_of(each.shape).has_value(); })) {
    return {};
  }
  const auto handle = make(cudnnCreate, cudnnDestroy);
  check_cudnn(cudnnSetStream(handle.get(), args.stream));
  const auto x = described(make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor), operands.front().shape);
  const auto y = described(make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor), operands.back().shape);
  const auto w = described(make(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor),
                           f.kept ? row_major(g.filters, g.channels, 3, 3) : operands[1].shape);
  const auto sum = make(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  check_cudnn(cudnnSetConvolution2dDescriptor(sum.get(), g.padding, g.padding, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                              CUDNN_DATA_FLOAT));
  check_cudnn(cudnnSetConvolutionMathType(sum.get(), CUDNN_FMA_MATH));

  std::size_t free_bytes = 0, all_bytes = 0;
  core::check(cudaMemGetInfo(&free_bytes, &all_bytes), "asking for the free memory");
  const auto workspace = std::make_shared<buffer<std::byte>>(gpu, std::min(search_bytes, free_bytes / 2));
  std::vector<cudnnConvolutionFwdAlgoPerf_t> timed(std::size_t{2} * CUDNN_CONVOLUTION_FWD_ALGO_COUNT);
  int count = 0;
  check_cudnn(cudnnFindConvolutionForwardAlgorithmEx(handle.get(), x.get(), g.x.data, w.get(), g.w.data, sum.get(),
                                                     y.get(), g.y.data, static_cast<int>(timed.size()), &count,
                                                     timed.data(), workspace->data(), workspace->size()));
  if (count == 0 || timed.front().status != CUDNN_STATUS_SUCCESS) return {};
  return {{"cudnn", [=, fastest = timed.front().algo] {
             const float one = 1, zero = 0;
             check_cudnn(cudnnConvolutionForward(handle.get(), &one, x.get(), g.x.data, w.get(), g.w.data, sum.get(),
                                                 fastest, workspace->data(), workspace->size(), &zero, y.get(),
                                                 g.y.data));
           }}};
}

const peer_source source("conv", conv_peers);

}  // namespace

}  // namespace warpnest::bench
#endif
