/// The solvers that launch `contract_staged`: as one fused step, or as the cheapest order chained within each block.
#include <set>

#include "host/ops/contract/solvers.hpp"
#include "host/ops/contract/solvers/staged/recipe.hpp"

namespace warpnest::ops::contract {
namespace {

/// Many parameter values give the same blocking, so each blocking is proposed once, with the smallest of them.
class proposals {
 public:
  proposals(const form& f, const order& steps, const core::device_info& device)
      : form_(f), steps_(steps), device_(device) {}

  /// False if no box is legal.
  bool add(int kib, int stages) {
    std::optional<per_loop> box;
    for (const int threads : {64, 128, 256}) {
      // A thread should have from 32 to 512 bytes to copy.
      if (kib > threads / 2 || (threads > 64 && 32 * kib < threads)) continue;
      for (const int tile : {4, 16, 32}) {
        staged_parameters p{kib, threads, tile, stages, 0};
        if (!box || stages > 1) box = choose_box(form_, steps_, p);
        const std::optional<blocking> chosen = box ? choose_lanes(form_, steps_, p, *box) : std::nullopt;
        if (!chosen || !seen_.emplace(stages, *chosen).second) continue;
        const double blocks_per_sm = blocks(chosen->box) / device_.sm_count;
        if (stages == 1 || blocks_per_sm > 0.25 || core::is_narrow(form_.type)) list_.push_back(p);
        if (stages > 1 && blocks_per_sm < 4) list_.push_back({kib, threads, tile, stages, 1});
      }
    }
    return box.has_value();
  }

  [[nodiscard]] const std::vector<staged_parameters>& list() const { return list_; }

 private:
  [[nodiscard]] double blocks(const per_loop& box) const {
    double count = form_.outputs();
    for (std::size_t i = 0; i < box.size(); ++i) count /= form_.loops[i].is_kept() ? box[i] : 1;
    return count;
  }

  const form& form_;
  const order& steps_;
  const core::device_info& device_;
  std::set<std::pair<int, blocking>> seen_;
  std::vector<staged_parameters> list_;
};

std::vector<staged_parameters> propose_staged(const form& f, const core::device_info& device) {
  if (f.is_trivial()) return {};
  const order steps = fused_order(f);
  proposals found(f, steps, device);
  const bool has_short_sum = found.add(2, 1);
  for (const int kib : {4, 8, 16, 32, 64}) found.add(kib, 1);
  if (!has_short_sum) {
    for (const int kib : {4, 8, 16, 32}) found.add(kib, kib > 8 ? 2 : 3);
  }
  return found.list();
}

std::vector<staged_parameters> propose_chained(const problem& task, const core::device_info& device) {
  if (task.canonical().is_trivial() || task.cheapest().size() < 2) return {};
  proposals found(task.canonical(), task.cheapest(), device);
  for (const int kib : {2, 4, 8, 16, 32, 64, 96}) found.add(kib, 1);
  return found.list();
}

std::optional<core::recipe> fused_recipe(const form& f, const core::device_info& device, const staged_grid& grid) {
  return staged_recipe(f, grid, core::favourites(device, false));
}

std::optional<core::recipe> chained_recipe(const problem& task, const core::device_info& device,
                                           const staged_grid& grid) {
  std::optional<core::recipe> made = fused_recipe(task, device, grid);
  if (made) made->order = spelt(task, task.cheapest());
  return made;
}

bool is_legal(const form& f, const core::device_info& /*device*/, const staged_parameters& p) {
  // The partial results of split-K have the output's type, and 16-bit ones would be rounded.
  const bool may_split = p.stages > 1 && !core::is_narrow(f.type);
  return !f.is_trivial() && p.threads % warp_lanes == 0 && (p.waves == 0 || may_split);
}

/// The first `count` parameters. The chained solver tunes only the first three.
std::vector<core::parameter<staged_parameters>> first_parameters(std::size_t count) {
  using P = staged_parameters;
  std::vector<core::parameter<P>> all{{"kib", &P::kib, 1, 256},
                                      {"threads", &P::threads, warp_lanes, core::max_block},
                                      {"tile", &P::tile, 1, 64},
                                      {"stages", &P::stages, 1, 4},
                                      {"waves", &P::waves, 0, 16}};
  all.resize(count);
  return all;
}

using solver = core::tuned_solver<problem, staged_parameters, staged_grid>;

}  // namespace

core::solver staged_solver(std::span<const core::solver> nested) {
  return solver{
      .name = "staged",
      .nested = nested,
      .parameters = first_parameters(5),
      .propose = propose_staged,
      .is_legal = is_legal,
      .shape = [](auto& f, auto& device, auto& p) { return grid_of(f, fused_order(f), device, p); },
      .recipe = fused_recipe,
      .counts = count_staged,
      .resizer = [](auto& task, auto& device, auto& p) { return staged_resizer(task, fused_order(task), device, p); }};
}

core::solver chained_solver() {
  return solver{
      .name = "chained",
      .parameters = first_parameters(3),
      .propose = propose_chained,
      .is_legal = [](auto& task, auto& device,
                     auto& p) { return task.cheapest().size() > 1 && is_legal(task, device, p); },
      .shape = [](auto& task, auto& device, auto& p) { return grid_of(task, task.cheapest(), device, p); },
      .recipe = chained_recipe,
      .counts = count_staged,
      .resizer = [](auto& task, auto& device, auto& p) { return staged_resizer(task, task.cheapest(), device, p); }};
}

}  // namespace warpnest::ops::contract
