#include "host/ops/launch/problem.hpp"

namespace warpnest::ops::launch {
namespace {

/// The caller's kernel is unknown, so this guesses at a simple streaming loop over two arrays of doubles.
constexpr double bytes_per_item = 16;
/// Kernels often count their threads in an int.
constexpr index_t most_grid_threads = 1 << 30;

class problem final : public core::problem {
 public:
  problem(const callers_kernel& code, index_t count, launch_options given)
      : core::problem({&detail::launch_operation(), dtype::byte, widest_access}),
        kernel(code),
        items(count),
        options(std::move(given)),
        name_word_(core::name_word("launch_for", options.name)) {
    if (std::min<index_t>({items, options.shared_bytes, options.shared_bytes_per_thread}) < 0) {
      refuse(
          "launch_for: no size may be negative, but items is {}, shared_bytes is {} and shared_bytes_per_thread is {}",
          items, options.shared_bytes, options.shared_bytes_per_thread);
    }
    if (options.block < 0 || options.block > kernel.most_threads)
      refuse("launch_for: block is {}, but this kernel takes from 1 to {}", options.block, kernel.most_threads);
  }

  [[nodiscard]] core::problem_key key() const override {
    const auto word = [](std::string_view key, int value) { return value > 0 ? formatted(" {}={}", key, value) : ""; };
    const std::string head = "launch" + name_word_;
    const std::string tail = word("block", options.block) + word("shared", options.shared_bytes) +
                             word("shared_per_thread", options.shared_bytes_per_thread);
    return {formatted("{} n={}{}", head, items, tail), head + tail, {core::octaves(items) / 2}};
  }
  [[nodiscard]] core::least_work work() const override { return {bytes_per_item * static_cast<double>(items)}; }
  [[nodiscard]] bool has_kernels_of(const core::problem& other) const override {
    return static_cast<const problem&>(other).kernel.code.function == kernel.code.function;
  }
  void run_reference(const core::call& /*args*/) const override { refuse_to_run(); }
  void enqueue_expected(const core::call& /*args*/, std::span<const core::expectation> /*outputs*/) const override {
    refuse_to_run();
  }

  callers_kernel kernel;
  index_t items;
  launch_options options;

 private:
  [[noreturn]] static void refuse_to_run() { refuse("launch_for: only the caller can run its kernel"); }

  std::string name_word_;
};

struct launch_parameters {
  int threads, blocks_per_sm;
};

index_t shared_bytes_of(const problem& task, int threads) {
  return task.options.shared_bytes + index_t{task.options.shared_bytes_per_thread} * threads;
}

bool is_legal(const problem& task, const core::device_info& device, const launch_parameters& p) {
  const int block = task.options.block;
  return (block > 0 ? p.threads == block : std::has_single_bit(static_cast<unsigned>(p.threads))) &&
         p.threads <= task.kernel.most_threads &&
         shared_bytes_of(task, p.threads) + task.kernel.code.static_shared_bytes <= device.shared_bytes_per_block;
}

core::launch_spec launch_of(const problem& task, const core::device_info& device, const launch_parameters& p) {
  const index_t grid = std::min({std::max<index_t>(1, ceil_div<index_t>(task.items, p.threads)),
                                 index_t{p.blocks_per_sm} * device.sm_count, most_grid_threads / p.threads});
  return {.source = task.kernel.code,
          .threads = p.threads,
          .shared_bytes = static_cast<int>(shared_bytes_of(task, p.threads)),
          .pieces = grid,
          .memory_bytes = task.work().bytes};
}

core::block_counts counts_of(const problem& task, const core::device_info& /*device*/, const core::launch_spec& spec) {
  const auto steps = static_cast<double>(ceil_div<index_t>(task.items, spec.pieces * spec.threads));
  const double warps = ceil_div(spec.threads, warp_lanes);
  return {.bytes = spec.memory_bytes / static_cast<double>(spec.pieces),
          .events = {{"launch.warp", warps}, {"launch.item", warps * steps}, {"launch.serial_step", steps}}};
}

std::vector<launch_parameters> propose(const problem& task, const core::device_info& device) {
  std::vector<int> sizes{task.options.block};
  for (int threads = warp_lanes; threads <= core::max_block; threads *= 2) sizes.push_back(threads);
  std::vector<launch_parameters> proposals;
  for (const int threads : sizes) {
    if (!is_legal(task, device, {threads, 1})) continue;
    const int resident = core::resident_blocks(device, core::resources_of(launch_of(task, device, {threads, 1})));
    // Few blocks suit a kernel whose blocks each end with an atomic, and many suit one whose items vary in cost.
    for (const int blocks_per_sm : {resident / 2, resident, 4 * resident, 16 * resident, 128 * resident}) {
      if (blocks_per_sm == 0) continue;
      proposals.push_back({threads, blocks_per_sm});
      if (index_t{blocks_per_sm} * device.sm_count * threads >= task.items) break;
    }
  }
  return proposals;
}

std::shared_ptr<const core::problem> from_line(const core::operation& /*op*/, const core::problem_line& line) {
  line.allow_keys({"name", "n", "block", "shared", "shared_per_thread"});
  return make_problem({}, line.count("n"),
                      {line.name(), line.small_count("block", 0), line.small_count("shared", 0),
                       line.small_count("shared_per_thread", 0)});
}

}  // namespace

std::shared_ptr<const core::problem> make_problem(const callers_kernel& kernel, index_t items,
                                                  const launch_options& options) {
  return std::make_shared<const problem>(kernel, items, options);
}

}  // namespace warpnest::ops::launch

const warpnest::core::operation& warpnest::detail::launch_operation() {
  using namespace ops::launch;
  using P = launch_parameters;
  static const core::operation op{
      .name = "launch",
      .options = {{"kernel"},
                  {.name = "items", .is_run_time_size = true},
                  {"block"},
                  {"shared_bytes"},
                  {"shared_bytes_per_thread"}},
      .from_line = from_line,
      .solvers = {core::tuned_solver<problem, P, core::launch_spec>{
          .name = "grid_stride",
          .sort = kernel_sort::general,
          .parameters = {{"threads", &P::threads, 1, core::max_block}, {"blocks_per_sm", &P::blocks_per_sm, 1}},
          .propose = propose,
          .is_legal = is_legal,
          .shape = launch_of,
          .recipe = [](auto& /*task*/, auto& /*device*/, auto& spec) { return core::recipe{.launches = {spec}}; },
          .counts = counts_of}},
      .is_callers_own = true};
  return op;
}
