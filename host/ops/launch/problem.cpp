#include "host/ops/launch/problem.hpp"

#include "host/core/text.hpp"

namespace warpnest::ops::launch {
namespace {

using core::cat;
using kernels::ceil_div;
using kernels::warp_lanes;

/// What an item costs is a guess, at a short stream through two arrays of doubles.
constexpr double bytes_per_item = 16;
constexpr double instructions_per_item = 20;
constexpr double instructions_per_thread = 30;
/// Kernels often count their threads in an int.
constexpr index_t most_grid_threads = 1 << 30;

class problem final : public core::problem {
 public:
  problem(const callers_kernel& code, index_t count, launch_options given)
      : kernel(code), items(count), options(std::move(given)), name_word_(core::name_word("launch_for", options.name)) {
    if (std::min<index_t>({items, options.shared_bytes, options.shared_bytes_per_thread}) < 0) {
      core::refuse("launch_for: no size may be negative, but items is ", items, ", shared_bytes is ",
                   options.shared_bytes, " and shared_bytes_per_thread is ", options.shared_bytes_per_thread);
    }
    if (options.block < 0 || options.block > kernel.most_threads)
      core::refuse("launch_for: block is ", options.block, ", but this kernel takes from 1 to ", kernel.most_threads);
  }

  [[nodiscard]] const core::operation& op() const override { return operation(); }
  [[nodiscard]] core::problem_key key() const override {
    const auto word = [](std::string_view key, int value) { return value > 0 ? cat(' ', key, '=', value) : ""; };
    const std::string head = "launch" + name_word_;
    const std::string tail = word("block", options.block) + word("shared", options.shared_bytes) +
                             word("shared_per_thread", options.shared_bytes_per_thread);
    return {cat(head, " n=", items, tail), head + tail, {core::octaves(items) / 2}};
  }
  [[nodiscard]] core::least_work work() const override { return {bytes_per_item * static_cast<double>(items)}; }
  [[nodiscard]] int alignment() const override { return kernels::widest_access; }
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
  [[noreturn]] static void refuse_to_run() { core::refuse("launch_for: only the caller can run its kernel"); }

  std::string name_word_;
};

std::optional<core::launch_spec> spec_of(const problem& task, const core::device_info& device, int threads,
                                         int blocks_per_sm) {
  const launch_options& given = task.options;
  const index_t shared_bytes = given.shared_bytes + index_t{given.shared_bytes_per_thread} * threads;
  const bool is_allowed =
      given.block > 0 ? threads == given.block : std::has_single_bit(static_cast<unsigned>(threads));
  if (!is_allowed || threads > task.kernel.most_threads || blocks_per_sm < 1 ||
      shared_bytes + task.kernel.code.static_shared_bytes > device.shared_bytes_per_block) {
    return std::nullopt;
  }
  const index_t grid = std::min({std::max<index_t>(1, ceil_div<index_t>(task.items, threads)),
                                 index_t{blocks_per_sm} * device.sm_count, most_grid_threads / threads});
  const auto steps = static_cast<double>(ceil_div<index_t>(task.items, grid * threads));
  const double bytes = task.work().bytes;
  return core::launch_spec{.source = task.kernel.code,
                           .threads = threads,
                           .shared_bytes = static_cast<int>(shared_bytes),
                           .pieces = grid,
                           .cost = {.bytes = bytes / static_cast<double>(grid),
                                    .instructions = ceil_div(threads, warp_lanes) *
                                                    (instructions_per_thread + steps * instructions_per_item),
                                    .round_trips = steps},
                           .memory_bytes = bytes};
}

std::vector<core::parameters> propose(const problem& task, const core::device_info& device) {
  std::vector<int> sizes{task.options.block};
  for (int threads = warp_lanes; threads <= core::max_block; threads *= 2) sizes.push_back(threads);
  std::vector<core::parameters> proposals;
  for (const int threads : sizes) {
    const std::optional<core::launch_spec> spec = spec_of(task, device, threads, 1);
    const int resident = spec ? core::resident_blocks(device, core::resources_of(*spec)) : 0;
    // The fewest blocks suit a kernel whose blocks each end on an atomic, and the most one whose items differ.
    for (const int blocks_per_sm : {resident / 2, resident, 4 * resident, 16 * resident, 128 * resident}) {
      if (blocks_per_sm == 0) continue;
      proposals.push_back({threads, blocks_per_sm});
      if (index_t{blocks_per_sm} * device.sm_count * threads >= task.items) break;
    }
  }
  return proposals;
}

std::optional<core::recipe> design(const problem& task, const core::device_info& device,
                                   const core::parameters& values) {
  const std::optional<core::launch_spec> spec = spec_of(task, device, values[0], values[1]);
  if (!spec) return std::nullopt;
  return core::recipe{.launches = {*spec}};
}

std::shared_ptr<const core::problem> parse(const core::problem_line& line) {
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

const core::operation& operation() {
  static const core::operation op{"launch",
                                  parse,
                                  {{"grid_stride",
                                    1,
                                    kernel_sort::general,
                                    {"threads", "blocks_per_sm"},
                                    core::downcasting(propose),
                                    core::downcasting(design)}},
                                  true};
  return op;
}

}  // namespace warpnest::ops::launch
