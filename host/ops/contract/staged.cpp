/// The solvers on `contract_staged`: one fused step, or the cheapest order as a chain within each block.
#include <set>

#include "host/ops/contract/solvers.hpp"
#include "host/ops/contract/staged_recipe.hpp"

namespace warpnest::ops::contract {
namespace {

/// Many bounds lead to one blocking, which is proposed with the least of them.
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
        if (stages == 1 || blocks_per_sm > 0.25) list_.push_back(core::members_of(p));
        if (stages > 1 && blocks_per_sm < 4)
          list_.push_back(core::members_of(staged_parameters{kib, threads, tile, stages, 1}));
      }
    }
    return box.has_value();
  }

  [[nodiscard]] const std::vector<core::parameters>& list() const { return list_; }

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
  std::vector<core::parameters> list_;
};

std::vector<core::parameters> propose_staged(const problem& task, const core::device_info& device) {
  const form& f = task.canonical();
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

std::optional<core::recipe> design_staged(const problem& task, const core::device_info& device,
                                          const core::parameters& values) {
  const form& f = task.canonical();
  return staged_recipe(f, fused_order(f), device, core::from_members<staged_parameters>(values));
}

std::vector<core::parameters> propose_chained(const problem& task, const core::device_info& device) {
  if (task.canonical().is_trivial() || task.cheapest().size() < 2) return {};
  proposals found(task.canonical(), task.cheapest(), device);
  for (const int kib : {2, 4, 8, 16, 32, 64, 96}) found.add(kib, 1);
  std::vector<core::parameters> list = found.list();
  for (core::parameters& values : list) values.resize(3);
  return list;
}

std::optional<core::recipe> design_chained(const problem& task, const core::device_info& device,
                                           const core::parameters& values) {
  if (task.cheapest().size() < 2) return std::nullopt;
  std::optional<core::recipe> made =
      staged_recipe(task.canonical(), task.cheapest(), device, {values[0], values[1], values[2], 1, 0});
  if (made) made->order = spelt(task.canonical(), task.cheapest());
  return made;
}

}  // namespace

core::solver staged_solver() {
  return {"staged",
          1,
          kernel_sort::specialised,
          {"kib", "threads", "tile", "stages", "waves"},
          core::downcasting(propose_staged),
          core::downcasting(design_staged)};
}

core::solver chained_solver() {
  return {"chained",
          1,
          kernel_sort::specialised,
          {"kib", "threads", "tile"},
          core::downcasting(propose_chained),
          core::downcasting(design_chained)};
}

}  // namespace warpnest::ops::contract
