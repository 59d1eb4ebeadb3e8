#include <numeric>

#include "host/support/files.hpp"
#include "tests/support/support.hpp"
#include "warpnest/nest.cuh"
#include "warpnest/transform_reduce.cuh"
#include "warpnest/tuning.hpp"

namespace test {
namespace own {

using values = std::vector<double>;

__global__ void add_index(double* y, int n) {
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < n;
       i += static_cast<int>(gridDim.x * blockDim.x))
    y[i] += i;
}

/// Adds up its block's items through dynamic shared memory, a double for each thread.
__global__ void __launch_bounds__(128) count_items(double* total, int n) {
  extern __shared__ double counts[];
  counts[threadIdx.x] = 0;
  for (index_t i = wn::kernels::global_thread(); i < n; i += wn::kernels::grid_threads()) ++counts[threadIdx.x];
  __syncthreads();
  for (unsigned other = 1; threadIdx.x == 0 && other < blockDim.x; ++other) counts[0] += counts[other];
  if (threadIdx.x == 0) atomicAdd(total, counts[0]);
}

wn::launch_config launch_add_index(const wn::context& ctx, wn::buffer<double>& y) {
  const int n = static_cast<int>(y.size());
  const wn::launch_config launch = wn::launch_for(ctx, add_index, n, {.name = "add_index"});
  add_index<<<launch.grid, launch.block>>>(y.data(), n);
  return launch;
}

void accumulate_rows(const wn::context& ctx, double* y, index_t rows, const std::string& name) {
  wn::nest<double>(
      ctx, wn::extents{rows}, wn::extents{100},
      [] __host__ __device__(index_t, index_t j) { return static_cast<double>(j); },
      [=] __host__ __device__(index_t i, double sum) { y[i] += sum; }, {.name = name});
}

double count_up(const wn::context& ctx, index_t n, const std::string& name) {
  return wn::transform_reduce_and_wait(ctx, n, [] __host__ __device__(index_t) { return 1.0; }, cuda::std::plus<>{},
                                       0.0, {.name = name});
}

TEST_CASE("launch_for fills each described GPU, and keeps to the kernel's wishes") {
  const auto [name, sms] = GENERATE(table<std::string, unsigned>({{"t4", 40}, {"a100", 108}, {"h100-16sm", 16}}));
  const wn::context ctx = described(name);
  const wn::launch_config large = wn::launch_for(ctx, add_index, index_t{1} << 40);
  CHECK(index_t{large.grid} * large.block >= 1024 * sms);
  CHECK(index_t{large.grid} * large.block <= 1 << 30);
  CHECK((std::has_single_bit(large.block) && large.block >= 32));
  CHECK(wn::launch_for(ctx, add_index, 0).grid == 1);

  const wn::launch_config fixed =
      wn::launch_for(ctx, add_index, 1000, {.block = 96, .shared_bytes = 16, .shared_bytes_per_thread = 8});
  CHECK((fixed.grid == 11 && fixed.block == 96 && fixed.shared_bytes == 784));
}

TEST_CASE("launch_for takes a named kernel's launch from a table, at that size and near it") {
  const temporary_folder folder;
  folder.write("t4.json", wn::core::read_file(source_path("tests/fixtures/format-1/table.json")));
  const wn::context ctx = described("t4", {.config_dir = folder.path()});
  const wn::launch_config found = wn::launch_for(ctx, add_index, 100000000, {.name = "Saxpy"});
  CHECK((found.grid == 3 * 40 && found.block == 128 && found.chosen_by == wn::chooser::table));
  CHECK(wn::launch_for(ctx, add_index, 60000000, {.name = "saxpy"}).chosen_by == wn::chooser::nearest);
  CHECK(wn::launch_for(ctx, add_index, 100000000, {.name = "other"}).chosen_by == wn::chooser::model);
  CHECK(wn::launch_for(ctx, add_index, 100000000).chosen_by == wn::chooser::model);
}

TEST_CASE("a bad name, size or context for the caller's own kernels gets a clear error") {
  const wn::context t4 = described("t4"), host = wn::context::reference();
  double y = 0;
  for (const std::string& name :
       {std::string("two words"), std::string("a#b"), std::string("x\nfill"), std::string(65, 'x')}) {
    CHECK_THAT(message_of([&] { wn::launch_for(t4, add_index, 5, {.name = name}); }),
               ContainsSubstring("launch_for: the name is"));
    CHECK_THAT(message_of([&] { accumulate_rows(host, &y, 1, name); }), ContainsSubstring("nest: the name is"));
    CHECK_THAT(message_of([&] { count_up(host, 1, name); }), ContainsSubstring("transform_reduce: the name is"));
  }
  CHECK(y == 0);
  CHECK_THAT(message_of([&] { wn::launch_for(t4, add_index, -1); }), ContainsSubstring("items is -1"));
  CHECK_THAT(message_of([&] { wn::launch_for(t4, add_index, 5, {.block = 2048}); }),
             ContainsSubstring("from 1 to 1024"));
  CHECK_THAT(message_of([&] { wn::launch_for(t4, add_index, 5, {.shared_bytes = 1 << 20}); }),
             ContainsSubstring("no kernel can run"));
  CHECK_THAT(message_of([&] { wn::launch_for(host, add_index, 5); }, wn::errc::no_device), ContainsSubstring("no GPU"));
  const auto nothing = [] {};
  CHECK_THAT(message_of([&] { wn::tuning::tune(host, nothing, {nothing}); }, wn::errc::no_device),
             ContainsSubstring("no GPU"));
  CHECK_THAT(message_of([&] { wn::tuning::tune(host, nothing, {}); }), ContainsSubstring("in writes, or give a reset"));
  CHECK_THAT(message_of([&] { wn::plan(t4, "nest name=x outer=4 inner=4"); }),
             ContainsSubstring("only its call can plan it"));
}

TEST_CASE("launch_for keeps to a kernel's launch bounds and shared memory", "[gpu][kernels]") {
  const wn::context ctx = gpu();
  const int n = GENERATE(0, 1, 1000, 3000001);
  auto total = upload(ctx, {0});
  const wn::launch_config launch =
      wn::launch_for(ctx, count_items, n, {.shared_bytes = GENERATE(0, 60000), .shared_bytes_per_thread = 8});
  CHECK(launch.block <= 128);
  count_items<<<launch.grid, launch.block, launch.shared_bytes>>>(total.data(), n);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(total.download().front() == n);
}

TEST_CASE("tuning kernels that accumulate leaves the data as it was, and the table then serves them", "[gpu]") {
  const temporary_folder folder;
  const wn::context ctx = gpu({.config_dir = folder.path()});
  const values start(50000, 7);
  values expected(start.size());
  std::iota(expected.begin(), expected.end(), 7 + 4950);
  auto y = upload(ctx, start);
  double count = 0;
  const auto work = [&](const wn::context& on) {
    launch_add_index(on, y);
    accumulate_rows(on, y.data(), 50000, "rows");
    accumulate_rows(on, y.data(), 0, "none");
    count = count_up(on, 1000000, "count") + count_up(on, 5, "");
  };
  int checked = 0, wrong = 0;
  const auto is_right = [&] {
    ++checked;
    wrong += y.download() == expected && count == 1000005 ? 0 : 1;
    return true;
  };
  const auto tuned = wn::tuning::tune(ctx, [&] { work(ctx); }, {[&] { y.upload(start); }, is_right});

  CHECK(y.download() == start);
  CHECK((checked > 10 && wrong == 0));
  REQUIRE(tuned.size() == 3);
  CHECK(tuned[0].problem == "launch name=add_index n=50000");
  CHECK(tuned[1].problem == "nest name=rows outer=50000 inner=100 bytes=8");
  for (const auto& each : tuned) CHECK((each.microseconds > 0 && each.microseconds <= each.model_microseconds));
  CHECK(launch_add_index(ctx, y).chosen_by == wn::chooser::table);

  const scoped_variable logging("WARPNEST_LOG", "1");
  const captured_warnings log;
  work(gpu({.config_dir = folder.path()}));
  CHECK(count_of(log.text(), "chosen by  table") == 3);
  for (const auto& each : tuned) CHECK_THAT(log.text(), ContainsSubstring(each.candidate));
}

TEST_CASE("a launch that the caller turns down never wins, and a failed tuning still resets", "[gpu]") {
  const temporary_folder folder;
  const wn::context ctx = gpu({.config_dir = folder.path()});
  const values start(100000, 7);
  auto y = upload(ctx, start);
  const auto reset = [&] { y.upload(start); };
  wn::launch_config last;
  const auto work = [&] { last = launch_add_index(ctx, y); };
  wn::tuning::tune(ctx, work, {reset, [&] { return last.block == 32; }});
  CHECK(launch_add_index(ctx, y).block == 32);

  const auto tuning = [&](const std::function<void()>& what, bool is_right) {
    return [=] { wn::tuning::tune(ctx, what, {reset, [=] { return is_right; }}); };
  };
  CHECK_THAT(message_of(tuning(work, false), wn::errc::cuda_failure), ContainsSubstring("no candidate is right"));
  CHECK_THAT(message_of(tuning([&] { accumulate_rows(ctx, y.data(), 9, ""); }, true)),
             ContainsSubstring("called no named"));
  const auto clash = [&] {
    work();
    wn::launch_for(ctx, count_items, 100000, {.name = "add_index"});
  };
  CHECK_THAT(message_of(tuning(clash, true)), ContainsSubstring("give each its own name"));
  int runs = 0;
  const auto only_at_first = [&] {
    if (runs++ == 0) work();
  };
  CHECK_THAT(message_of(tuning(only_at_first, true)), ContainsSubstring("each time that it runs"));
  CHECK(y.download() == start);

  const auto picky = [&] {
    work();
    if (last.block != 64 && last.chosen_by == wn::chooser::pinned) throw std::runtime_error("not for me");
  };
  tuning(picky, true)();
  CHECK(launch_add_index(ctx, y).block == 64);
}

/// Right only with one size of block and a grid that covers its items, and faster with any other launch.
__global__ void fragile(int* y, int n, unsigned block) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n && blockDim.x == block) y[i] += 1;
}

TEST_CASE("tuning puts back the arrays that the work writes, and leaves their gaps alone", "[gpu]") {
  const temporary_folder folder;
  const wn::context ctx = gpu({.config_dir = folder.path()});
  auto y = upload(ctx, values(50000, 7)), pairs = upload(ctx, values(2000, 1));
  const auto even = pairs.view(1000, 2).sliced(1, 0, 1), odd = pairs.view(1000, 2).sliced(1, 1, 2);
  const auto work = [&] {
    launch_add_index(ctx, y);
    accumulate_rows(ctx, y.data(), 50000, "rows");
    wn::axpby(ctx, even, even);
    wn::fill(ctx, 5, odd);
  };
  CHECK(wn::tuning::tune(ctx, work, {.writes = {y, even}}).size() == 2);
  CHECK(y.download() == values(50000, 7));
  CHECK((wn::sum_and_wait(ctx, even) == 1000 && wn::sum_and_wait(ctx, odd) == 5000));

  double on_host = 0;
  CHECK_THAT(message_of([&] { wn::tuning::tune(ctx, work, {.writes = {wn::view{&on_host, wn::layout()}}}); }),
             ContainsSubstring("not in the GPU's memory"));
}

TEST_CASE("a launch that changes the result is never saved", "[gpu]") {
  const temporary_folder folder;
  const wn::context ctx = gpu({.config_dir = folder.path()});
  constexpr int n = 200000;
  const std::vector<int> zeros(n);
  wn::buffer<int> y(ctx, zeros);
  const unsigned in_use = wn::launch_for(ctx, fragile, n).block;
  const auto work = [&] {
    const wn::launch_config launch = wn::launch_for(ctx, fragile, n, {.name = "fragile"});
    fragile<<<launch.grid, launch.block>>>(y.data(), n, in_use);
  };
  work();
  const std::vector<int> expected = y.download();
  REQUIRE(expected == std::vector<int>(n, 1));
  const auto reset = [&] { y.upload(zeros); };
  reset();
  wn::tuning::tune(ctx, work,
                   GENERATE(false, true) ? wn::tuning::tune_options{.writes = {y}} : wn::tuning::tune_options{reset});
  work();
  CHECK(y.download() == expected);
}

}  // namespace own
}  // namespace test
