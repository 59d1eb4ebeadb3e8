/// A batched product and a dot product as OpenMP target loops, and as the calls that replace them.
/// With --reference it runs small cases on the host.
#include <omp.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <string_view>
#include <vector>
#include <warpnest/warpnest.hpp>

namespace wn = warpnest;

namespace {

constexpr int m = 12, n = 7, k = 20;

void product_by_loop(const double* a, const double* b, double* c, int batch) {
#pragma omp target teams distribute parallel for simd collapse(3)
  for (int matrix = 0; matrix < batch; ++matrix) {
    for (int column = 0; column < n; ++column) {
      for (int row = 0; row < m; ++row) {
        double sum = 0;
        for (int l = 0; l < k; ++l) sum += a[(matrix * m + row) * k + l] * b[(matrix * n + column) * k + l];
        c[(matrix * n + column) * m + row] = sum;
      }
    }
  }
}

void product_by_call(const wn::context& gpu, const double* a, const double* b, double* c, int batch) {
#pragma omp target data use_device_ptr(a, b, c)
  wn::gemm(gpu, {a, wn::row_major(batch, m, k)}, {b, wn::row_major(batch, n, k).transposed()},
           {c, wn::row_major(batch, n, m).transposed()});
  gpu.wait();  // OpenMP's later regions do not wait for warpnest's stream.
}

double dot_by_loop(const double* x, const double* y, int count) {
  double sum = 0;
#pragma omp target teams distribute parallel for simd reduction(+ : sum) map(tofrom : sum)
  for (int i = 0; i < count; ++i) sum += x[i] * y[i];
  return sum;
}

double dot_by_call(const wn::context& gpu, const double* x, const double* y, int count) {
  double sum = 0;
#pragma omp target data use_device_ptr(x, y)
  sum = wn::dot_and_wait(gpu, wn::view{x, wn::row_major(count)}, wn::view{y, wn::row_major(count)});
  return sum;
}

double microseconds(const std::function<void()>& run) {
  constexpr int repeats = 10;
  run();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) run();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / repeats;
}

void compare(const char* title, const std::function<void()>& loop, const std::function<void()>& call) {
  std::printf("%s\n  OpenMP loop %12.1f us\n", title, microseconds(loop));
  std::printf("  warpnest    %12.1f us\n", microseconds(call));
}

/// Small whole numbers, whose sums are exact in any order.
std::vector<double> numbers(int count, int period) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<double>(i % period - 3);
  return values;
}

bool agree(const wn::context& gpu, int batch) {
  const int size_a = batch * m * k, size_b = batch * n * k, size_c = batch * n * m;
  const std::vector<double> left = numbers(size_a, 11), right = numbers(size_b, 13);
  std::vector<double> by_loop(size_c), by_call(size_c, NAN);
  const double *a = left.data(), *b = right.data();
  double *c_loop = by_loop.data(), *c_call = by_call.data(), dot_loop = 0, dot_call = NAN;
#pragma omp target data map(to : a[ : size_a], b[ : size_b]) map(from : c_loop[ : size_c], c_call[ : size_c])
  {
    std::printf("%d products of 12x20 and 20x7, and the dot of %d values\n", batch, size_b);
    compare(
        "Batched product", [&] { product_by_loop(a, b, c_loop, batch); },
        [&] { product_by_call(gpu, a, b, c_call, batch); });
    compare("Dot", [&] { dot_loop = dot_by_loop(a, b, size_b); }, [&] { dot_call = dot_by_call(gpu, a, b, size_b); });
  }
  return by_call == by_loop && dot_call == dot_loop;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool on_gpu = argc == 1;
  if (on_gpu ? omp_get_num_devices() == 0 : std::string_view(argv[1]) != "--reference") {
    std::fputs("This needs a GPU that OpenMP can use, or else the argument --reference.\n", stderr);
    return 2;
  }
  if (!on_gpu) omp_set_default_device(omp_get_initial_device());
  // OpenMP goes first, so that warpnest joins its CUDA context.
#pragma omp target
  {
  }
  const bool is_right = on_gpu ? agree(wn::context(), 300000) : agree(wn::context::reference(), 300);
  std::puts(is_right ? "The results are equal." : "WRONG: the results differ.");
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
