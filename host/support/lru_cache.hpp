#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>

namespace warpnest::core {

/// A thread-safe cache of bounded size, which evicts the least recently used value.
/// An evicted value lives on while anyone holds it, and is never destroyed under the lock.
template <class Value>
class lru_cache {
 public:
  using pointer = std::shared_ptr<Value>;

  explicit lru_cache(std::size_t bound) : bound_(bound) {}

  /// Null if there is none.
  pointer find(const std::string& key) {
    const std::shared_lock lock(mutex_);
    const auto found = slots_.find(key);
    if (found == slots_.end()) return nullptr;
    found->second.last_use.store(clock_, std::memory_order_relaxed);
    return found->second.value;
  }

  /// Returns the key's value, which is another thread's if that one came first.
  pointer add(const std::string& key, const pointer& value) {
    pointer dropped;
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = slots_.try_emplace(key);
    slot& kept = found->second;
    if (is_new) {
      if (slots_.size() > bound_) dropped = evict();
      kept.value = value;
      kept.place = queue_.emplace_hint(queue_.end(), clock_, &*found);
    }
    kept.last_use = clock_++;
    return kept.value;
  }

  template <class Predicate>
  void drop_if(const Predicate& is_unwanted) {
    decltype(slots_) dropped;
    const std::scoped_lock lock(mutex_);
    for (auto each = slots_.begin(); each != slots_.end();) {
      const auto here = each++;
      if (!is_unwanted(*here->second.value)) continue;
      queue_.erase(here->second.place);
      dropped.insert(slots_.extract(here));
    }
  }

  [[nodiscard]] std::size_t size() const {
    const std::shared_lock lock(mutex_);
    return slots_.size();
  }

 private:
  struct slot;
  /// The slots by a time of use that may be out of date, since a lookup cannot reorder them under its shared lock.
  using queue = std::multimap<std::uint64_t, std::pair<const std::string, slot>*>;
  struct slot {
    pointer value;
    std::atomic<std::uint64_t> last_use;
    queue::iterator place;
  };

  pointer evict() {
    while (true) {
      auto first = queue_.extract(queue_.begin());
      auto& [key, oldest] = *first.mapped();
      if (first.key() == oldest.last_use) return std::move(slots_.extract(key).mapped().value);
      first.key() = oldest.last_use;
      oldest.place = queue_.insert(queue_.lower_bound(oldest.last_use), std::move(first));
    }
  }

  const std::size_t bound_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<std::string, slot> slots_;
  queue queue_;
  std::uint64_t clock_ = 0;  ///< Only `add` advances it, so that lookups do not contend for a counter.
};

}  // namespace warpnest::core
