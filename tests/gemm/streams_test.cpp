#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <future>

#include "host/support/cuda.hpp"
#include "tests/support/support.hpp"
#include "tuning/timer.hpp"

namespace test {
namespace {

using wn::row_major;
using wn::tuning::capture;
using wn::tuning::make_stream;
using values = std::vector<double>;

/// A product of constant matrices, each of whose results is `value * k`.
struct constant_product {
  constant_product(const wn::context& ctx, index_t size, index_t k, double value)
      : layouts{row_major(size, k), row_major(k, size), row_major(size, size)},
        a(ctx, values(size * k, value)),
        b(ctx, values(size * k, 1.0)),
        c(ctx, values(size * size, nan)),
        expected(size * size, value * static_cast<double>(k)) {}

  void run(const wn::gemm_plan<double>& plan, const wn::scaled_options<double>& options) {
    plan(a.view(layouts.a), b.view(layouts.b), c.view(layouts.c), options);
  }
  void run(const wn::context& ctx, cudaStream_t stream) {
    wn::gemm(ctx, a.view(layouts.a), b.view(layouts.b), c.view(layouts.c), {.stream = stream});
  }
  [[nodiscard]] bool is_right() const { return c.download() == expected; }

  wn::gemm_problem layouts;
  wn::buffer<double> a, b, c;
  values expected;
};

TEST_CASE("a gemm may be planned and first run inside a capture, and replayed after larger ones", "[gpu]") {
  const wn::context ctx = gpu();
  const auto stream = make_stream();
  const auto [size, k] = GENERATE(table<index_t, index_t>({{11, 17}, {3, 50000}, {700, 300}}));
  constant_product small(ctx, size, k, 2), large(ctx, 6, 300000, 3);

  const auto graph = capture(stream.get(), [&] { small.run(ctx, stream.get()); });
  large.run(ctx, stream.get());
  for (int replay = 0; replay < 2; ++replay) {
    small.c.upload(values(small.c.size(), nan));
    REQUIRE(cudaGraphLaunch(graph.get(), stream.get()) == cudaSuccess);
    CHECK(small.is_right());
  }
  CHECK(large.is_right());
}

TEST_CASE("one gemm plan runs on 8 streams from 8 threads", "[gpu]") {
  const wn::context ctx = gpu();
  std::vector<constant_product> products;
  for (int value = 1; value <= 8; ++value) products.emplace_back(ctx, 8, 30000, value);
  const wn::gemm_plan<double> plan(ctx, products[0].layouts,
                                   {.pin = GENERATE("staged:blocks_per_sm=2", "staged:blocks_per_sm=0", "cublas")});
  std::vector<std::future<bool>> threads;
  threads.reserve(products.size());
  for (constant_product& product : products) {
    threads.push_back(std::async(std::launch::async, [&] {
      const auto stream = make_stream();
      for (int run = 0; run < 20; ++run) product.run(plan, {.stream = stream.get()});
      const bool planned_is_right = product.is_right();
      product.run(ctx, stream.get());
      return planned_is_right && product.is_right();
    }));
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a split gemm takes the caller's workspace, whatever it holds", "[gpu]") {
  const wn::context ctx = gpu();
  constant_product product(ctx, 4, 100000, 2);
  const wn::gemm_plan<double> plan(ctx, product.layouts, {.allow_vendor = false});
  REQUIRE(plan.workspace_bytes() > 0);
  auto workspace = upload(ctx, values(plan.workspace_bytes() / sizeof(double), nan));

  CHECK_THAT(message_of([&] { product.run(plan, {.workspace = workspace.data() + 1}); }),
             ContainsSubstring("the workspace must be aligned to 256 bytes"));
  product.run(plan, {.workspace = workspace.data()});
  CHECK(product.is_right());
  CHECK(workspace.download().front() > 0);
}

TEST_CASE("gemm works on managed and pinned memory, which the host reads after a wait", "[gpu]") {
  const wn::context ctx = gpu();
  double* managed = nullptr;
  double* pinned = nullptr;
  REQUIRE(cudaMallocManaged(&managed, 3 * sizeof(double)) == cudaSuccess);
  REQUIRE(cudaMallocHost(&pinned, 2 * sizeof(double)) == cudaSuccess);
  managed[0] = 1, managed[1] = 2, pinned[0] = 3, pinned[1] = 4;

  wn::gemm(ctx, {managed, row_major(1, 2)}, {pinned, row_major(2, 1)}, {managed + 2, row_major(1, 1)});
  ctx.wait();

  CHECK(managed[2] == 11);
  cudaFree(managed);
  cudaFreeHost(pinned);
}

TEST_CASE("a context works on its own device and leaves the current one alone", "[gpu]") {
  gpu();
  int devices = 0;
  cudaGetDeviceCount(&devices);
  if (devices < 2) SKIP("this needs two GPUs");
  const wn::context second(1);
  constant_product product(second, 8, 8, 2);
  product.run(second, nullptr);
  int current = -1;
  cudaGetDevice(&current);
  CHECK(current == 0);
  CHECK(product.is_right());
}

TEST_CASE("the strided-batched entry stands in for cuBLAS's, with its handle's stream and pointer mode", "[gpu]") {
  const wn::context ctx = gpu();
  const auto trans_a = GENERATE(CUBLAS_OP_N, CUBLAS_OP_T), trans_b = GENERATE(CUBLAS_OP_N, CUBLAS_OP_C);
  values numbers(3000);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i * i % 13);
  const auto in = upload(ctx, numbers), factors = upload(ctx, {2, -1});
  auto ours = upload(ctx, numbers), theirs = upload(ctx, numbers);
  const auto stream = make_stream();
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  cublasSetStream(handle, stream.get());
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);

  cublasDgemmStridedBatched(handle, trans_a, trans_b, 5, 6, 7, factors.data(), in.data(), 8, 70, in.data() + 1, 9, 80,
                            factors.data() + 1, theirs.data(), 7, 50, 30);
  const auto graph = capture(stream.get(), [&] {
    wn::gemm_strided_batched(handle, trans_a, trans_b, 5, 6, 7, factors.data(), in.data(), 8, 70, in.data() + 1, 9, 80,
                             factors.data() + 1, ours.data(), 7, 50, 30);
  });
  CHECK(ours.download() == numbers);
  cudaGraphLaunch(graph.get(), stream.get());

  CHECK(ours.download() == theirs.download());
  CHECK(ours.download() != numbers);
  cublasDestroy(handle);
}

}  // namespace
}  // namespace test
